//! What a caller asks of a swapchain, and what a surface offers.

use std::fmt;

use crate::{ColorSpace, HdrMetadata};

/// When a finished frame reaches the display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PresentMode {
    /// Frames queue up, and each refresh shows one. Every surface has this mode.
    #[default]
    Fifo,
    /// As FIFO, but a late frame is shown at once, and may tear. The fallback is FIFO.
    FifoRelaxed,
    /// Each refresh shows the newest frame, and nothing waits or tears. The fallback is FIFO.
    Mailbox,
    /// Each frame is shown at once, and may tear. The fallbacks are mailbox, relaxed FIFO and FIFO.
    Immediate,
}

impl fmt::Display for PresentMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fifo => "FIFO",
            Self::FifoRelaxed => "relaxed FIFO",
            Self::Mailbox => "mailbox",
            Self::Immediate => "immediate",
        })
    }
}

/// How a `Swapchain` presents. The default is FIFO in sRGB, with two frames in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PresentOptions {
    pub(crate) mode: PresentMode,
    pub(crate) may_fall_back: bool,
    pub(crate) image_count: Option<u32>,
    pub(crate) frame_latency: u32,
    pub(crate) color_space: ColorSpace,
    pub(crate) hdr_metadata: Option<HdrMetadata>,
}

impl Default for PresentOptions {
    fn default() -> Self {
        Self {
            mode: PresentMode::Fifo,
            may_fall_back: true,
            image_count: None,
            frame_latency: 2,
            color_space: ColorSpace::Srgb,
            hdr_metadata: None,
        }
    }
}

impl PresentOptions {
    /// The highest [frame latency](Self::frame_latency).
    pub const MAX_FRAME_LATENCY: u32 = 8;

    /// Uses `mode`, or else the first of its fallbacks that the surface has.
    #[must_use]
    pub fn mode(self, mode: PresentMode) -> Self {
        Self { mode, may_fall_back: true, ..self }
    }

    /// Uses `mode`, or fails.
    #[must_use]
    pub fn require_mode(self, mode: PresentMode) -> Self {
        Self { mode, may_fall_back: false, ..self }
    }

    /// Asks for this many images, to which a driver may add. The default is one more than the
    /// surface needs, so that acquiring need not wait for the window system.
    #[must_use]
    pub fn image_count(self, count: u32) -> Self {
        Self { image_count: Some(count), ..self }
    }

    /// How many frames may be unfinished on the GPU, counting the one that is being recorded. With 1,
    /// acquiring waits for the last frame: input is fresher, and the CPU and the GPU take turns.
    #[must_use]
    pub fn frame_latency(self, frames: u32) -> Self {
        Self { frame_latency: frames, ..self }
    }

    /// Sets the colour space, which also decides the images' format.
    #[must_use]
    pub fn color_space(self, color_space: ColorSpace) -> Self {
        Self { color_space, ..self }
    }

    /// Sets the metadata that is sent to an HDR display.
    #[must_use]
    pub fn hdr_metadata(self, metadata: HdrMetadata) -> Self {
        Self { hdr_metadata: Some(metadata), ..self }
    }
}

/// What a surface offers on one device. It may change when the window moves to another monitor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SurfaceSupport {
    /// The surface's present modes.
    pub modes: Vec<PresentMode>,
    /// The surface's colour spaces.
    pub color_spaces: Vec<ColorSpace>,
    /// The fewest images that a swapchain may ask for.
    pub min_images: u32,
    /// The most images that a swapchain may ask for, if there is a limit.
    pub max_images: Option<u32>,
    /// Whether the display can be given [`HdrMetadata`].
    pub takes_hdr_metadata: bool,
}

/// One of the things that a surface may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SurfaceOption {
    /// A present mode that was required.
    Mode(PresentMode),
    /// A colour space.
    ColorSpace(ColorSpace),
    /// A number of images.
    ImageCount(u32),
    /// [`HdrMetadata`].
    HdrMetadata,
    /// Presenting with no window.
    Headless,
}

impl fmt::Display for SurfaceOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mode(mode) => write!(f, "the present mode {mode}"),
            Self::ColorSpace(space) => write!(f, "the colour space {space}"),
            Self::ImageCount(count) => write!(f, "an image count of {count}"),
            Self::HdrMetadata => f.write_str("HDR metadata (VK_EXT_hdr_metadata)"),
            Self::Headless => f.write_str("a headless surface (VK_EXT_headless_surface)"),
        }
    }
}
