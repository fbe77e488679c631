//! Cuts a large image into overlapping tiles. Each is drawn with a margin, so that effects which
//! read neighbouring pixels leave no seam.

use std::ops::Range;

use super::Crop;
use crate::Settings;

pub(crate) fn tile_side(settings: &Settings) -> u32 {
    // Indirect light takes far more memory and time for each pixel.
    let longest = if settings.gi && !settings.traces_paths() { 2048 } else { 4096 };
    settings.tile_size.clamp(256, longest).next_power_of_two()
}

/// How far an effect may read from a pixel and still find the same in every tile.
pub(crate) fn tile_margin(settings: &Settings) -> u32 {
    tile_side(settings) / 16
}

pub(crate) struct Tile {
    /// The part of the image that is drawn, with its margins.
    pub crop: Crop,
    /// The columns and rows of the image that this tile supplies.
    kept: [Range<u32>; 2],
}

impl Tile {
    /// The corner and the size of what is kept, in the pixels that are drawn.
    pub fn kept_part(&self) -> [[u32; 2]; 2] {
        let corner = [0, 1].map(|axis| self.kept[axis].start - self.crop.origin[axis]);
        [corner, self.kept.each_ref().map(|span| span.len() as u32)]
    }

    /// Copies the kept part of `drawn` into `image`. Both are rows of pixels, of `stride` values each.
    pub fn paste<T: Copy>(&self, drawn: &[T], image: &mut [T], stride: usize) {
        let [columns, rows] = &self.kept;
        let Crop { origin: [left, top], size, image_size } = self.crop;
        let span = |x: u32, y: u32, width: u32| {
            let start = stride * (y as usize * width as usize + x as usize);
            start..start + stride * columns.len()
        };
        for y in rows.clone() {
            let source = span(columns.start - left, y - top, size[0]);
            image[span(columns.start, y, image_size[0])].copy_from_slice(&drawn[source]);
        }
    }
}

/// `side` is a multiple of `margin`. So are the corners and sizes of tiles, along each axis that is
/// cut, which makes the pyramids of neighbouring tiles line up.
pub(crate) fn tiles(image_size: [u32; 2], side: u32, margin: u32) -> Vec<Tile> {
    let [columns, rows] = image_size.map(|length| spans(length, side, margin));
    let tile = |(x, kept_x): &(Range<u32>, Range<u32>), (y, kept_y): &(Range<u32>, Range<u32>)| {
        let size = [x.end - x.start, y.end - y.start];
        let crop = Crop { origin: [x.start, y.start], size, image_size };
        Tile { crop, kept: [kept_x.clone(), kept_y.clone()] }
    };
    rows.iter().flat_map(|row| columns.iter().map(move |column| tile(column, row))).collect()
}

/// The drawn and the kept span of each tile, along one axis.
fn spans(length: u32, side: u32, margin: u32) -> Vec<(Range<u32>, Range<u32>)> {
    if length <= side {
        return vec![(0..length, 0..length)];
    }
    let step = side - 2 * margin;
    let span = |start: u32| {
        let end = length.min(start + step);
        let drawn_end = (end + margin).min(length).next_multiple_of(margin);
        (start.saturating_sub(margin)..drawn_end, start..end)
    };
    (0..length).step_by(step as usize).map(span).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pixel_comes_from_its_own_place_in_exactly_one_tile() {
        for size in [[64, 64], [65, 3], [200, 131]] {
            let mut image = vec![u32::MAX; 4 * (size[0] * size[1]) as usize];
            let mut area = 0;
            for tile in tiles(size, 64, 4) {
                let Crop { origin, size: [width, height], .. } = tile.crop;
                assert!(width <= 64 && height <= 64);
                let place = |i| [(origin[1] + i / width) * size[0] + origin[0] + i % width; 4];
                tile.paste(&(0..width * height).flat_map(place).collect::<Vec<_>>(), &mut image, 4);
                area += tile.kept[0].len() * tile.kept[1].len();
            }
            assert_eq!(4 * area, image.len());
            assert!(image.into_iter().eq((0..size[0] * size[1]).flat_map(|i| [i; 4])));
        }
    }
}
