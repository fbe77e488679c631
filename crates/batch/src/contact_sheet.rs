//! Many pictures, small and side by side.

use std::path::PathBuf;

use pyrolith_assets::Image;

use crate::Result;

const CELL: u32 = 128;
const MOST_CELLS: usize = 32 * 32;

/// The pictures in rows, or an even sample of them if they are over a thousand.
pub fn contact_sheet(pictures: &[PathBuf]) -> Result<Image> {
    let step = pictures.len().div_ceil(MOST_CELLS).max(1);
    let cells = pictures.iter().step_by(step).map(|path| Ok(Image::load(path)?.fitted_to(CELL)));
    let cells = cells.collect::<Result<Vec<_>>>()?;
    let [width, height] = cells.first().map_or([CELL; 2], Image::size);
    let columns = (cells.len() as f32).sqrt().ceil().max(1.0) as u32;
    let rows = (cells.len() as u32).div_ceil(columns);
    Ok(Image::from_fn([columns * width, rows * height], |x, y| {
        let cell = cells.get((y / height * columns + x / width) as usize);
        cell.filter(|cell| cell.size() == [width, height])
            .map_or([0; 4], |cell| cell.pixel(x % width, y % height))
    }))
}
