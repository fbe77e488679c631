//! `Debug` for the types that own Vulkan objects. Each shows what tells it apart, and not its device.

use std::fmt;

use super::raw::RawDevice;
use crate::{
    AccelerationStructure, Buffer, CommandList, ComputePipeline, GraphicsPipeline, Image,
    OcclusionQueries, RayPipeline, Rendering, Sampler, StatisticsQueries, Timestamps,
};
#[cfg(feature = "window")]
use crate::{Swapchain, SwapchainFrame};

macro_rules! debug_fields {
    ($($name:ident $(<$lifetime:lifetime>)?: |$this:ident| { $($field:ident: $value:expr),+ };)+) => {$(
        impl fmt::Debug for $name $(<$lifetime>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = self;
                f.debug_struct(stringify!($name))
                    $(.field(stringify!($field), &$value))+
                    .finish_non_exhaustive()
            }
        }
    )+};
}

debug_fields! {
    AccelerationStructure: |structure| { name: structure.name(), size: structure.size() };
    Buffer: |buffer| { size: buffer.size(), memory: buffer.0.memory, address: buffer.address() };
    CommandList: |list| { device: list.device(), queue: list.queue };
    ComputePipeline: |pipeline| { name: pipeline.0.name };
    GraphicsPipeline: |pipeline| { name: pipeline.0.base.name };
    Image: |image| { desc: image.desc() };
    OcclusionQueries: |series| { capacity: series.0.capacity };
    RawDevice: |raw| { physical_device: raw.physical_device, device: raw.device.handle() };
    RayPipeline: |pipeline| { name: pipeline.name() };
    Rendering<'_>: |rendering| { targets: rendering.signature, pipeline: rendering.pipeline };
    Sampler: |sampler| { index: sampler.index() };
    StatisticsQueries: |series| { capacity: series.0.capacity };
    Timestamps: |series| { capacity: series.capacity() };
}

#[cfg(feature = "window")]
debug_fields! {
    Swapchain: |swapchain| { format: swapchain.format(), mode: swapchain.mode() };
    SwapchainFrame<'_>: |frame| { image: frame.image() };
}
