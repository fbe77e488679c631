//! A fast Vulkan rendering engine.
//!
//! ```no_run
#![doc = include_str!("../examples/thumbnail.rs")]
//! ```
//!
//! The feature `window`, on by default, adds `Viewer`. Without it no window library is built.

pub use glam;
#[cfg(feature = "window")]
pub use pyrolith_app::{self as app, Viewer};
pub use pyrolith_assets::{
    self as assets, HdrImage, Image, Light, Material, Mesh, Model, Transform, shapes,
};
pub use pyrolith_gpu as gpu;
pub use pyrolith_graph as graph;
pub use pyrolith_render::{self as render, Renderer, Settings};
pub use pyrolith_scene::{self as scene, Camera, Entity, Orbit, Scene};
