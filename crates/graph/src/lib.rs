//! A render graph. Passes say what they read and write; the graph drops the passes that nothing
//! needs, shares memory between short-lived resources, and derives barriers, layouts and timings.
//!
//! Synchronization validation sees neither buffer addresses nor bindless images. So the only way
//! for a pass to get an address or an index is to declare the access, through its [`Bindings`].

mod bindings;
mod executor;
mod graph;
mod pass;
mod pipelines;
mod plan;
mod pool;
mod timer;

pub use bindings::Bindings;
pub use executor::Executor;
pub use graph::{BufferHandle, Graph, ImageHandle};
pub use pass::{ComputeShader, Dispatch, Draw, GraphicsShader};
pub use timer::PassTimer;

/// The result of planning or recording a graph.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a graph could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The GPU layer failed.
    #[error(transparent)]
    Gpu(#[from] pyrolith_gpu::Error),
    /// A pass uses a resource in a way that cannot work.
    #[error("the pass \"{pass}\" {problem} \"{resource}\"")]
    #[non_exhaustive]
    InvalidPass {
        /// The pass's name.
        pass: &'static str,
        /// What it does wrong.
        problem: &'static str,
        /// The resource's name.
        resource: &'static str,
    },
}
