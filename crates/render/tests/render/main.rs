//! The renderer on a real driver, under validation, against maths.

mod changes;
mod deformation;
mod environment;
mod hdr;
mod layers;
mod lighting;
mod materials;
mod overlays;
mod rasterizers;
mod ray_cast;
mod shadows;
mod stills;
mod support;
mod temporal;
mod textures;
