//! Descriptions of pipelines, and the checks on them. Nothing here calls a driver.

mod compute;
mod fields;
mod graphics;
mod interface;
mod program;
mod rays;
mod requirements;
mod state;
mod vertices;

pub use compute::ComputePipelineBuilder;
pub use fields::{FieldType, Fields};
pub use graphics::GraphicsPipelineBuilder;
pub(crate) use graphics::{ColorTarget, DynamicValues};
pub use program::Constant;
pub(crate) use program::Program;
pub use rays::RayPipelineBuilder;
pub use state::{
    Blend, BlendFactor, BlendOp, Channels, Compare, Cull, Dynamic, LineMode, Stencil, StencilOp,
    Topology, Winding,
};
pub(crate) use vertices::{Attribute, VertexBuffer};
