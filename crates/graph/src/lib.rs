//! A render graph. Passes say what they read and write; the graph drops the passes that nothing
//! needs, shares memory between short-lived resources, and derives barriers, layouts and timings.
//!
//! Synchronization validation sees neither buffer addresses nor bindless images. So the only way
//! for a pass to get an address or an index is to declare the access, through its [`Bindings`].
//!
//! # Typed passes
//!
//! A [`Program`] is compiled while the application runs. Shaders can instead be compiled by a build
//! script, with `pyrolith_shader::generate_bindings`. Each uniform block then becomes a Rust struct
//! that implements [`ComputeShader`], [`GraphicsShader`] or [`RayShader`], and so stands for its
//! shaders. A pass that gives a wrong or missing field does not compile.
//!
//! ```
//! use pyrolith_gpu::BufferAddress;
//! use pyrolith_graph::{BufferHandle, ComputeShader, Dispatch, Graph};
//!
//! // The build script generates these two items from `scale.comp`.
//! #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
//! #[repr(C)]
//! struct Scale { values: BufferAddress, count: u32, factor: f32 }
//!
//! impl ComputeShader for Scale {
//!     const NAME: &str = "Scale";
//!     const SPIRV: &[u32] = &[/* the compiled shader */];
//! }
//!
//! fn double(graph: &mut Graph, values: BufferHandle, count: u32) {
//!     graph.compute_shader("double", Dispatch::threads([count, 1, 1]), move |pass| Scale {
//!         values: pass.write(values),
//!         count,
//!         factor: 2.0,
//!     });
//! }
//! ```

mod bindings;
mod debug;
mod executor;
mod graph;
mod graphviz;
mod parameters;
mod pass;
mod pipelines;
mod plan;
mod plan_cache;
mod program;
mod rays;
mod recording;
mod timer;
mod transient_pool;

pub use bindings::Bindings;
pub use executor::Executor;
pub use graph::{BufferHandle, Graph, ImageHandle};
pub use pass::{ComputeShader, Dispatch, Draw, GraphicsShader};
pub use program::Program;
pub use rays::{RayShader, Rays, StructureHandle};
pub use timer::{PassTime, PassTimer};

/// The result of planning or recording a graph.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a graph could not run.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The GPU layer failed.
    #[error(transparent)]
    Gpu(#[from] pyrolith_gpu::Error),
    /// A shader did not compile.
    #[error(transparent)]
    Shader(#[from] pyrolith_shader::Error),
    /// A [`Program`] has the wrong number of shaders for its pass.
    #[error("a compute pass needs one shader and any other at least one, but it has {0}")]
    InvalidProgram(String),
    /// A pass pushes less than its shaders read.
    #[error(
        "the shaders of the pass \"{pass}\" read {needed} bytes of values, but it gives {given}"
    )]
    #[non_exhaustive]
    TooFewValues {
        /// The pass's name.
        pass: &'static str,
        /// The size of the shaders' push constants.
        needed: u32,
        /// The size of the values that the pass pushes.
        given: u32,
    },
    /// A pass uses a handle that this graph did not give out.
    #[error("a pass uses a handle of another graph. Create or import each resource in this one")]
    ForeignHandle,
    /// A pass uses a resource in a way that cannot work.
    #[error("the pass \"{pass}\" {problem} \"{resource}\"")]
    #[non_exhaustive]
    InvalidPass {
        /// The pass's name.
        pass: &'static str,
        /// What the pass does wrong.
        problem: &'static str,
        /// The resource's name.
        resource: &'static str,
    },
}

/// Rust prints the error that `main` returns with `Debug`, so this form must give the remedy too.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
