//! Images of 8-bit RGBA pixels: textures on the way in, pictures on the way out.

use std::io::{self, Cursor};
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageReader, Rgb, RgbImage, RgbaImage};

use crate::{Error, Result, files};

const JPEG_QUALITY: u8 = 92;

/// Rows of 8-bit RGBA pixels from the top down, with straight alpha.
#[derive(Clone, PartialEq, Eq)]
pub struct Image(RgbaImage);

impl Image {
    /// An image from its bytes. `None` if it would be empty, or they are not four for each pixel.
    pub fn from_rgba([width, height]: [u32; 2], bytes: Vec<u8>) -> Option<Self> {
        let fits = !bytes.is_empty() && bytes.len() as u128 == 4 * width as u128 * height as u128;
        RgbaImage::from_raw(width, height, bytes).filter(|_| fits).map(Self)
    }

    /// An image of at least one pixel, each given by `pixel(x, y)`.
    pub fn from_fn([width, height]: [u32; 2], mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        Self(RgbaImage::from_fn(width.max(1), height.max(1), |x, y| pixel(x, y).into()))
    }

    /// Reads a PNG or JPEG file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes =
            files::read(path).map_err(|source| Error::Read { path: path.into(), source })?;
        Self::decode(&bytes).map_err(|cause| Error::Broken { path: path.into(), cause })
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, String> {
        let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
        let image = reader.map_err(|e| e.to_string())?.decode().map_err(|e| e.to_string())?;
        let size = [image.width(), image.height()];
        Self::from_rgba(size, image.into_rgba8().into_raw()).ok_or("it has no pixels".into())
    }

    /// Writes a file, atomically: a JPEG over white if it is named `.jpg` or `.jpeg`, else a PNG.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let encoded = if extension == "jpg" || extension == "jpeg" {
            self.over_white()
                .write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
        } else {
            let (compression, filter) = (CompressionType::Fast, FilterType::Adaptive);
            self.0.write_with_encoder(PngEncoder::new_with_quality(&mut bytes, compression, filter))
        };
        encoded
            .map_err(|error| Error::Write { path: path.into(), source: io::Error::other(error) })?;
        files::write_atomically(path, &bytes)
    }

    /// Blends the sRGB codes, as a viewer does that shows the PNG on a white page.
    fn over_white(&self) -> RgbImage {
        RgbImage::from_fn(self.0.width(), self.0.height(), |x, y| {
            let [color @ .., alpha] = self.pixel(x, y).map(u32::from);
            Rgb(color.map(|code| ((code * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
        })
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.dimensions().into()
    }

    /// Its pixels, row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.0.as_chunks().0
    }

    /// The pixel in column `x` and row `y`.
    ///
    /// # Panics
    /// If that is outside the image.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.0.get_pixel(x, y).0
    }

    /// A copy in which no side is longer than `limit`.
    #[must_use]
    pub fn shrunk_to(&self, limit: u32) -> Self {
        let [width, height] = self.size().map(|side| side.min(limit).max(1));
        Self(image::imageops::thumbnail(&self.0, width, height))
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({}x{})", self.0.width(), self.0.height())
    }
}
