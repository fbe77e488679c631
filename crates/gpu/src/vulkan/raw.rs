//! The one way to raw Vulkan handles and commands, for what this crate does not wrap.
//!
//! Enable what you need with [`DeviceOptions::device_extension`](crate::DeviceOptions::device_extension),
//! take handles with [`AsRaw::as_raw`], and call Vulkan through the re-exported [`ash`]. Its
//! version is this crate's choice, and handles exist only on the Vulkan back end.
//!
//! ```no_run
//! use pyrolith_gpu::raw::AsRaw;
//! use pyrolith_gpu::{Buffer, CommandList, Device, DeviceOptions, Memory};
//!
//! let device = Device::new(&DeviceOptions::default())?;
//! let buffer = Buffer::new(&device, "sevens", 16, Memory::Device)?;
//! let commands = CommandList::new(&device)?;
//! // SAFETY: the range lies inside the buffer, which is dropped after the list has begun.
//! unsafe { device.as_raw().device.cmd_fill_buffer(commands.as_raw(), buffer.as_raw(), 0, 16, 7) };
//! commands.submit()?;
//! # Ok::<(), pyrolith_gpu::Error>(())
//! ```

pub use ash;
use ash::vk;

use crate::{Buffer, CommandList, ComputePipeline, Device, GraphicsPipeline, Image, Rendering};

/// Gives the Vulkan handle behind a value.
pub trait AsRaw {
    /// The handle's type.
    type Raw;

    /// The handle. It stays this value's.
    ///
    /// # Safety
    /// - Follow Vulkan's rules in all that you do with it, and do not destroy it. A resource lives
    ///   until the lists begun before its drop have run, so raw commands in those may use it.
    /// - Leave a list as you found it: recording, inside or outside a rendering, with the same
    ///   descriptor sets, pipeline, buffers and dynamic state, and with no query left open.
    /// - Record to a list from one thread at a time.
    /// - Use the device's queues only through [`CommandList::submit`].
    unsafe fn as_raw(&self) -> Self::Raw;
}

/// The handles behind a [`Device`].
#[derive(Clone)]
#[non_exhaustive]
pub struct RawDevice {
    /// The loader.
    pub entry: ash::Entry,
    /// The instance, with its functions.
    pub instance: ash::Instance,
    /// The adapter.
    pub physical_device: vk::PhysicalDevice,
    /// The device, with its functions.
    pub device: ash::Device,
    /// The layout of every pipeline.
    pub pipeline_layout: vk::PipelineLayout,
}

impl AsRaw for Device {
    type Raw = RawDevice;

    unsafe fn as_raw(&self) -> RawDevice {
        let (context, instance) = (&self.context, &self.context.raw.instance);
        RawDevice {
            entry: instance.loader.entry.clone(),
            instance: instance.raw.clone(),
            physical_device: context.physical,
            device: ash::Device::clone(&context.raw),
            pipeline_layout: context.bindless.pipeline_layout,
        }
    }
}

macro_rules! handles {
    ($($owner:ty => $raw:ident: |$value:ident| $handle:expr;)+) => {$(
        impl AsRaw for $owner {
            type Raw = vk::$raw;

            unsafe fn as_raw(&self) -> vk::$raw {
                let $value = self;
                $handle
            }
        }
    )+};
}

handles! {
    Buffer => Buffer: |buffer| buffer.0.raw;
    Image => Image: |image| image.0.raw;
    ComputePipeline => Pipeline: |pipeline| pipeline.0.raw;
    GraphicsPipeline => Pipeline: |pipeline| pipeline.0.base.raw;
    CommandList => CommandBuffer: |commands| commands.raw;
    Rendering<'_> => CommandBuffer: |rendering| rendering.commands.raw;
}
