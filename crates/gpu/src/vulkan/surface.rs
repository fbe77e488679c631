//! A window as Vulkan sees it.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{khr, vk};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::convert::{self, During};
use super::instance::{Instance, Loader};
use crate::adapter::WindowSupport;
use crate::presentation::{self, PresentMode, SurfaceLimits};
use crate::{Adapter, DeviceOptions, Error, Format, Result};

/// A window of any library that speaks `raw-window-handle`.
pub trait Window: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static {}

impl<T: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static> Window for T {}

const PRESENT_MODES: [(PresentMode, vk::PresentModeKHR); 3] = [
    (PresentMode::Fifo, vk::PresentModeKHR::FIFO),
    (PresentMode::Mailbox, vk::PresentModeKHR::MAILBOX),
    (PresentMode::Immediate, vk::PresentModeKHR::IMMEDIATE),
];

pub(super) struct Surface {
    pub raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    pub instance: Arc<Instance>,
    /// Kept open until the surface is destroyed.
    _window: Arc<dyn Window>,
}

impl Surface {
    /// Makes an instance that suits the window, and the surface on it.
    pub fn new(window: Arc<dyn Window>, options: &DeviceOptions) -> Result<Self> {
        let unavailable = |error: raw_window_handle::HandleError| Error::Surface(error.to_string());
        let display = window.display_handle().map_err(unavailable)?.as_raw();
        let handle = window.window_handle().map_err(unavailable)?.as_raw();
        let extensions: Vec<_> = ash_window::enumerate_required_extensions(display)
            .map_err(|_| Error::Surface("Vulkan does not know this window system".into()))?
            .iter()
            // SAFETY: these are static C strings.
            .map(|&name| unsafe { CStr::from_ptr(name) })
            .collect();
        let instance = Instance::new(Loader::load()?, options, &extensions)?;
        let entry = &instance.loader.entry;
        // SAFETY: the extensions are enabled, and the surface keeps the window alive.
        let raw =
            unsafe { ash_window::create_surface(entry, &instance.raw, display, handle, None) }
                .during("create a surface")?;
        let functions = khr::surface::Instance::new(entry, &instance.raw);
        Ok(Self { raw, functions, instance, _window: window })
    }

    /// Adds to `adapter` what it can do for this window. A failed query counts as no support.
    pub fn inspect(&self, physical: vk::PhysicalDevice, adapter: &mut Adapter) {
        for (index, family) in (0..).zip(&mut adapter.queue_families) {
            // SAFETY: the adapter has this family, and shares the surface's instance.
            family.present = unsafe {
                self.functions.get_physical_device_surface_support(physical, index, self.raw)
            } == Ok(true);
        }
        // The other queries are only valid where some family presents.
        let presents = adapter.queue_families.iter().any(|family| family.present);
        adapter.window = Some(WindowSupport {
            has_format: presents && self.format(physical).is_ok(),
            has_present_mode: presents && self.modes(physical).is_ok_and(|modes| !modes.is_empty()),
        });
    }

    pub fn format(&self, physical: vk::PhysicalDevice) -> Result<Format> {
        // SAFETY: the adapter supports the surface.
        let offered =
            unsafe { self.functions.get_physical_device_surface_formats(physical, self.raw) }
                .during("list surface formats")?;
        presentation::surface_format(|format| {
            offered.contains(&vk::SurfaceFormatKHR {
                format: convert::format(format),
                color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
            })
        })
        .ok_or(Error::Surface("it has no 8-bit colour format".into()))
    }

    fn modes(&self, physical: vk::PhysicalDevice) -> Result<Vec<PresentMode>> {
        // SAFETY: the adapter supports the surface.
        let offered =
            unsafe { self.functions.get_physical_device_surface_present_modes(physical, self.raw) }
                .during("list present modes")?;
        let known = PRESENT_MODES.iter().filter(|(_, theirs)| offered.contains(theirs));
        Ok(known.map(|&(ours, _)| ours).collect())
    }

    pub fn mode(&self, physical: vk::PhysicalDevice, vsync: bool) -> Result<vk::PresentModeKHR> {
        Ok(PRESENT_MODES[presentation::present_mode(&self.modes(physical)?, vsync) as usize].1)
    }

    pub fn capabilities(
        &self,
        physical: vk::PhysicalDevice,
    ) -> Result<(vk::SurfaceCapabilitiesKHR, SurfaceLimits)> {
        // SAFETY: the adapter supports the surface.
        let raw =
            unsafe { self.functions.get_physical_device_surface_capabilities(physical, self.raw) }
                .during("describe the surface")?;
        let size = |extent: vk::Extent2D| [extent.width, extent.height];
        let limits = SurfaceLimits {
            current_size: Some(size(raw.current_extent)).filter(|&size| size != [u32::MAX; 2]),
            min_size: size(raw.min_image_extent),
            max_size: size(raw.max_image_extent),
            min_images: raw.min_image_count,
            max_images: Some(raw.max_image_count).filter(|&count| count > 0),
        };
        Ok((raw, limits))
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: each swapchain holds the surface, so none is left.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}
