//! Many pictures, small and side by side.

use std::path::PathBuf;

use pyrolith_assets::Image;

use crate::Result;

const CELL: u32 = 128;
const MAX_CELLS: usize = 32 * 32;
const FRAME_WIDTH: u32 = 4;
const FRAME_COLOR: [u8; 4] = [255, 0, 0, 255];

/// The pictures in rows, or an even sample of them if they are over a thousand. Each comes with
/// whether it is flagged, which gives it a red frame.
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
        let cell = cells.get((y / height * columns + x / width) as usize);
        cell.filter(|cell| cell.size() == [width, height])
            .map_or([0; 4], |cell| cell.pixel(x % width, y % height))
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
