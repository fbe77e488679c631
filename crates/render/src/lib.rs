//! From a scene to pixels, through one GPU-driven visibility-buffer frame.
//!
//! `pipeline/render_views.rs` is the frame. The modules below are listed from the top layer down, and
//! each imports only from those after it. `tests/render/layout.rs` holds them to that.

mod renderer;

mod output;

mod pipeline;

mod passes;

mod frame;

mod many_worlds;

mod world;

mod resident;

mod shaders;

mod error;

mod channel;

pub use channel::{Channel, ElementType};
pub use error::{Error, Result};
pub use many_worlds::{QuaternionOrder, ScalarType, WorldArray, WorldCameras, Worlds};
pub use output::capture::{Capture, Captures, Request, Shot, apply_exposure};
pub use output::viewport::Viewport;
pub use output::worlds::{CudaViews, WorldViews};
pub use passes::canvas::{Canvas, CanvasVertex, Paint};
pub use passes::display::Hdr;
pub use passes::statistics::Statistics;
pub use pipeline::FrameReport;
pub use pipeline::hooks::{BuiltIn, PassContext, PassId, Passes, Point};
pub use pyrolith_scene::{
    Background, DebugView, Environment, Integrator, Metering, PathSampling, PathSettings,
    PointSize, Rasterizer, Settings, ToneMap,
};
pub use renderer::Renderer;
pub use resident::material_shaders::shader_source;
pub use shaders::shader_library;
