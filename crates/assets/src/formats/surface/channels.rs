//! Tells what images hold by their pixels, and converts them to glTF's channels.

use glam::{Vec2, Vec3};

use crate::Image;
use crate::internal::ImageExt;

/// The height of white above black in a bump map, as a share of the image's width. Bump maps have
/// no unit.
const HEIGHT_SCALE: f32 = 0.01;

/// An image read as one value for each pixel.
#[derive(Clone, Copy)]
pub(crate) struct Channel<'a> {
    pub image: &'a Image,
    /// The channel as `-imfchan` names it: `r`, `g`, `b` or `m`. Anything else means luminance.
    pub letter: Option<u8>,
}

impl Channel<'_> {
    pub fn at(&self, x: u32, y: u32) -> u8 {
        if self.image.deep_texels().is_some() {
            return (self.precisely_at(x, y) + 0.5) as u8;
        }
        let [r, g, b, a] = self.image.pixel(x, y);
        match self.letter {
            Some(b'r') => r,
            Some(b'g') => g,
            Some(b'b') => b,
            Some(b'm') => a,
            _ => ((54 * u32::from(r) + 183 * u32::from(g) + 19 * u32::from(b)) >> 8) as u8,
        }
    }

    /// The value from 0 to 255, with the fraction that an image of more than 8 bits has.
    fn precisely_at(&self, x: u32, y: u32) -> f32 {
        let Some(texels) = self.image.deep_texels() else { return self.at(x, y).into() };
        let texel = 255.0 * texels.at(x, y);
        match self.letter.and_then(|letter| b"rgbm".iter().position(|&known| known == letter)) {
            Some(channel) => texel[channel],
            None => texel.truncate().dot(Vec3::new(54.0, 183.0, 19.0)) / 256.0,
        }
    }

    /// The value under a pixel of an image of another size.
    pub fn under(&self, pixel: [u32; 2], size: [u32; 2]) -> u8 {
        let source_size = self.image.size();
        let [x, y] = [0, 1]
            .map(|i| (u64::from(pixel[i]) * u64::from(source_size[i]) / u64::from(size[i])) as u32);
        self.at(x, y)
    }

    pub fn as_alpha(&self) -> Image {
        Image::from_fn(self.image.size(), |x, y| [255, 255, 255, self.at(x, y)])
    }

    /// The normal map of this height map, which wraps at its edges.
    pub fn as_normals(&self) -> Image {
        let size @ [width, height] = self.image.size();
        let per_step = Vec2::new(width as f32, height as f32) * HEIGHT_SCALE / (2.0 * 255.0);
        let rows = (0..height).map(|y| Vec::from_iter((0..width).map(|x| self.precisely_at(x, y))));
        let rows: Vec<_> = rows.collect();
        let neighbours = |place: u32, side: u32| {
            let after = if place + 1 < side { place + 1 } else { 0 };
            [place.checked_sub(1).unwrap_or(side - 1), place, after].map(|index| index as usize)
        };
        let normal = |x: u32, y: u32| {
            let [left, x, right] = neighbours(x, width);
            let [up, y, down] = neighbours(y, height);
            // Green points up the image.
            let fall = Vec2::new(rows[y][left] - rows[y][right], rows[down][x] - rows[up][x]);
            (fall * per_step).extend(1.0).normalize_or(Vec3::Z).extend(1.0).to_array()
        };
        if self.image.deep_texels().is_some() {
            return Image::from_fn_16(size, |x, y| {
                normal(x, y).map(|n| (n * 32767.5 + 32768.0) as u16)
            });
        }
        Image::from_fn(size, |x, y| normal(x, y).map(|n| (n * 127.5 + 128.0) as u8))
    }
}

/// Whether an image has both transparent and opaque pixels. Writers with no alpha fill it with 0 or
/// 255.
pub(crate) fn has_holes(image: &Image) -> bool {
    let alphas = || image.pixels().iter().map(|pixel| pixel[3]);
    alphas().any(|alpha| alpha < 128) && alphas().any(|alpha| alpha >= 128)
}

/// Whether most pixels are unit vectors that point out of the surface.
pub(crate) fn holds_normals(image: &Image) -> bool {
    const SAMPLES: usize = 4096;
    let [width, height] = image.size().map(|side| side as usize);
    let samples = (0..width * height).step_by((width * height / SAMPLES) | 1);
    let count = samples.len();
    let is_normal = |&index: &usize| {
        let [x, y] = [index % width, index / width].map(|place| place as u32);
        let [r, g, b] = b"rgb".map(|letter| Channel { image, letter: Some(letter) }.at(x, y));
        let vector = Vec3::from([r, g, b].map(f32::from)) / 127.5 - 1.0;
        let is_grey = r.abs_diff(g) < 8 && g.abs_diff(b) < 8;
        !is_grey && vector.z > 0.3 && (0.7..1.3).contains(&vector.length())
    };
    2 * samples.filter(is_normal).count() > count
}
