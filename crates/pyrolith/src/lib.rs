//! A fast Vulkan rendering engine.
//!
//! ```no_run
#![doc = include_str!("../examples/thumbnail.rs")]
//! ```
//!
//! Two features are on by default. `window` adds `App`; without it no window library is built.
//! `compiler` compiles and reloads shaders while the program runs; without it they must be SPIR-V.

pub use glam;
#[cfg(feature = "window")]
pub use pyrolith_app::{self as app, App, egui};
pub use pyrolith_assets::{
    self as assets, Assets, Handle, HdrImage, Image, Light, Material, MaterialShader, Mesh, Model,
    Transform, shapes,
};
pub use pyrolith_gpu as gpu;
pub use pyrolith_graph as graph;
pub use pyrolith_render::{self as render, Renderer};
pub use pyrolith_scene::{self as scene, Camera, Document, Entity, Orbit, Scene, Settings};
pub use pyrolith_shader as shader;
