//! The renderer on a real driver, under validation, against maths.

mod aovs;
mod batches;
mod changes;
mod culling;
mod custom_materials;
mod custom_passes;
mod deformation;
mod environment;
mod hdr;
mod layers;
mod layout;
mod lighting;
mod materials;
mod overlays;
mod paths;
mod rasterizers;
mod ray_cast;
mod reloading;
mod residency;
mod shadows;
mod steady;
mod stills;
mod support;
mod temporal;
mod textures;
mod worlds;
