//! A safe layer over Vulkan: adapters, a device, RAII resources, commands and a swapchain.
//!
//! Safe means that safe Rust cannot make the GPU use a freed resource: whatever is dropped is
//! kept until all work recorded before the drop has finished. Shaders are trusted code, and so
//! are the indices and indirect arguments that only the GPU reads. A wrong one can lose the device
//! or, on a software driver, crash the process. [`raw`] is the one unsafe way past this layer.
//!
//! Every pipeline has the same interface: set 0 is the bindless table (sampled images, storage
//! images and samplers at bindings 0, 1 and 2), set 1 is one uniform block of parameters, there
//! are 128 bytes of push constants, and buffers are reached by address.

mod access;
mod adapter;
mod cache_file;
mod color_space;
mod deletion_queue;
mod error;
mod feature;
mod flags;
mod format;
mod hidden_gpu;
mod image_desc;
mod memory;
mod options;
mod pipeline;
mod present_options;
mod queue;
mod ring;
mod sampler_desc;
mod selection;
#[cfg(feature = "window")]
mod swapchain_config;
mod upload;
mod validation;
mod visible_devices;
mod vulkan;

pub use access::{Access, Layout};
pub use adapter::{Adapter, AdapterKind, Heap, Limits, QueueFamily, Version};
pub use color_space::{ColorSpace, HdrMetadata};
pub use error::{Error, Result};
pub use feature::Feature;
pub use format::{Format, FormatSupport};
pub use image_desc::{ImageDesc, ImageShape, ImageUsage};
pub use memory::{BufferAddress, Memory};
pub use options::DeviceOptions;
pub use pipeline::{
    Blend, BlendFactor, BlendOp, Channels, Compare, ComputePipelineBuilder, Constant, Cull,
    Dynamic, FieldType, Fields, GraphicsPipelineBuilder, LineMode, RayPipelineBuilder, Stencil,
    StencilOp, Topology, Winding,
};
pub use present_options::{PresentMode, PresentOptions, SurfaceOption, SurfaceSupport};
pub use pyrolith_shader::{Number, Shader, Stage};
pub use queue::{Queue, Submission};
#[cfg(feature = "window")]
pub use raw_window_handle;
pub use sampler_desc::{Filter, SamplerDesc, Wrap};
pub use selection::{AssessedAdapter, Rejection};
pub use upload::Uploader;
pub use validation::{Checks, Validation, ValidationLog};
pub use vulkan::{
    AccelerationStructure, Attachment, Buffer, BufferSlice, CommandList, ComputePipeline, Device,
    DrawArguments, DrawIndexedArguments, GraphicsPipeline, Image, IndexType, Indirect, Load,
    LossReport, OcclusionQueries, RayInstance, RayPipeline, Region, Rendering, Sampler, Scratch,
    Statistics, StatisticsQueries, SystemReport, Targets, Timestamps, Transition, Triangles,
    Tuning, raw,
};
#[cfg(feature = "window")]
pub use vulkan::{Swapchain, SwapchainFrame, Window};

/// The most workgroups that every driver accepts along one dimension of a dispatch.
pub const MAX_WORKGROUPS: u32 = 65_535;
/// The size of the push-constant block, which every driver accepts.
pub const MAX_PUSH_CONSTANT_BYTES: u32 = 128;
/// The largest uniform block, which every driver accepts.
pub const MAX_PARAMETER_BYTES: u32 = 16_384;

/// The vertex buffers that every driver accepts.
const MAX_VERTEX_BUFFERS: usize = 16;
