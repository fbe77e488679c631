//! Images of linear floating-point pixels: environments on the way in, EXR pictures on the way out.

use std::io::Cursor;
use std::path::Path;

use glam::Vec4;
use image::{ImageFormat, Rgba32FImage};
use rayon::prelude::*;

use super::decode::decode_floats;
use crate::loading::{LoadContext, LoadError};
use crate::{LoadOptions, Result, files};

/// Rows of linear RGBA pixels from the top down.
#[derive(Clone, PartialEq)]
pub struct HdrImage(pub(super) Rgba32FImage);

impl HdrImage {
    /// An image from its values. `None` if it would be empty, or they are not four for each pixel.
    pub fn from_rgba([width, height]: [u32; 2], values: Vec<f32>) -> Option<Self> {
        let fits = !values.is_empty() && values.len() as u128 == 4 * width as u128 * height as u128;
        if fits { Rgba32FImage::from_raw(width, height, values).map(Self) } else { None }
    }

    /// An image of at least one pixel, each given by `pixel(x, y)`.
    pub fn from_fn([width, height]: [u32; 2], mut pixel: impl FnMut(u32, u32) -> [f32; 4]) -> Self {
        Self(Rgba32FImage::from_fn(width.max(1), height.max(1), |x, y| pixel(x, y).into()))
    }

    /// Reads a Radiance `.hdr` or an OpenEXR file, in the primaries of Rec. 709. NaN becomes 0, and infinity 65504.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), &LoadOptions::default())
    }

    pub(crate) fn load_with(path: &Path, options: &LoadOptions) -> Result<Self> {
        let loading = LoadContext::new(path, options)?;
        let other = || {
            let cause = "it is neither a Radiance HDR nor an OpenEXR image";
            LoadError::unsupported(cause, "Convert it to .hdr or .exr")
        };
        let decoded = decode_floats(&loading.read_main_file()?, &loading);
        decoded
            .and_then(|image| image.ok_or_else(other))
            .map(Self)
            .map_err(|error| error.in_file(path))
    }

    /// Writes an `.exr` of 32-bit floats, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::OpenExr) => files::write_atomically(path, &self.to_exr(path)?),
            _ => Err(super::unwritable_format(path, "End its name in .exr")),
        }
    }

    /// The bytes of an OpenEXR file of 32-bit floats. An error names `path`.
    pub fn to_exr(&self, path: &Path) -> Result<Vec<u8>> {
        if !cfg!(feature = "exr") {
            return Err(without_exr().in_file(path));
        }
        let mut file = Cursor::new(Vec::new());
        let written = self.0.write_to(&mut file, ImageFormat::OpenExr);
        written.expect("OpenEXR holds any image that has pixels");
        Ok(file.into_inner())
    }

    /// The image's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.dimensions().into()
    }

    /// The image's pixels, row by row.
    pub fn pixels(&self) -> &[[f32; 4]] {
        self.0.as_chunks().0
    }

    /// The pixel in column `x` and row `y`.
    ///
    /// # Panics
    /// If that is outside the image.
    pub fn pixel(&self, x: u32, y: u32) -> [f32; 4] {
        self.0.get_pixel(x, y).0
    }

    /// A copy with the same shape and the same mean, in which no side is longer than `limit`.
    #[must_use]
    pub fn shrunk_to(&self, limit: u32) -> Self {
        let old = self.size();
        let longest = self.0.width().max(self.0.height());
        if longest <= limit {
            return self.clone();
        }
        let new =
            old.map(|side| (u64::from(side) * u64::from(limit) / u64::from(longest)).max(1) as u32);
        // The filters of the `image` crate clamp floats to 1, or round them as if they were bytes.
        let mut shrunk = Rgba32FImage::new(new[0], new[1]);
        shrunk.par_chunks_mut(4 * new[0] as usize).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let row_mean = |old_y| -> Vec4 {
                    let columns = overlaps(x, old[0], new[0]);
                    columns.map(|(old_x, share)| share * Vec4::from(self.pixel(old_x, old_y))).sum()
                };
                let rows = overlaps(y, old[1], new[1]);
                *pixel = rows.map(|(old_y, share)| share * row_mean(old_y)).sum::<Vec4>().into();
            }
        });
        Self(shrunk)
    }
}

impl std::fmt::Debug for HdrImage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "HdrImage({}x{})", self.0.width(), self.0.height())
    }
}

pub(super) fn without_exr() -> LoadError {
    LoadError::unsupported(
        "this program was built without OpenEXR",
        "Turn on Pyrolith's feature `exr`",
    )
}

/// For a side that shrinks from `old` pixels to `new`: the old pixels under a new one, with their
/// box-filter weights.
fn overlaps(pixel: usize, old: u32, new: u32) -> impl Iterator<Item = (u32, f32)> {
    let old = u64::from(old);
    let new = u64::from(new);
    let start = pixel as u64 * old;
    let end = (pixel as u64 + 1) * old;
    (start / new..end.div_ceil(new)).map(move |under| {
        let length = end.min((under + 1) * new) - start.max(under * new);
        (under as u32, length as f32 / old as f32)
    })
}
