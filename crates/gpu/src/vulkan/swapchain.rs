//! The swapchain: acquiring, presenting and rebuilding.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;

use super::convert::During;
use super::physical_device;
use super::queues::SubmitSemaphores;
use super::raw_swapchain::{RawSwapchain, Semaphore, SwapchainImage};
use super::surface::{Surface, Window};
use crate::error::require;
use crate::swapchain_config::SwapchainConfig;
use crate::{
    ColorSpace, CommandList, Device, DeviceOptions, Error, Format, HdrMetadata, Image, PresentMode,
    PresentOptions, Queue, Result, Submission, SurfaceSupport,
};

/// A hidden window may never give an image back, and its events must still be handled.
const ACQUIRE_TIMEOUT_NS: u64 = 100_000_000;

/// A window's images. The swapchain rebuilds itself when the window changes.
pub struct Swapchain {
    device: Device,
    surface: Arc<Surface>,
    options: PresentOptions,
    config: SwapchainConfig,
    window_size: [u32; 2],
    stale: bool,
    simulates_loss: bool,
    /// The image that has been acquired and not yet presented.
    acquired_image: Option<Image>,
    raw_swapchain: Option<Arc<RawSwapchain>>,
    images: Vec<SwapchainImage>,
    /// For each frame in flight, the semaphore that acquiring signals and the work that last waited on it.
    frames: Vec<(Semaphore, Submission)>,
}

/// An image that has been acquired and must now be drawn.
pub struct SwapchainFrame<'a> {
    swapchain: &'a mut Swapchain,
    raw_swapchain: Arc<RawSwapchain>,
    index: u32,
}

impl Device {
    /// Starts the best adapter that can present to `window`. [`Swapchain::new`] adds more windows.
    pub fn with_window(
        options: &DeviceOptions,
        window: Arc<dyn Window>,
    ) -> Result<(Self, Swapchain)> {
        Self::with_surface(options, Surface::with_instance(Some(window), options)?)
    }

    /// Starts the best adapter that has a headless surface, so that a frame loop runs with no
    /// display.
    pub fn with_headless_surface(options: &DeviceOptions) -> Result<(Self, Swapchain)> {
        Self::with_surface(options, Surface::with_instance(None, options)?)
    }

    fn with_surface(options: &DeviceOptions, surface: Surface) -> Result<(Self, Swapchain)> {
        let (physical, mut adapters) = physical_device::adapters(&surface.instance)?;
        for (&p, adapter) in physical.iter().zip(&mut adapters) {
            surface.inspect(p, adapter);
        }
        let device = Self::start_best(&surface.instance, &physical, &adapters, options)?;
        let swapchain = Swapchain::on(&device, surface)?;
        Ok((device, swapchain))
    }
}

impl Swapchain {
    /// Makes a swapchain for a further window, on a device from [`Device::with_window`].
    pub fn new(device: &Device, window: Arc<dyn Window>) -> Result<Self> {
        Self::on(device, Surface::new(Arc::clone(&device.context.raw.instance), Some(window))?)
    }

    fn on(device: &Device, surface: Surface) -> Result<Self> {
        let context = &device.context;
        if !surface.takes_images_from(context.physical, context.queues.present_queue().family) {
            return Err(Error::Surface(format!("{} cannot present to it", context.adapter.name)));
        }
        let options = PresentOptions::default();
        Ok(Self {
            config: surface.offer(context.physical, &context.adapter)?.choose(&options)?,
            device: device.clone(),
            surface: Arc::new(surface),
            options,
            window_size: [0, 0],
            stale: true,
            simulates_loss: false,
            acquired_image: None,
            raw_swapchain: None,
            images: Vec::new(),
            frames: Vec::new(),
        })
    }

    /// What the swapchain's surface offers now.
    pub fn support(&self) -> Result<SurfaceSupport> {
        Ok(self.surface.offer(self.device.context.physical, self.device.adapter())?.support)
    }

