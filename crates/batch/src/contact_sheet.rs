//! The contact sheet: a grid of thumbnails.

use std::path::PathBuf;

use pyrolith_assets::Image;

use crate::Result;

const CELL: u32 = 128;
const MAX_CELLS: usize = 32 * 32;
const FRAME_WIDTH: u32 = 4;
const FRAME_COLOR: [u8; 4] = [255, 0, 0, 255];

/// Lays out the pictures in rows, or an even sample of them if there are over 1,024. Each path comes
/// with whether its input is flagged, which gives the thumbnail a red frame.
pub fn contact_sheet(pictures: &[(PathBuf, bool)]) -> Result<Image> {
    let step = pictures.len().div_ceil(MAX_CELLS).max(1);
    let cell = |(path, is_flagged): &(PathBuf, bool)| {
        let cell = Image::load(path)?.fitted_to(CELL);
        Ok(if *is_flagged { framed(&cell) } else { cell })
    };
    let cells = pictures.iter().step_by(step).map(cell).collect::<Result<Vec<_>>>()?;
    let [width, height] = cells.first().map_or([CELL; 2], Image::size);
    let columns = (cells.len() as f32).sqrt().ceil().max(1.0) as u32;
    let rows = (cells.len() as u32).div_ceil(columns);
    Ok(Image::from_fn([columns * width, rows * height], |x, y| {
        match cells.get((y / height * columns + x / width) as usize) {
            Some(cell) if cell.size() == [width, height] => cell.pixel(x % width, y % height),
            _ => [0; 4],
        }
    }))
}

fn framed(cell: &Image) -> Image {
    let size @ [width, height] = cell.size();
    let thickness = FRAME_WIDTH.min(width.min(height).div_ceil(16));
    Image::from_fn(size, |x, y| {
        let to_edge = x.min(y).min(width - 1 - x).min(height - 1 - y);
        if to_edge < thickness { FRAME_COLOR } else { cell.pixel(x, y) }
    })
}
