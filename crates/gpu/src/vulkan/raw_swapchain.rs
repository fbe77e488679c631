//! One `VkSwapchainKHR` with its images. A [`Swapchain`](crate::Swapchain) replaces it as its window changes.

use std::sync::Arc;

use ash::{ext, khr, vk};

use super::context::Context;
use super::convert::{self, During};
use super::driver_lock;
use super::image::OwnedImage;
use super::surface::{self, PRESENT_MODES, Surface};
use crate::swapchain_config::SwapchainConfig;
use crate::{HdrMetadata, Image, ImageDesc, ImageUsage, PresentOptions, Queue, Result};

pub(super) struct RawSwapchain {
    context: Arc<Context>,
    pub functions: khr::swapchain::Device,
    surface: Arc<Surface>,
    pub raw: vk::SwapchainKHR,
}

/// An image with the semaphore that its presentation waits on. Only acquiring the image again proves
/// that the wait is over, so a semaphore for each frame would not do.
pub(super) struct SwapchainImage {
    pub image: Image,
    pub render_finished: Semaphore,
}

impl RawSwapchain {
    /// Creates a swapchain, or returns `None` if the window changed again meanwhile. `old` is
    /// retired even if this fails.
    pub fn new(
        context: &Arc<Context>,
        surface: &Arc<Surface>,
        (options, config): (&PresentOptions, SwapchainConfig),
        (capabilities, size): (vk::SurfaceCapabilitiesKHR, [u32; 2]),
        old: Option<Arc<Self>>,
    ) -> Result<Option<(Arc<Self>, Vec<SwapchainImage>)>> {
        let families =
            [context.queues.family(Queue::Graphics), context.queues.present_queue().family];
        let offered_alpha = capabilities.supported_composite_alpha.as_raw();
        // The lowest bit is opaque compositing, where that is offered.
        let alpha =
            vk::CompositeAlphaFlagsKHR::from_raw(offered_alpha & offered_alpha.wrapping_neg());
        let mut info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(config.image_count)
            .image_format(convert::format(config.format))
            .image_color_space(surface::color_space(options.color_space))
            .image_extent(convert::extent(size))
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(alpha)
            .present_mode(PRESENT_MODES[config.mode as usize].1)
            .clipped(true)
            .old_swapchain(old.as_ref().map(|swapchain| swapchain.raw).unwrap_or_default());
        if families[0] != families[1] {
            info = info
                .image_sharing_mode(vk::SharingMode::CONCURRENT)
                .queue_family_indices(&families);
        }
        let functions = context.raw.functions(khr::swapchain::Device::new);
        // SAFETY: every choice is among what the surface offers.
        let created = driver_lock::shared(|| unsafe { functions.create_swapchain(&info, None) });
        let raw = match created {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => return Ok(None),
            result => result.during("create a swapchain")?,
        };
        context.name(raw, "swapchain");
        let swapchain = Arc::new(Self {
            context: Arc::clone(context),
            functions,
            surface: Arc::clone(surface),
            raw,
        });
        if let Some(metadata) = &options.hdr_metadata {
            swapchain.set_hdr_metadata(metadata);
        }

        let desc = ImageDesc::new(size, config.format).with_usage(ImageUsage::ATTACHMENT);
        let adopt = |raw| {
            let image = OwnedImage::new(context, raw, desc, Some(swapchain.clone()));
            let render_finished = Semaphore::new(context, "drawn")?;
            Ok(SwapchainImage { image: image.finish("swapchain image")?, render_finished })
        };
        // SAFETY: the swapchain was just made.
        let images =
            unsafe { swapchain.functions.get_swapchain_images(raw) }.during("list its images")?;
        let images = images.into_iter().map(adopt).collect::<Result<_>>()?;
        Ok(Some((swapchain, images)))
    }

    fn set_hdr_metadata(&self, metadata: &HdrMetadata) {
        let xy = |[x, y]: [f32; 2]| vk::XYColorEXT { x, y };
        let [red, green, blue] = metadata.primaries.map(xy);
        let described = vk::HdrMetadataEXT::default()
            .display_primary_red(red)
            .display_primary_green(green)
            .display_primary_blue(blue)
            .white_point(xy(metadata.white_point))
            .min_luminance(metadata.min_nits)
            .max_luminance(metadata.max_nits)
            .max_content_light_level(metadata.max_content_nits)
            .max_frame_average_light_level(metadata.max_frame_average_nits);
        let functions = self.context.raw.functions(ext::hdr_metadata::Device::new);
        // SAFETY: options with metadata are accepted only where the extension is enabled.
        unsafe { functions.set_hdr_metadata(&[self.raw], &[described]) };
    }
}

impl Drop for RawSwapchain {
    fn drop(&mut self) {
        let (functions, surface, raw) =
            (self.functions.clone(), Arc::clone(&self.surface), self.raw);
        self.context.defer(move |_| {
            // SAFETY: deferred until no work uses its images.
            unsafe { functions.destroy_swapchain(raw, None) };
            drop(surface);
        });
    }
}

pub(super) struct Semaphore {
    context: Arc<Context>,
    pub raw: vk::Semaphore,
}

impl Semaphore {
    pub fn new(context: &Arc<Context>, name: &str) -> Result<Self> {
        // SAFETY: the default describes a binary semaphore.
        let raw = unsafe { context.raw.create_semaphore(&Default::default(), None) }
            .during("create a semaphore")?;
        context.name(raw, name);
        Ok(Self { context: Arc::clone(context), raw })
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: the swapchain idles the device before it drops its semaphores.
        self.context.defer(move |context| unsafe { context.raw.destroy_semaphore(raw, None) });
    }
}