    /// Presents with `options` from the next frame on. If the surface lacks one of them, it fails with
    /// [`Error::NotOffered`] and changes nothing.
    pub fn configure(&mut self, options: &PresentOptions) -> Result<()> {
        let offer = self.surface.offer(self.device.context.physical, self.device.adapter())?;
        let config = offer.choose(options)?;
        self.stale |= (*options, config) != (self.options, self.config);
        self.options = *options;
        self.config = config;
        Ok(())
    }

    /// The present mode in use, after any fallback.
    pub fn mode(&self) -> PresentMode {
        self.config.mode
    }

    /// The format of the swapchain's images.
    pub fn format(&self) -> Format {
        self.config.format
    }

    /// The colour space of the swapchain's images.
    pub fn color_space(&self) -> ColorSpace {
        self.options.color_space
    }

    /// The HDR metadata that is sent to the display.
    pub fn hdr_metadata(&self) -> Option<HdrMetadata> {
        self.options.hdr_metadata
    }

    /// How many images the driver made. There are none before the first is acquired.
    pub fn image_count(&self) -> u32 {
        self.images.len() as u32
    }

    /// Whether the last frame may not have reached the window, and should be drawn again.
    pub fn is_stale(&self) -> bool {
        self.stale
    }

    /// Makes the swapchain fail with [`Error::SurfaceLost`] from now on, in order to test recovery.
    pub fn simulate_loss(&mut self) {
        self.simulates_loss = true;
    }

    /// Waits until the [frame latency](PresentOptions::frame_latency) allows another frame. Acquiring
    /// does so too, but input that is read after this wait is fresher.
    pub fn wait_for_frame_latency(&self) -> Result<()> {
        self.frames.first().map_or(Ok(()), |&(_, last_use)| self.device.wait(last_use))
    }

    /// The next image of a window of `window_size` pixels. It is `None` when there is nothing to
    /// draw to for now, as while the window is minimised.
    pub fn acquire(&mut self, window_size: [u32; 2]) -> Result<Option<SwapchainFrame<'_>>> {
        if self.simulates_loss {
            return Err(Error::SurfaceLost);
        }
        // The last frame may have been leaked, and so never dropped.
        self.abandon_image();
        self.stale |= window_size != self.window_size;
        self.window_size = window_size;
        if self.stale {
            self.rebuild()?;
        }
        if self.stale {
            return Ok(None);
        }
        let Some(raw_swapchain) = self.raw_swapchain.clone() else {
            return Ok(None);
        };
        self.wait_for_frame_latency()?;
        let (acquired, no_fence) = (self.frames[0].0.raw, vk::Fence::null());
        // SAFETY: the last wait on the semaphore is over, and no other image is held.
        let result = unsafe {
            raw_swapchain.functions.acquire_next_image(
                raw_swapchain.raw,
                ACQUIRE_TIMEOUT_NS,
                acquired,
                no_fence,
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
                let image = &self.images[index as usize].image;
                image.0.is_acquired.store(true, Ordering::Release);
                self.stale = suboptimal;
                self.acquired_image = Some(image.clone());
                Ok(Some(SwapchainFrame { swapchain: self, raw_swapchain, index }))
            }
        }
    }

    /// Replaces the Vulkan swapchain. The swapchain stays stale if the window has no pixels.
    fn rebuild(&mut self) -> Result<()> {
        if self.window_size.contains(&0) {
            return Ok(());
        }
        // Core Vulkan has no fence for presentation; an idle device is the nearest thing.
        self.device.wait_idle()?;
        // On another monitor, the surface may offer other things.
        let options = self.options;
        self.configure(&options)?;
        let Self { device: Device { context, .. }, surface, options, config, .. } = self;
        // The size is asked for last, since the window may be changing all the while.
        let (capabilities, sizes) = surface.capabilities(context.physical)?;
        let Some(size) = sizes.size_for(self.window_size) else { return Ok(()) };
        self.frames.truncate(options.frame_latency as usize);
        while self.frames.len() < options.frame_latency as usize {
            self.frames.push((Semaphore::new(context, "acquired")?, Submission::default()));
        }
        let built = RawSwapchain::new(
            context,
            surface,
            (options, *config),
            (capabilities, size),
            self.raw_swapchain.take(),
        )?;
        let Some((raw_swapchain, images)) = built else { return Ok(()) };
        let ([width, height], SwapchainConfig { mode, format, .. }) = (size, config);
        tracing::debug!(
            "built a swapchain of {width}x{height} in {format:?}: {}, {mode}, {} images",
            options.color_space,
            images.len()
        );
        self.raw_swapchain = Some(raw_swapchain);
        self.images = images;
        self.stale = false;
        Ok(())
    }

    /// An image that is not presented can only be given back by replacing the swapchain.
    fn abandon_image(&mut self) {
        if let Some(image) = &self.acquired_image {
            image.0.is_acquired.store(false, Ordering::Release);
            self.stale = true;
            let acquired =
                SubmitSemaphores { wait: Some((self.frames[0].0.raw, 0)), ..Default::default() };
            let queues = &self.device.context.queues;
            // SAFETY: acquiring will signal the semaphore, and nothing else waits on it.
            if let Ok(submission) = unsafe { queues.submit(Queue::Graphics, &[], acquired) } {
                self.advance(submission);
            }
        }
    }

    fn advance(&mut self, submission: Submission) {
        if let Some(image) = self.acquired_image.take() {
            image.0.is_acquired.store(false, Ordering::Release);
        }
        self.frames[0].1 = submission;
        self.frames.rotate_left(1);
    }
}

