//! The Vulkan back end: the only place that names `ash` or holds `unsafe`.

mod barriers;
mod bindless;
mod buffer;
mod command_allocator;
mod commands;
mod context;
mod convert;
pub mod cuda;
mod debug;
mod debug_messenger;
mod device;
mod device_lost;
mod draws;
mod driver_lock;
mod exportable;
mod features;
mod fixed_function;
mod graphics_pipeline;
mod host_access;
mod image;
mod instance;
mod physical_device;
mod pipeline;
mod pipeline_cache;
mod queries;
mod query_pool;
mod queues;
pub mod raw;
#[cfg(feature = "window")]
mod raw_swapchain;
mod rays;
mod region;
mod renderdoc;
mod rendering;
mod sampler;
mod scratch;
#[cfg(feature = "window")]
mod surface;
#[cfg(feature = "window")]
mod swapchain;
mod system_report;
mod targets;
mod transfer;

pub use barriers::Transition;
pub use buffer::{Buffer, BufferSlice};
pub use commands::CommandList;
pub use device::Device;
pub use device_lost::LossReport;
pub use draws::{DrawArguments, DrawIndexedArguments, Indirect};
pub use graphics_pipeline::GraphicsPipeline;
pub use image::Image;
pub use pipeline::ComputePipeline;
pub use queries::{OcclusionQueries, Statistics, StatisticsQueries, Timestamps};
pub use rays::{AccelerationStructure, RayInstance, RayPipeline, Triangles, Tuning};
pub use region::Region;
pub use rendering::{IndexType, Rendering};
pub use sampler::Sampler;
pub use scratch::Scratch;
#[cfg(feature = "window")]
pub use surface::Window;
#[cfg(feature = "window")]
pub use swapchain::{Swapchain, SwapchainFrame};
pub use system_report::SystemReport;
pub use targets::{Attachment, Load, Targets};
