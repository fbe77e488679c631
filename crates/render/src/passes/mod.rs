//! The passes of the frame, each in a folder with its shaders.

pub(crate) mod aov;
pub(crate) mod bvh;
pub(crate) mod canvas;
pub(crate) mod cull;
pub(crate) mod debug_view;
pub(crate) mod display;
pub(crate) mod gtao;
pub(crate) mod indirect;
pub(crate) mod light_clusters;
pub(crate) mod mip_pyramid;
pub(crate) mod motion;
pub(crate) mod overlay;
pub(crate) mod path_tracer;
pub(crate) mod pose_worlds;
pub(crate) mod raster;
pub(crate) mod shade;
pub(crate) mod shadows;
pub(crate) mod skinning;
pub(crate) mod splats;
pub(crate) mod statistics;
pub(crate) mod taa;
