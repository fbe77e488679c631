//! The Vulkan back end: the only place that names `ash` or holds `unsafe`.

mod barriers;
mod bindless;
mod buffer;
mod commands;
mod context;
mod convert;
mod device;
mod features;
mod image;
mod inspect;
mod instance;
mod lanes;
mod messenger;
mod pipeline;
mod recorder;
mod rendering;
mod sampler;
#[cfg(feature = "window")]
mod surface;
mod survey;
#[cfg(feature = "window")]
mod swapchain;
mod timestamps;
mod transfer;

pub use barriers::Transition;
pub use buffer::Buffer;
pub use commands::CommandList;
pub use device::Device;
pub use image::Image;
pub use pipeline::{ComputePipeline, GraphicsPipeline};
pub use rendering::{Attachment, Rendering};
pub use sampler::Sampler;
#[cfg(feature = "window")]
pub use surface::Window;
pub use survey::Survey;
#[cfg(feature = "window")]
pub use swapchain::{Swapchain, SwapchainFrame};
pub use timestamps::Timestamps;