impl Drop for Swapchain {
    /// Lets go of the window now, while its event loop still runs.
    fn drop(&mut self) {
        self.abandon_image();
        let _ = self.device.wait_idle();
        self.images.clear();
        self.raw_swapchain = None;
        self.acquired_image = None;
        self.device.context.drain();
    }
}

impl SwapchainFrame<'_> {
    /// The image, in [`Layout::Undefined`](crate::Layout::Undefined). Only the list that is
    /// [presented](Self::present) waits for the display to let go of it, so no other may use it.
    pub fn image(&self) -> &Image {
        &self.swapchain.images[self.index as usize].image
    }

    /// The image's colour space.
    pub fn color_space(&self) -> ColorSpace {
        self.swapchain.color_space()
    }

    /// Submits `commands`, which must leave the image in
    /// [`Layout::Present`](crate::Layout::Present), and shows the result.
    pub fn present(self, commands: CommandList) -> Result<Submission> {
        let swapchain = &mut *self.swapchain;
        commands.check_owner(&swapchain.device.context)?;
        commands.require_queue(Queue::Graphics, "presenting")?;
        require!(
            commands
                .window_image
                .get()
                .is_none_or(|used| swapchain.acquired_image.as_ref() == Some(used)),
            "the list draws to the image of another frame"
        );
        let render_finished = [swapchain.images[self.index as usize].render_finished.raw];
        // SAFETY: acquiring will signal the first semaphore, and proved the second one free.
        let submission = unsafe {
            commands
                .submit_between(Some((swapchain.frames[0].0.raw, 0)), Some((render_finished[0], 0)))
        }?;
        swapchain.advance(submission);

        let (swapchains, indices) = ([self.raw_swapchain.raw], [self.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&render_finished)
            .swapchains(&swapchains)
            .image_indices(&indices);
        let queue = swapchain.device.context.queues.present_queue().raw.lock();
        // SAFETY: the lock gives this thread the queue, and the image was acquired.
        let result = unsafe { self.raw_swapchain.functions.queue_present(*queue, &info) };
        swapchain.stale |=
            result == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) || result.during("present")?;
        Ok(submission)
    }
}

impl Drop for SwapchainFrame<'_> {
    fn drop(&mut self) {
        self.swapchain.abandon_image();
    }
}
