//! The texels of an image that has more than 8 bits in a channel.

use glam::Vec4;
use image::{ImageBuffer, Rgba, Rgba32FImage, RgbaImage};
use rayon::prelude::*;

use crate::srgb;

pub(super) type Rgba16Image = ImageBuffer<Rgba<u16>, Vec<u16>>;

/// Rows of RGBA from the top down, with straight alpha.
#[derive(Clone, PartialEq)]
#[doc(hidden)]
pub enum DeepTexels {
    /// Codes that mean what those of 8 bits do.
    Unorm16(Rgba16Image),
    /// Linear values, also in a colour texture.
    Float(Rgba32FImage),
}

impl DeepTexels {
    /// The values that are stored, with 1 for the largest code.
    pub(crate) fn at(&self, x: u32, y: u32) -> Vec4 {
        match self {
            Self::Unorm16(image) => Vec4::from(image.get_pixel(x, y).0.map(f32::from)) / 65535.0,
            Self::Float(image) => image.get_pixel(x, y).0.into(),
        }
    }

    /// Each channel in 16 bits: its code, or a half-precision float.
    pub fn to_words(&self) -> std::borrow::Cow<'_, [u16]> {
        let half = |&value: &f32| {
            meshopt::quantize_half(value.clamp(-super::LARGEST_HALF, super::LARGEST_HALF))
        };
        match self {
            Self::Unorm16(image) => image.as_raw().into(),
            Self::Float(image) => Vec::from_par_iter(image.par_iter().map(half)).into(),
        }
    }

    /// Floats become sRGB.
    pub(super) fn to_bytes(&self, [width, height]: [u32; 2]) -> RgbaImage {
        RgbaImage::from_fn(width, height, |x, y| {
            let texel = self.at(x, y).clamp(Vec4::ZERO, Vec4::ONE);
            let codes = match self {
                Self::Unorm16(_) => texel,
                Self::Float(_) => texel.truncate().map(srgb::encode).extend(texel.w),
            };
            (codes * 255.0 + 0.5).to_array().map(|code| code as u8).into()
        })
    }
}
