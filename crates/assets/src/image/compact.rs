//! Encodes a texture as a PNG with no more channels than it needs.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use super::{DeepTexels, Image};
use crate::srgb;

impl Image {
    /// A PNG of the same texels. Floats take 16 bits, from 0 to 1, and are encoded as sRGB on request.
    pub(crate) fn to_compact_png(&self, encodes_srgb: bool) -> Vec<u8> {
        use ExtendedColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
        const DEEP: [ExtendedColorType; 4] = [L16, La16, Rgb16, Rgba16];
        match &self.deep_texels {
            None => encode(self.size, self.pixels(), u8::MAX, [L8, La8, Rgb8, Rgba8]),
            Some(DeepTexels::Unorm16(image)) => {
                encode(self.size, image.as_chunks().0, u16::MAX, DEEP)
            }
            Some(DeepTexels::Float(image)) => {
                let quantize = |&[r, g, b, a]: &[f32; 4]| {
                    let [r, g, b] =
                        if encodes_srgb { [r, g, b].map(srgb::encode) } else { [r, g, b] };
                    [r, g, b, a].map(|value| (value * 65535.0 + 0.5) as u16)
                };
                let texels: Vec<_> = image.as_chunks().0.iter().map(quantize).collect();
                encode(self.size, &texels, u16::MAX, DEEP)
            }
        }
    }
}

/// `layouts` has the colour type for each number of channels.
fn encode<T: bytemuck::Pod + PartialEq>(
    [width, height]: [u32; 2],
    texels: &[[T; 4]],
    opaque: T,
    layouts: [ExtendedColorType; 4],
) -> Vec<u8> {
    let is_grey = texels.iter().all(|[r, g, b, _]| r == g && g == b);
    let is_opaque = texels.iter().all(|texel| texel[3] == opaque);
    let channels: &[usize] = match (is_grey, is_opaque) {
        (true, true) => &[0],
        (true, false) => &[0, 3],
        (false, true) => &[0, 1, 2],
        (false, false) => &[0, 1, 2, 3],
    };
    let mut samples = Vec::with_capacity(texels.len() * channels.len());
    for texel in texels {
        for &channel in channels {
            samples.push(texel[channel]);
        }
    }
    let mut file = Vec::new();
    PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Adaptive)
        .write_image(bytemuck::cast_slice(&samples), width, height, layouts[channels.len() - 1])
        .expect("PNG holds any image that has pixels");
    file
}
