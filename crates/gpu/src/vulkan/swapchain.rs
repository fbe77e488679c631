//! Images that are shown in a window.

use std::sync::Arc;

use ash::{khr, vk};

use super::context::Context;
use super::convert::{self, During};
use super::image::OwnedImage;
use super::inspect;
use super::lanes::Semaphores;
use super::surface::{Surface, Window};
use crate::{
    CommandList, Device, DeviceOptions, Image, ImageDesc, ImageUsage, Queue, Result, Submission,
};

const FRAMES_IN_FLIGHT: usize = 2;
/// A hidden window may never give an image back, and its events must still be handled.
const ACQUIRE_TIMEOUT_NS: u64 = 100_000_000;

/// A window's images. It rebuilds itself when the window changes.
pub struct Swapchain {
    device: Device,
    surface: Arc<Surface>,
    functions: khr::swapchain::Device,
    vsync: bool,
    window_size: [u32; 2],
    stale: bool,
    feigns_loss: bool,
    chain: Option<Arc<Chain>>,
    /// Each image with the semaphore that its presentation waits on. Only acquiring the image
    /// again proves that the wait is over, so a semaphore for each frame would not do.
    images: Vec<(Image, Semaphore)>,
    /// The semaphores that acquiring signals, each with the work that last waited on it.
    frames: [(Semaphore, Submission); FRAMES_IN_FLIGHT],
}

/// An image that has been acquired and must now be drawn.
pub struct SwapchainFrame<'a> {
    swapchain: &'a mut Swapchain,
    chain: vk::SwapchainKHR,
    index: u32,
    submitted: bool,
}

impl Device {
    /// Starts the best adapter that can present to `window`.
    pub fn with_window(
        options: &DeviceOptions,
        window: Arc<dyn Window>,
    ) -> Result<(Self, Swapchain)> {
        let surface = Arc::new(Surface::new(window, options)?);
        let (physical, mut adapters) = inspect::adapters(&surface.instance)?;
        physical.iter().zip(&mut adapters).for_each(|(&p, adapter)| surface.inspect(p, adapter));
        let device = Self::start_best(&surface.instance, &physical, &adapters, options)?;
        let frame =
            || Semaphore::new(&device.context, "acquired").map(|s| (s, Submission::default()));
        let swapchain = Swapchain {
            functions: khr::swapchain::Device::new(&surface.instance.raw, &device.context.raw),
            frames: [frame()?, frame()?],
            device: device.clone(),
            surface,
            vsync: true,
            window_size: [0, 0],
            stale: true,
            feigns_loss: false,
            chain: None,
            images: Vec::new(),
        };
        Ok((device, swapchain))
    }
}

impl Swapchain {
    /// Whether presenting waits for the display, as it does at first.
    pub fn set_vsync(&mut self, vsync: bool) {
        self.stale |= vsync != self.vsync;
        self.vsync = vsync;
    }

    /// Makes it fail with [`Error::SurfaceLost`](crate::Error::SurfaceLost) from now on, in order to
    /// test recovery.
    pub fn simulate_loss(&mut self) {
        self.feigns_loss = true;
    }

