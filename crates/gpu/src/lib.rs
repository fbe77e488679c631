//! A layer over Vulkan: adapters, a device, RAII resources, commands and a swapchain.
//!
//! # What is checked, and what is trusted
//!
//! This crate is used without `unsafe`, but it is not sound as Rust defines the word. It checks
//! lifetimes, ranges, usages and features: a dropped resource is kept until all work recorded before
//! the drop has finished, and a copy to or from a mapped buffer waits for the commands that name it.
//!
//! The following are trusted. A mistake in one is undefined behaviour: it can lose the device or,
//! on a software driver, corrupt the memory of this process.
//!
//! - Shaders and their specialization constants. SPIR-V goes to the driver unvalidated.
//! - Each [`BufferAddress`] and bindless index that a shader is given.
//! - The data that only the GPU reads: indices, indirect arguments and hit-group numbers.
//! - Barriers and image [`Layout`]s, which are not tracked. The render graph derives them.
//! - The timing of a copy to or from a mapped buffer that a shader reaches by address, unless the
//!   use is [declared](CommandList::declare_use).
//! - The handle of a CUDA [`Stream`](cuda::Stream).
//! - The pipeline cache on disk. Its hash catches damage, but not forgery.
//!
//! [`Validation`] and [`Checks::GPU_ASSISTED`] catch many of these mistakes. [`raw`] gives Vulkan's
//! own handles.
//!
//! # The pipeline interface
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
#[doc(hidden)]
pub mod internal;
mod memory;
mod options;
mod pending_uses;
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
    Tuning, cuda, raw,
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
