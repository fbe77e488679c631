//! Merges [`Slot::Opacity`](crate::Slot::Opacity), which glTF lacks, into the base colour's alpha.

use std::f32::consts::SQRT_2;

use glam::{Affine2, UVec2, Vec4};

use super::Warnings;
use crate::{AssetId, Image, Sampling, Texture, srgb};

/// An image of colours is not enlarged beyond this side to hold the detail of its opacity.
const MAX_ENLARGED_SIDE: u32 = 8192;

pub(super) type Key = (Option<(AssetId, Sampling)>, AssetId, Sampling, [u32; 6]);

/// A base colour, or else white, with an opacity that is laid as the colour is.
pub(super) struct MaskedColor {
    color: Option<Texture>,
    opacity: Texture,
    opacity_from_color: Affine2,
}

impl MaskedColor {
    pub fn new(color: Option<&Texture>, opacity: &Texture, warnings: &mut Warnings) -> Self {
        let mut opacity_from_color = Affine2::IDENTITY;
        let placement = |texture: &Texture| (texture.uv_set, texture.transform());
        if let Some(color) = color.filter(|color| placement(color) != placement(opacity)) {
            warnings.add(
                "an opacity map lies differently from its base colour, and now repeats with that",
            );
            let relative = opacity.transform() * color.transform().inverse();
            if color.uv_set == opacity.uv_set && relative.is_finite() {
                opacity_from_color = relative;
            }
        }
        Self { color: color.cloned(), opacity: opacity.clone(), opacity_from_color }
    }

    pub fn key(&self) -> Key {
        let color = self.color.as_ref().map(|color| (color.image.id(), color.sampling));
        let transform = self.opacity_from_color.to_cols_array().map(f32::to_bits);
        (color, self.opacity.image.id(), self.opacity.sampling, transform)
    }

    /// The colour's size, doubled until it is nearest to the opacity's detail. Any other ratio would
    /// blur the colour.
    fn size(&self, color: UVec2, opacity: UVec2) -> UVec2 {
        let detail = self.opacity_from_color.matrix2.abs().transpose() * opacity.as_vec2();
        let side = |axis: usize| {
            let mut side = color[axis];
            while 2 * side <= MAX_ENLARGED_SIDE && side as f32 * SQRT_2 < detail[axis] {
                side *= 2;
            }
            side
        };
        UVec2::new(side(0), side(1))
    }

    pub fn image(&self) -> Image {
        let opacity = self.opacity.image.get();
        let Some(color_texture) = &self.color else {
            return Image::from_fn(opacity.size(), |x, y| [255, 255, 255, opacity.pixel(x, y)[3]]);
        };
        let color = color_texture.image.get();
        let size = self.size(color.size().into(), opacity.size().into());
        let linear: [f32; 256] = std::array::from_fn(|code| srgb::decode(code as f32 / 255.0));
        let decode = |[r, g, b, a]: [u8; 4]| {
            let [r, g, b] = [r, g, b].map(|code| linear[usize::from(code)]);
            Vec4::new(r, g, b, f32::from(a) / 255.0)
        };
        let is_enlarged = size != color.size().into();
        Image::from_fn(size.into(), |x, y| {
            let uv = (UVec2::new(x, y).as_vec2() + 0.5) / size.as_vec2();
            let mut codes = if is_enlarged {
                let texel = color.sample(color_texture.sampling, uv, decode);
                255.0 * texel.truncate().map(srgb::encode).extend(texel.w)
            } else {
                Vec4::from(color.pixel(x, y).map(f32::from))
            };
            let uv = self.opacity_from_color.transform_point2(uv);
            codes.w *= opacity.sample(self.opacity.sampling, uv, decode).w;
            (codes + 0.5).to_array().map(|code| code as u8)
        })
    }
}
