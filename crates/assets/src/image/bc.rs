//! Decompresses BC blocks to pixels.

use glam::Vec2;
use image::RgbaImage;

#[derive(Clone, Copy)]
pub(super) enum Codec {
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc7,
}

impl Codec {
    pub fn block_bytes(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc4) { 8 } else { 16 }
    }

    fn decode(self, block: &[u8]) -> [[u8; 4]; 16] {
        let mut pixels = [[0; 4]; 16];
        let mut channels = [0; 32];
        match self {
            Self::Bc1 => bcdec_rs::bc1(block, pixels.as_flattened_mut(), 16),
            Self::Bc2 => bcdec_rs::bc2(block, pixels.as_flattened_mut(), 16),
            Self::Bc3 => bcdec_rs::bc3(block, pixels.as_flattened_mut(), 16),
            Self::Bc7 => bcdec_rs::bc7(block, pixels.as_flattened_mut(), 16),
            Self::Bc4 => {
                bcdec_rs::bc4(block, &mut channels, 4, false);
                pixels = std::array::from_fn(|i| [channels[i], channels[i], channels[i], 255]);
            }
            // Two channels hold a normal, whose third follows from its length.
            Self::Bc5 => {
                bcdec_rs::bc5(block, &mut channels, 8, false);
                pixels = std::array::from_fn(|i| {
                    let [x, y] = [channels[2 * i], channels[2 * i + 1]];
                    let flat = Vec2::new(x.into(), y.into()) / 127.5 - 1.0;
                    let z = (1.0 - flat.length_squared()).max(0.0).sqrt();
                    [x, y, (128.0 + 127.5 * z) as u8, 255]
                });
            }
        }
        pixels
    }
}

pub(super) fn decode([width, height]: [u32; 2], blocks: &[u8], codec: Codec) -> RgbaImage {
    let mut image = RgbaImage::new(width, height);
    let corners = (0..height).step_by(4).flat_map(|y| (0..width).step_by(4).map(move |x| (x, y)));
    for ((x, y), block) in corners.zip(blocks.chunks_exact(codec.block_bytes())) {
        for (index, pixel) in (0..).zip(codec.decode(block)) {
            if let Some(place) = image.get_pixel_mut_checked(x + index % 4, y + index / 4) {
                place.0 = pixel;
            }
        }
    }
    image
}
