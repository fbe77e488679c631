//! The colour spaces of a swapchain, and HDR metadata.

use std::fmt;

use crate::Format;

/// How a display reads the values of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// BT.709's primaries and the sRGB curve, in 8 bits. Every window supports this space.
    #[default]
    Srgb,
    /// BT.2020's primaries and the curve of SMPTE ST 2084, in 10 bits.
    Hdr10,
    /// BT.709's primaries and linear light, in 16-bit floats. 1 is 80 cd/m².
    ScRgb,
}

impl ColorSpace {
    /// The formats that can hold this colour space, with the best first.
    pub fn formats(self) -> &'static [Format] {
        use Format::*;
        match self {
            Self::Srgb => &[Bgra8Srgb, Rgba8Srgb, Bgra8Unorm, Rgba8Unorm],
            Self::Hdr10 => &[Rgb10A2Unorm, Bgr10A2Unorm],
            Self::ScRgb => &[Rgba16Float],
        }
    }
}

impl fmt::Display for ColorSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Srgb => "sRGB",
            Self::Hdr10 => "HDR10",
            Self::ScRgb => "scRGB",
        })
    }
}

/// What an HDR display is told of the pictures, so that it can fit them to its own range: SMPTE
/// ST 2086 and CTA-861.3. Luminances are in cd/m², and 0 means unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HdrMetadata {
    /// The CIE xy of the mastering display's red, green and blue.
    pub primaries: [[f32; 2]; 3],
    /// The CIE xy of the mastering display's white.
    pub white_point: [f32; 2],
    /// The mastering display's least luminance.
    pub min_nits: f32,
    /// The mastering display's peak luminance.
    pub max_nits: f32,
    /// The luminance of the brightest pixel of any picture (MaxCLL).
    pub max_content_nits: f32,
    /// The mean luminance of the brightest picture (MaxFALL).
    pub max_frame_average_nits: f32,
}

impl HdrMetadata {
    /// Metadata for pictures that stay within BT.709's gamut and reach `peak_nits`, as the
    /// renderer's do.
    pub fn with_peak(peak_nits: f32) -> Self {
        Self {
            primaries: [[0.64, 0.33], [0.30, 0.60], [0.15, 0.06]],
            white_point: [0.3127, 0.3290],
            min_nits: 0.0,
            max_nits: peak_nits,
            max_content_nits: peak_nits,
            max_frame_average_nits: 0.0,
        }
    }
}
