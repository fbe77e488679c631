//! A safe layer over Vulkan: adapters, a device, RAII resources, commands and a swapchain.
//!
//! Safe means that safe Rust cannot make the GPU use a freed resource: whatever is dropped is
//! kept until all work recorded before the drop has finished. Shaders are trusted code. A wrong
//! one can lose the device or, on a software driver, crash the process.
//!
//! Every pipeline has the same interface: set 0 is the bindless table (sampled images, storage
//! images and samplers at bindings 0, 1 and 2), and set 1 is one uniform block of parameters.

mod access;
mod adapter;
mod atoms;
mod descriptions;
mod error;
mod host;
mod options;
#[cfg(feature = "window")]
mod presentation;
mod queue;
mod retirement;
mod ring;
mod selection;
mod upload;
mod validation;
mod vulkan;

pub use access::{Access, Layout};
pub use adapter::{Adapter, AdapterKind, Feature, QueueFamily, Version};
pub use descriptions::{
    BufferAddress, Filter, Format, GraphicsState, ImageDesc, ImageUsage, Load, Memory, SamplerDesc,
    Wrap,
};
pub use error::{Error, Result};
pub use options::DeviceOptions;
pub use queue::{Queue, Submission};
pub use selection::{Rejection, UnsuitableAdapter};
pub use upload::Uploader;
pub use validation::{Validation, ValidationLog};
pub use vulkan::{
    Attachment, Buffer, CommandList, ComputePipeline, Device, GraphicsPipeline, Image, Rendering,
    Sampler, Survey, Timestamps, Transition,
};
#[cfg(feature = "window")]
pub use vulkan::{Swapchain, SwapchainFrame, Window};

/// The most workgroups that every driver accepts along one dimension of a dispatch.
pub const MAX_WORKGROUPS: u32 = 65_535;