    /// The next image of a window of `window_size` pixels. It is `None` when there is nothing to
    /// draw to for now, as while the window is minimised.
    pub fn acquire(&mut self, window_size: [u32; 2]) -> Result<Option<SwapchainFrame<'_>>> {
        if self.feigns_loss {
            return Err(crate::Error::SurfaceLost);
        }
        self.stale |= window_size != self.window_size;
        self.window_size = window_size;
        if self.stale {
            self.rebuild()?;
        }
        let Some(chain) = self.chain.as_ref().filter(|_| !self.stale).map(|chain| chain.raw) else {
            return Ok(None);
        };
        let (acquired, last_use) = &self.frames[0];
        self.device.wait(*last_use)?;
        // SAFETY: the last wait on the semaphore is over, and no other image is held.
        let result = unsafe {
            self.functions.acquire_next_image(
                chain,
                ACQUIRE_TIMEOUT_NS,
                acquired.raw,
                vk::Fence::null(),
            )
        };
        match result {
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(None),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                self.stale = true;
                Ok(None)
            }
            result => {
                let (index, suboptimal) = result.during("acquire an image")?;
                self.stale = suboptimal;
                Ok(Some(SwapchainFrame { swapchain: self, chain, index, submitted: false }))
            }
        }
    }

    /// Stays stale if the window has no pixels.
    fn rebuild(&mut self) -> Result<()> {
        let context = &self.device.context;
        let (capabilities, limits) = self.surface.capabilities(context.physical)?;
        let Some(size) = limits.size_for(self.window_size) else { return Ok(()) };
        // Core Vulkan has no fence for presentation; an idle device is the nearest thing.
        context.wait_idle()?;

        let format = self.surface.format(context.physical)?;
        let families = [context.lanes.family(Queue::Graphics), context.lanes.presenting().family];
        let offered_alpha = capabilities.supported_composite_alpha.as_raw();
        // The lowest bit is opaque compositing, where that is offered.
        let alpha =
            vk::CompositeAlphaFlagsKHR::from_raw(offered_alpha & offered_alpha.wrapping_neg());
        let old = self.chain.take();
        let mut info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface.raw)
            .min_image_count(limits.image_count())
            .image_format(convert::format(format))
            .image_color_space(vk::ColorSpaceKHR::SRGB_NONLINEAR)
            .image_extent(convert::extent(size))
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(alpha)
            .present_mode(self.surface.mode(context.physical, self.vsync)?)
            .clipped(true)
            .old_swapchain(old.as_ref().map(|chain| chain.raw).unwrap_or_default());
        if families[0] != families[1] {
            info = info
                .image_sharing_mode(vk::SharingMode::CONCURRENT)
                .queue_family_indices(&families);
        }
        // SAFETY: every choice is among what the surface offers.
        let raw = match unsafe { self.functions.create_swapchain(&info, None) } {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => return Ok(()),
            result => result.during("create a swapchain")?,
        };
        context.name(raw, "swapchain");
        let chain = Arc::new(Chain {
            context: Arc::clone(context),
            functions: self.functions.clone(),
            surface: Arc::clone(&self.surface),
            raw,
        });

        let desc = ImageDesc::new(size, format).with_usage(ImageUsage::ATTACHMENT);
        let adopt = |raw| {
            let image = OwnedImage::new(context, raw, desc, Some(chain.clone()));
            Ok((image.finish("swapchain image")?, Semaphore::new(context, "drawn")?))
        };
        // SAFETY: the swapchain was just made.
        let images =
            unsafe { self.functions.get_swapchain_images(raw) }.during("list its images")?;
        self.images = images.into_iter().map(adopt).collect::<Result<_>>()?;
        (self.chain, self.stale) = (Some(chain), false);
        tracing::debug!("built a swapchain of {}x{} in {format:?}", size[0], size[1]);
        Ok(())
    }

    /// Whether the last frame may not have reached the window, and should be drawn again.
    pub fn is_stale(&self) -> bool {
        self.stale
    }

    fn advance(&mut self, submission: Submission) {
        self.frames[0].1 = submission;
        self.frames.rotate_left(1);
    }
}

impl Drop for Swapchain {
    /// Lets go of the window now, while its event loop still runs.
    fn drop(&mut self) {
        let _ = self.device.wait_idle();
        self.images.clear();
        self.chain = None;
        let _ = self.device.context.collect();
    }
}

impl SwapchainFrame<'_> {
    /// The image, in [`Layout::Undefined`](crate::Layout::Undefined).
    pub fn image(&self) -> &Image {
        &self.swapchain.images[self.index as usize].0
    }

    /// Submits `commands`, which must leave the image in
    /// [`Layout::Present`](crate::Layout::Present), and shows the result.
    pub fn present(mut self, commands: CommandList) -> Result<Submission> {
        let swapchain = &mut *self.swapchain;
        commands.check_owner(&swapchain.device.context)?;
        let drawn = [swapchain.images[self.index as usize].1.raw];
        // SAFETY: acquiring will signal the first semaphore, and proved the second one free.
        let submission =
            unsafe { commands.submit_between(Some(swapchain.frames[0].0.raw), Some(drawn[0])) }?;
        self.submitted = true;
        swapchain.advance(submission);

        let (context, chains, indices) = (&swapchain.device.context, [self.chain], [self.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&drawn)
            .swapchains(&chains)
            .image_indices(&indices);
        let queue = context.lanes.presenting().queue.lock();
        // SAFETY: the lock gives this thread the queue, and the image was acquired.
        let result = unsafe { swapchain.functions.queue_present(*queue, &info) };
        swapchain.stale |=
            result == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) || result.during("present")?;
        Ok(submission)
    }
}

impl Drop for SwapchainFrame<'_> {
    /// An image that is not presented can only be given back by replacing the swapchain.
    fn drop(&mut self) {
        if !self.submitted {
            let swapchain = &mut *self.swapchain;
            swapchain.stale = true;
            let acquired =
                Semaphores { wait: Some(swapchain.frames[0].0.raw), ..Default::default() };
            let lanes = &swapchain.device.context.lanes;
            // SAFETY: acquiring will signal the semaphore, and nothing else waits on it.
            if let Ok(submission) = unsafe { lanes.submit(Queue::Graphics, &[], acquired) } {
                swapchain.advance(submission);
            }
        }
    }
}

struct Chain {
    context: Arc<Context>,
    functions: khr::swapchain::Device,
    surface: Arc<Surface>,
    raw: vk::SwapchainKHR,
}

impl Drop for Chain {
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

struct Semaphore {
    context: Arc<Context>,
    raw: vk::Semaphore,
}

impl Semaphore {
    fn new(context: &Arc<Context>, name: &str) -> Result<Self> {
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
