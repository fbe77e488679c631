//! The renderer on a real driver, under validation, against maths.

mod changes;
mod lighting;
mod rasterizers;
mod ray_cast;
mod support;
mod textures;
