//! The choices behind a swapchain. Nothing here calls a driver.

use crate::Format;

/// What a surface allows. Sizes are in pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfaceLimits {
    /// `None` where the swapchain decides the window's size, as on Wayland.
    pub current_size: Option<[u32; 2]>,
    pub min_size: [u32; 2],
    pub max_size: [u32; 2],
    pub min_images: u32,
    pub max_images: Option<u32>,
}

impl SurfaceLimits {
    /// The size of the swapchain, or `None` while the window has no pixels to draw.
    pub fn size_for(&self, window: [u32; 2]) -> Option<[u32; 2]> {
        let fitted = [0, 1].map(|i| window[i].max(self.min_size[i]).min(self.max_size[i]));
        let size = self.current_size.unwrap_or(fitted);
        (!window.contains(&0) && !size.contains(&0)).then_some(size)
    }

    /// One more than the minimum, so that acquiring need not wait for the window system.
    pub fn image_count(&self) -> u32 {
        (self.min_images + 1).min(self.max_images.unwrap_or(u32::MAX))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PresentMode {
    Fifo,
    Mailbox,
    Immediate,
}

/// Every surface has FIFO.
pub(crate) fn present_mode(offered: &[PresentMode], vsync: bool) -> PresentMode {
    [PresentMode::Immediate, PresentMode::Mailbox]
        .into_iter()
        .find(|mode| !vsync && offered.contains(mode))
        .unwrap_or(PresentMode::Fifo)
}

pub(crate) fn surface_format(is_offered: impl Fn(Format) -> bool) -> Option<Format> {
    [Format::Bgra8Srgb, Format::Rgba8Srgb, Format::Bgra8Unorm, Format::Rgba8Unorm]
        .into_iter()
        .find(|&format| is_offered(format))
}

#[cfg(test)]
mod tests {
    use super::PresentMode::*;
    use super::*;

    const LIMITS: SurfaceLimits = SurfaceLimits {
        current_size: None,
        min_size: [1, 1],
        max_size: [4096, 4096],
        min_images: 2,
        max_images: None,
    };

    #[test]
    fn an_undefined_extent_follows_the_window_within_limits() {
        assert_eq!(LIMITS.size_for([800, 5000]), Some([800, 4096]));
        let fixed = SurfaceLimits { current_size: Some([640, 480]), ..LIMITS };
        assert_eq!(fixed.size_for([800, 600]), Some([640, 480]));
    }

    #[test]
    fn a_minimised_window_has_no_swapchain() {
        assert_eq!(LIMITS.size_for([0, 0]), None);
        assert_eq!(LIMITS.size_for([800, 0]), None);
        let minimised = SurfaceLimits { current_size: Some([0, 0]), max_size: [0, 0], ..LIMITS };
        assert_eq!(minimised.size_for([800, 600]), None);
    }

    #[test]
    fn the_image_count_respects_a_maximum() {
        assert_eq!(LIMITS.image_count(), 3);
        assert_eq!(SurfaceLimits { max_images: Some(2), ..LIMITS }.image_count(), 2);
    }

    #[test]
    fn vsync_and_formats_fall_back() {
        assert_eq!(present_mode(&[Fifo, Mailbox, Immediate], true), Fifo);
        assert_eq!(present_mode(&[Fifo, Mailbox, Immediate], false), Immediate);
        assert_eq!(present_mode(&[Fifo, Mailbox], false), Mailbox);
        assert_eq!(present_mode(&[Fifo], false), Fifo);
        let (plain, srgb) = (Format::Bgra8Unorm, Format::Rgba8Srgb);
        assert_eq!(surface_format(|f| [plain, srgb].contains(&f)), Some(srgb));
        assert_eq!(surface_format(|f| f == plain), Some(plain));
        assert_eq!(surface_format(|f| f == Format::Rgba16Float), None);
    }
}
