//! The texels of an image that has more than 8 bits in a channel.

use glam::Vec4;
use image::{ImageBuffer, Rgba, Rgba32FImage, RgbaImage};
use rayon::prelude::*;

use super::{HdrImage, Image};
use crate::srgb;

pub(super) type Rgba16Image = ImageBuffer<Rgba<u16>, Vec<u16>>;

/// Rows of RGBA from the top down, with straight alpha.
#[derive(Clone, Debug, PartialEq)]
pub enum DeepTexels {
    /// 16-bit normalized values, in the same colour space as 8-bit ones.
    Unorm16(Rgba16Image),
    /// Linear values, also in a colour texture.
    Float(Rgba32FImage),
}

/// Access to the texels of an [`Image`] that has more than 8 bits in a channel.
pub trait ImageExt {
    /// The image's texels, if its file has more than 8 bits in a channel.
    fn deep_texels(&self) -> Option<&DeepTexels>;

    /// The image with premultiplied alpha, if its file holds floats.
    fn to_floats(&self) -> Option<HdrImage>;
}

impl ImageExt for Image {
    #[inline]
    fn deep_texels(&self) -> Option<&DeepTexels> {
        self.deep_texels.as_ref()
    }

    fn to_floats(&self) -> Option<HdrImage> {
        let Some(DeepTexels::Float(image)) = &self.deep_texels else { return None };
        let premultiplied = |&[r, g, b, a]: &[f32; 4]| {
            if a < 1e-4 { [r, g, b, a] } else { [r * a, g * a, b * a, a] }
        };
        HdrImage::from_rgba(self.size, image.as_chunks().0.iter().flat_map(premultiplied).collect())
    }
}

impl DeepTexels {
    /// The stored values of a texel, with 1 for the largest 16-bit code.
    pub(crate) fn at(&self, x: u32, y: u32) -> Vec4 {
        match self {
            Self::Unorm16(image) => Vec4::from(image.get_pixel(x, y).0.map(f32::from)) / 65535.0,
            Self::Float(image) => image.get_pixel(x, y).0.into(),
        }
    }

    /// Each channel in 16 bits: its code, or a half-precision float.
    pub fn to_words(&self) -> std::borrow::Cow<'_, [u16]> {
        let half =
            |&value: &f32| meshopt::quantize_half(value.clamp(-super::HALF_MAX, super::HALF_MAX));
        match self {
            Self::Unorm16(image) => image.as_raw().into(),
            Self::Float(image) => Vec::from_par_iter(image.par_iter().map(half)).into(),
        }
    }

    /// Quantizes to 8 bits. Floats are encoded as sRGB.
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
