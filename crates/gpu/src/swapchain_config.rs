//! Chooses a swapchain's size, format, present mode and image count. Nothing here calls a driver.

use std::fmt::Display;

use crate::error::require;
use crate::{
    ColorSpace, Error, Format, PresentMode, PresentOptions, Result, SurfaceOption, SurfaceSupport,
};

/// More images only waste memory, and a surface that reports no limit still has one.
const MAX_IMAGES: u32 = 16;

/// The sizes that a surface allows, in pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfaceSizes {
    /// The surface's size, or `None` where the swapchain decides it, as on Wayland.
    pub current: Option<[u32; 2]>,
    pub min: [u32; 2],
    pub max: [u32; 2],
}

impl SurfaceSizes {
    /// The size of the swapchain, or `None` while the window has no pixels to draw.
    pub fn size_for(&self, window: [u32; 2]) -> Option<[u32; 2]> {
        let fitted = [0, 1].map(|i| window[i].max(self.min[i]).min(self.max[i]));
        let size = self.current.unwrap_or(fitted);
        (!window.contains(&0) && !size.contains(&0)).then_some(size)
    }
}

/// What a surface offers, with the best format of each colour space.
pub(crate) struct SurfaceOffer {
    pub support: SurfaceSupport,
    pub formats: Vec<(ColorSpace, Format)>,
}

/// The result of matching present options against one surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SwapchainConfig {
    pub mode: PresentMode,
    pub format: Format,
    pub image_count: u32,
}

pub(crate) fn best_formats(
    is_offered: impl Fn(ColorSpace, Format) -> bool,
) -> Vec<(ColorSpace, Format)> {
    let best = |space: ColorSpace| {
        Some((space, *space.formats().iter().find(|&&format| is_offered(space, format))?))
    };
    [ColorSpace::Srgb, ColorSpace::Hdr10, ColorSpace::ScRgb].into_iter().filter_map(best).collect()
}

impl SurfaceOffer {
    pub fn choose(&self, options: &PresentOptions) -> Result<SwapchainConfig> {
        let (latency, most) = (options.frame_latency, PresentOptions::MAX_FRAME_LATENCY);
        require!((1..=most).contains(&latency), "a frame latency is 1 to {most}, not {latency}");
        let config = SwapchainConfig {
            mode: self.mode(options)?,
            format: self.format(options.color_space)?,
            image_count: self.image_count(options.image_count)?,
        };
        if options.hdr_metadata.is_some() && !self.support.takes_hdr_metadata {
            return Err(not_offered(SurfaceOption::HdrMetadata, "Present without it".into()));
        }
        Ok(config)
    }

    fn mode(&self, options: &PresentOptions) -> Result<PresentMode> {
        use PresentMode::*;
        // No fallback tears where the requested mode would not.
        let fallbacks: &[_] = match options.mode {
            _ if !options.may_fall_back => &[],
            Immediate => &[Mailbox, FifoRelaxed, Fifo],
            Fifo | FifoRelaxed | Mailbox => &[Fifo],
        };
        let offered = &self.support.modes;
        let found = [&options.mode].into_iter().chain(fallbacks).find(|m| offered.contains(m));
        found
            .copied()
            .ok_or_else(|| not_offered(SurfaceOption::Mode(options.mode), one_of(offered)))
    }

    fn format(&self, wanted: ColorSpace) -> Result<Format> {
        let found = self.formats.iter().find(|(space, _)| *space == wanted);
        found.map(|&(_, format)| format).ok_or_else(|| {
            let remedy = one_of(&self.support.color_spaces) + ", or turn HDR on for the display";
            not_offered(SurfaceOption::ColorSpace(wanted), remedy)
        })
    }

    fn image_count(&self, wanted: Option<u32>) -> Result<u32> {
        let least = self.support.min_images;
        let most = self.support.max_images.unwrap_or(u32::MAX).min(MAX_IMAGES).max(least);
        match wanted {
            None => Ok(most.min(least + 1)),
            Some(count) if (least..=most).contains(&count) => Ok(count),
            Some(count) => Err(not_offered(
                SurfaceOption::ImageCount(count),
                format!("Ask for {least} to {most}"),
            )),
        }
    }
}

pub(crate) fn not_offered(option: SurfaceOption, remedy: String) -> Error {
    Error::NotOffered { option, remedy }
}

