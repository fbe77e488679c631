//! A fast Vulkan rendering engine.
//!
//! ```no_run
#![doc = include_str!("../examples/thumbnail.rs")]
//! ```
//!
//! | To | Start at |
//! | --- | --- |
//! | Load files, or make meshes and materials | [`Model`], [`Assets`], [`shapes`], [`Material`] |
//! | Arrange them | [`Scene`], [`Camera`], [`Light`] |
//! | Render with no window | [`Renderer`], [`Settings`] |
//! | Open a window | `App` |
//! | Add shaders of your own | [`MaterialShader`], [`render::Passes`] |
//! | Use the GPU directly | [`gpu`], [`graph`], [`shader`] |
//!
//! # Features
//!
//! All are on by default.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `window` | `App`, with input and egui |
//! | `present` | Swapchains, for a window of your own. `window` implies it |
//! | `compiler` | Custom materials, and compiling and reloading shaders while the program runs. Without it, passes take SPIR-V |
//! | `exr` | Reading and writing OpenEXR |
//! | `tiff` | Reading TIFF textures |
//! | `fbx`, `usd`, `3mf`, `collada`, `urdf`, `mjcf`, `las`, `spz` | Reading those formats |
//!
//! The `internal` modules, which this documentation hides, serve Pyrolith's own crates. They may change in any release.

#[cfg(feature = "window")]
pub use pyrolith_app::{self as app, App, egui};
pub use pyrolith_assets::{
    self as assets, Assets, Handle, HdrImage, Image, Light, Material, MaterialShader, Mesh, Model,
    Transform, shapes,
};
pub use pyrolith_render::{self as render, Renderer, WorldCameras, Worlds};
pub use pyrolith_scene::{self as scene, Camera, Document, Entity, Orbit, Scene, Settings};
pub use {
    bytemuck, glam, pyrolith_gpu as gpu, pyrolith_graph as graph, pyrolith_shader as shader, serde,
};
