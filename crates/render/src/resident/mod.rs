//! Assets on the GPU.

pub(crate) mod cdf;
pub(crate) mod classes;
pub(crate) mod environment;
pub(crate) mod geometry;
pub(crate) mod material_shaders;
pub(crate) mod materials;
pub(crate) mod registry;
pub(crate) mod rig;
pub(crate) mod streaming;
pub(crate) mod table;
pub(crate) mod textures;