fn one_of(offered: &[impl Display]) -> String {
    format!("Use {}", Vec::from_iter(offered.iter().map(ToString::to_string)).join(" or "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::HdrMetadata;
    use crate::PresentMode::*;

    const SIZES: SurfaceSizes = SurfaceSizes { current: None, min: [1, 1], max: [4096, 4096] };

    fn offer(modes: &[PresentMode], formats: &[(ColorSpace, Format)]) -> SurfaceOffer {
        let formats = best_formats(|space, format| formats.contains(&(space, format)));
        let support = SurfaceSupport {
            modes: modes.to_vec(),
            color_spaces: formats.iter().map(|&(space, _)| space).collect(),
            min_images: 2,
            max_images: None,
            takes_hdr_metadata: false,
        };
        SurfaceOffer { support, formats }
    }

    fn plain(modes: &[PresentMode]) -> SurfaceOffer {
        offer(modes, &[(ColorSpace::Srgb, Format::Bgra8Unorm)])
    }

    #[track_caller]
    fn refusal(offer: &SurfaceOffer, options: PresentOptions) -> (SurfaceOption, String) {
        match offer.choose(&options) {
            Err(Error::NotOffered { option, remedy }) => (option, remedy),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn an_undefined_extent_follows_the_window_within_limits() {
        assert_eq!(SIZES.size_for([800, 5000]), Some([800, 4096]));
        let fixed = SurfaceSizes { current: Some([640, 480]), ..SIZES };
        assert_eq!(fixed.size_for([800, 600]), Some([640, 480]));
    }

    #[test]
    fn a_minimised_window_has_no_swapchain() {
        assert_eq!(SIZES.size_for([0, 0]), None);
        assert_eq!(SIZES.size_for([800, 0]), None);
        let minimised = SurfaceSizes { current: Some([0, 0]), max: [0, 0], ..SIZES };
        assert_eq!(minimised.size_for([800, 600]), None);
    }

    #[test]
    fn the_image_count_is_the_chosen_one_or_a_spare_more_within_limits() {
        let (mut offer, options) = (plain(&[Fifo]), PresentOptions::default());
        assert_eq!(offer.choose(&options).unwrap().image_count, 3);
        assert_eq!(offer.choose(&options.image_count(5)).unwrap().image_count, 5);
        let too_few = (SurfaceOption::ImageCount(1), "Ask for 2 to 16".into());
        assert_eq!(refusal(&offer, options.image_count(1)), too_few);
        offer.support.max_images = Some(2);
        assert_eq!(offer.choose(&options).unwrap().image_count, 2);
        assert_eq!(refusal(&offer, options.image_count(3)).0, SurfaceOption::ImageCount(3));
    }

    #[test]
    fn a_mode_falls_back_without_starting_to_tear_unless_it_is_required() {
        let chosen = |offered: &[_]| {
            [Fifo, FifoRelaxed, Mailbox, Immediate].map(|mode| {
                plain(offered).choose(&PresentOptions::default().mode(mode)).unwrap().mode
            })
        };
        let all = [Fifo, FifoRelaxed, Mailbox, Immediate];
        assert_eq!(chosen(&all), all);
        assert_eq!(chosen(&[Fifo, FifoRelaxed, Mailbox]), [Fifo, FifoRelaxed, Mailbox, Mailbox]);
        assert_eq!(chosen(&[Fifo, FifoRelaxed]), [Fifo, FifoRelaxed, Fifo, FifoRelaxed]);
        assert_eq!(chosen(&[Fifo, Immediate]), [Fifo, Fifo, Fifo, Immediate]);
        assert_eq!(
            refusal(&plain(&[Fifo, Mailbox]), PresentOptions::default().require_mode(Immediate)),
            (SurfaceOption::Mode(Immediate), "Use FIFO or mailbox".into())
        );
    }

    #[test]
    fn a_colour_space_takes_its_best_format_and_never_falls_back() {
        use ColorSpace::*;
        let formats = [
            (Srgb, Format::Bgra8Unorm),
            (Srgb, Format::Rgba8Srgb),
            (Srgb, Format::Rgba16Float),
            (Hdr10, Format::Bgr10A2Unorm),
        ];
        let (offer, options) = (offer(&[Fifo], &formats), PresentOptions::default());
        assert_eq!(offer.choose(&options).unwrap().format, Format::Rgba8Srgb);
        assert_eq!(offer.choose(&options.color_space(Hdr10)).unwrap().format, Format::Bgr10A2Unorm);
        assert_eq!(refusal(&offer, options.color_space(ScRgb)).0, SurfaceOption::ColorSpace(ScRgb));
        let described = options.color_space(Hdr10).hdr_metadata(HdrMetadata::with_peak(1000.0));
        assert_eq!(refusal(&offer, described).0, SurfaceOption::HdrMetadata);
    }
}
