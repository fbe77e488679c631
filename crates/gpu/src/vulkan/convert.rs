//! Our types to Vulkan's, and back.

use std::ffi::{CStr, CString, FromBytesUntilNulError};

use ash::vk;

use crate::{Error, Format, Layout, Result, Version};

/// Names what a failed Vulkan call was for.
pub(super) trait During<T> {
    fn during(self, action: &'static str) -> Result<T>;
}

impl<T> During<T> for ash::prelude::VkResult<T> {
    fn during(self, action: &'static str) -> Result<T> {
        self.map_err(|code| match code {
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
            vk::Result::ERROR_SURFACE_LOST_KHR => Error::SurfaceLost,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Error::OutOfMemory(format!("the attempt to {action}"))
            }
            _ => Error::Driver { action, code: format!("{code:?}") },
        })
    }
}

pub(super) fn format(format: Format) -> vk::Format {
    match format {
        Format::Rgba8Unorm => vk::Format::R8G8B8A8_UNORM,
        Format::Rgba8Srgb => vk::Format::R8G8B8A8_SRGB,
        Format::Bgra8Unorm => vk::Format::B8G8R8A8_UNORM,
        Format::Bgra8Srgb => vk::Format::B8G8R8A8_SRGB,
        Format::Rgba16Float => vk::Format::R16G16B16A16_SFLOAT,
        Format::Rgba32Float => vk::Format::R32G32B32A32_SFLOAT,
        Format::R32Uint => vk::Format::R32_UINT,
        Format::R32Float => vk::Format::R32_SFLOAT,
        Format::Depth32Float => vk::Format::D32_SFLOAT,
        Format::Bc7Unorm => vk::Format::BC7_UNORM_BLOCK,
        Format::Bc7Srgb => vk::Format::BC7_SRGB_BLOCK,
    }
}

pub(super) fn layout(layout: Layout) -> vk::ImageLayout {
    match layout {
        Layout::Undefined => vk::ImageLayout::UNDEFINED,
        Layout::General => vk::ImageLayout::GENERAL,
        Layout::Sampled => vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        Layout::Attachment => vk::ImageLayout::ATTACHMENT_OPTIMAL,
        Layout::CopySource => vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
        Layout::CopyDestination => vk::ImageLayout::TRANSFER_DST_OPTIMAL,
        Layout::Present => vk::ImageLayout::PRESENT_SRC_KHR,
    }
}

pub(super) fn extent([width, height]: [u32; 2]) -> vk::Extent2D {
    vk::Extent2D { width, height }
}

pub(super) fn pack_version(version: Version) -> u32 {
    vk::make_api_version(0, version.major, version.minor, version.patch)
}

pub(super) fn unpack_version(packed: u32) -> Version {
    let (major, minor) = (vk::api_version_major(packed), vk::api_version_minor(packed));
    Version::new(major, minor, vk::api_version_patch(packed))
}

/// Names come from files, and may hold a NUL.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub(super) fn string(text: Result<&CStr, FromBytesUntilNulError>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}
