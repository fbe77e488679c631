//! The Vulkan surface of a window.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{ext, khr, vk};
use raw_window_handle::{HandleError, HasDisplayHandle, HasWindowHandle};

use super::convert::{self, During};
use super::instance::{Instance, Loader};
use crate::adapter::WindowSupport;
use crate::swapchain_config::{self, SurfaceOffer, SurfaceSizes};
use crate::{
    Adapter, ColorSpace, DeviceOptions, Error, Format, PresentMode, Result, SurfaceOption,
    SurfaceSupport,
};

/// A window of any library that speaks `raw-window-handle`: on X11, Wayland, Win32 or Metal.
pub trait Window: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static {}

impl<T: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static> Window for T {}

pub(super) const PRESENT_MODES: [(PresentMode, vk::PresentModeKHR); 4] = [
    (PresentMode::Fifo, vk::PresentModeKHR::FIFO),
    (PresentMode::FifoRelaxed, vk::PresentModeKHR::FIFO_RELAXED),
    (PresentMode::Mailbox, vk::PresentModeKHR::MAILBOX),
    (PresentMode::Immediate, vk::PresentModeKHR::IMMEDIATE),
];

pub(super) fn color_space(space: ColorSpace) -> vk::ColorSpaceKHR {
    match space {
        ColorSpace::Srgb => vk::ColorSpaceKHR::SRGB_NONLINEAR,
        ColorSpace::Hdr10 => vk::ColorSpaceKHR::HDR10_ST2084_EXT,
        ColorSpace::ScRgb => vk::ColorSpaceKHR::EXTENDED_SRGB_LINEAR_EXT,
    }
}

pub(super) struct Surface {
    pub raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    pub instance: Arc<Instance>,
    /// The window stays open until the surface is destroyed. A headless surface has no window.
    _window: Option<Arc<dyn Window>>,
}

impl Surface {
    /// Makes an instance that suits the window, and the surface on it.
    pub fn with_instance(window: Option<Arc<dyn Window>>, options: &DeviceOptions) -> Result<Self> {
        match Instance::new(Loader::load()?, options, &extensions(window.as_deref())?) {
            Err(Error::Surface(_)) if window.is_none() => Err(no_headless_surface()),
            instance => Self::new(instance?, window),
        }
    }

    pub fn new(instance: Arc<Instance>, window: Option<Arc<dyn Window>>) -> Result<Self> {
        if !extensions(window.as_deref())?
            .iter()
            .all(|name| instance.surface_extensions.contains(name))
        {
            return Err(Error::Misuse(
                "the device was not started for this kind of surface. Start it with \
                 Device::with_window, on a window of the same window system"
                    .into(),
            ));
        }
        let (entry, raw) = (&instance.loader.entry, &instance.raw);
        let raw = match &window {
            Some(window) => {
                let display = window.display_handle().map_err(unavailable)?.as_raw();
                let handle = window.window_handle().map_err(unavailable)?.as_raw();
                // SAFETY: the extensions are enabled, and the surface keeps the window alive.
                unsafe { ash_window::create_surface(entry, raw, display, handle, None) }
            }
            None => {
                let functions = ext::headless_surface::Instance::new(entry, raw);
                // SAFETY: the extension is enabled.
                unsafe { functions.create_headless_surface(&Default::default(), None) }
            }
        }
        .during("create a surface")?;
        let functions = khr::surface::Instance::new(entry, &instance.raw);
        Ok(Self { raw, functions, instance, _window: window })
    }

    /// Adds to `adapter` what it can do for this window. A failed query counts as no support.
    pub fn inspect(&self, physical: vk::PhysicalDevice, adapter: &mut Adapter) {
        for (index, family) in (0..).zip(&mut adapter.queue_families) {
            family.present = self.takes_images_from(physical, index);
        }
        // The other queries are only valid where some family presents.
        let presents = adapter.queue_families.iter().any(|family| family.present);
        let has_srgb =
            |formats: Vec<_>| formats.iter().any(|&(space, _)| space == ColorSpace::Srgb);
        adapter.window = Some(WindowSupport {
            has_format: presents && self.formats(physical).is_ok_and(has_srgb),
            has_present_mode: presents && self.modes(physical).is_ok_and(|modes| !modes.is_empty()),
        });
    }

    /// Whether queue `family`, which must be one of the adapter's, can present to the surface.
    pub fn takes_images_from(&self, physical: vk::PhysicalDevice, family: u32) -> bool {
        // SAFETY: the adapter has this family, and shares the surface's instance.
        let is_supported = unsafe {
            self.functions.get_physical_device_surface_support(physical, family, self.raw)
        };
        is_supported == Ok(true)
    }

    pub fn offer(&self, physical: vk::PhysicalDevice, adapter: &Adapter) -> Result<SurfaceOffer> {
        let (limits, formats) = (self.capabilities(physical)?.0, self.formats(physical)?);
        let support = SurfaceSupport {
            modes: self.modes(physical)?,
            color_spaces: formats.iter().map(|&(space, _)| space).collect(),
            min_images: limits.min_image_count,
            max_images: Some(limits.max_image_count).filter(|&count| count > 0),
            takes_hdr_metadata: adapter.has_extension("VK_EXT_hdr_metadata"),
        };
        Ok(SurfaceOffer { support, formats })
    }

    pub fn capabilities(
        &self,
        physical: vk::PhysicalDevice,
    ) -> Result<(vk::SurfaceCapabilitiesKHR, SurfaceSizes)> {
        // SAFETY: the adapter supports the surface.
        let raw =
            unsafe { self.functions.get_physical_device_surface_capabilities(physical, self.raw) }
                .during("describe the surface")?;
        let size = |extent: vk::Extent2D| [extent.width, extent.height];
        let sizes = SurfaceSizes {
            current: Some(size(raw.current_extent)).filter(|&size| size != [u32::MAX; 2]),
            min: size(raw.min_image_extent),
            max: size(raw.max_image_extent),
        };
        Ok((raw, sizes))
    }

    fn formats(&self, physical: vk::PhysicalDevice) -> Result<Vec<(ColorSpace, Format)>> {
        // SAFETY: the adapter supports the surface.
        let offered =
            unsafe { self.functions.get_physical_device_surface_formats(physical, self.raw) }
                .during("list surface formats")?;
        // Some drivers list HDR colour spaces although the extension that allows them is off.
        let allows_hdr =
            self.instance.surface_extensions.contains(&ext::swapchain_colorspace::NAME);
        Ok(swapchain_config::best_formats(|space, format| {
            let (format, color_space) = (convert::format(format), color_space(space));
            (allows_hdr || space == ColorSpace::Srgb)
                && offered.contains(&vk::SurfaceFormatKHR { format, color_space })
        }))
    }

    fn modes(&self, physical: vk::PhysicalDevice) -> Result<Vec<PresentMode>> {
        // SAFETY: the adapter supports the surface.
        let offered =
            unsafe { self.functions.get_physical_device_surface_present_modes(physical, self.raw) }
                .during("list present modes")?;
        let known = PRESENT_MODES.iter().filter(|(_, theirs)| offered.contains(theirs));
        Ok(known.map(|&(ours, _)| ours).collect())
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: each swapchain holds the surface, so none is left.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}

/// The instance extensions that a surface for `window` needs.
fn extensions(window: Option<&dyn Window>) -> Result<Vec<&'static CStr>> {
    let Some(window) = window else {
        return Ok(vec![khr::surface::NAME, ext::headless_surface::NAME]);
    };
    let display = window.display_handle().map_err(unavailable)?.as_raw();
    let names = ash_window::enumerate_required_extensions(display)
        .map_err(|_| Error::Surface("Vulkan does not know this window system".into()))?;
    // SAFETY: these are static C strings.
    Ok(names.iter().map(|&name| unsafe { CStr::from_ptr(name) }).collect())
}

fn unavailable(error: HandleError) -> Error {
    Error::Surface(error.to_string())
}

fn no_headless_surface() -> Error {
    swapchain_config::not_offered(
        SurfaceOption::Headless,
        "Draw to an image of your own instead".into(),
    )
}
