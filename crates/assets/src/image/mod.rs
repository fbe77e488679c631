//! Images of RGBA pixels: textures on the way in, pictures on the way out.

mod basis;
mod bc;
mod compact;
mod dds;
mod decode;
mod deep;
mod hdr;
mod jpeg;
#[cfg(feature = "exr")]
mod openexr;
mod original;
mod primaries;
mod radiance;
mod sampling;

use std::io;
use std::path::Path;
use std::sync::OnceLock;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageFormat, Rgb, RgbImage, RgbaImage};

use self::deep::Rgba16Image;
pub use self::deep::{DeepTexels, ImageExt};
pub use self::hdr::HdrImage;
use self::original::Fingerprint;
pub(crate) use self::original::original_files;
use crate::loading::LoadContext;
use crate::{Error, LoadOptions, Result, files};

const JPEG_QUALITY: u8 = 92;
const HALF_MAX: f32 = 65504.0;

/// Rows of 8-bit RGBA pixels from the top down, with straight alpha.
///
/// An image that was read from 16 bits or from floats keeps those too, for its use as a texture.
#[derive(Clone)]
pub struct Image {
    size: [u32; 2],
    bc7_levels: Vec<Vec<u8>>,
    deep_texels: Option<DeepTexels>,
    /// The 8-bit pixels. For a compressed or deep image they are made on first use.
    pixels: OnceLock<RgbaImage>,
    original: Option<Box<Fingerprint>>,
}

impl Image {
    fn new(pixels: RgbaImage) -> Self {
        let size = pixels.dimensions().into();
        Self {
            size,
            bc7_levels: Vec::new(),
            deep_texels: None,
            pixels: pixels.into(),
            original: None,
        }
    }

    fn deep(texels: DeepTexels) -> Self {
        let size = match &texels {
            DeepTexels::Unorm16(image) => image.dimensions().into(),
            DeepTexels::Float(image) => image.dimensions().into(),
        };
        Self {
            size,
            bc7_levels: Vec::new(),
            deep_texels: Some(texels),
            pixels: OnceLock::new(),
            original: None,
        }
    }

    /// As [`from_fn`](Self::from_fn), with 16 bits in each channel.
    pub(crate) fn from_fn_16(
        [width, height]: [u32; 2],
        pixel: impl Fn(u32, u32) -> [u16; 4],
    ) -> Self {
        Self::deep(DeepTexels::Unorm16(Rgba16Image::from_fn(width, height, |x, y| {
            pixel(x, y).into()
        })))
    }

    /// An image from its bytes. `None` if it would be empty, or they are not four for each pixel.
    pub fn from_rgba([width, height]: [u32; 2], bytes: Vec<u8>) -> Option<Self> {
        let fits = !bytes.is_empty() && bytes.len() as u128 == 4 * width as u128 * height as u128;
        if fits { RgbaImage::from_raw(width, height, bytes).map(Self::new) } else { None }
    }

    /// An image of at least one pixel, each given by `pixel(x, y)`.
    pub fn from_fn([width, height]: [u32; 2], mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        Self::new(RgbaImage::from_fn(width.max(1), height.max(1), |x, y| pixel(x, y).into()))
    }

    /// Reads a PNG, JPEG, WebP, TGA, BMP, TIFF, DDS, Basis Universal KTX2, OpenEXR or Radiance file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), &LoadOptions::default())
    }

    pub(crate) fn load_with(path: &Path, options: &LoadOptions) -> Result<Self> {
        let loading = LoadContext::new(path, options)?;
        Self::decode(&loading.read_main_file()?, Some(path), &loading)
            .map_err(|error| error.in_file(path))
    }

    /// The image's mip levels as BC7 blocks, largest first. Only a KTX2 file with every level has
    /// them.
    pub fn bc7_levels(&self) -> &[Vec<u8>] {
        &self.bc7_levels
    }

    pub(crate) fn texel_bytes(&self) -> usize {
        match self.deep_texels {
            None => 4,
            Some(DeepTexels::Unorm16(_)) => 8,
            Some(DeepTexels::Float(_)) => 16,
        }
    }

    fn rgba(&self) -> &RgbaImage {
        self.pixels.get_or_init(|| match &self.deep_texels {
            Some(texels) => texels.to_bytes(self.size),
            None => bc::decode(self.size, &self.bc7_levels[0], bc::Codec::Bc7),
        })
    }

    /// Writes a `.png`, or a `.jpg` or `.jpeg` over white, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::Png) => files::write_atomically(path, &self.to_png()),
            Ok(ImageFormat::Jpeg) => self.save_jpeg(path),
            _ => Err(unwritable_format(path, "End its name in .png or .jpg")),
        }
    }

    fn save_jpeg(&self, path: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        (self
            .over_white()
            .write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)))
        .map_err(|error| Error::Write { path: path.into(), cause: io::Error::other(error) })?;
        files::write_atomically(path, &bytes)
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let encoder =
            PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive);
        let written = match &self.deep_texels {
            Some(DeepTexels::Unorm16(image)) => image.write_with_encoder(encoder),
            _ => self.rgba().write_with_encoder(encoder),
        };
        written.expect("PNG holds any image that has pixels");
        bytes
    }

    /// Blends the sRGB codes, as a viewer does that shows the PNG on a white page.
    fn over_white(&self) -> RgbImage {
        RgbImage::from_fn(self.size[0], self.size[1], |x, y| {
            let [color @ .., alpha] = self.pixel(x, y).map(u32::from);
            Rgb(color.map(|code| ((code * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
        })
    }

    /// The image's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The image's pixels, row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.rgba().as_chunks().0
    }

    /// The pixel in column `x` and row `y`.
    ///
    /// # Panics
    /// If that is outside the image.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.rgba().get_pixel(x, y).0
    }

    /// A copy with the same aspect ratio in which no side is longer than `limit`.
    #[must_use]
    pub fn fitted_to(&self, limit: u32) -> Self {
        let scale = (limit as f32 / self.size[0].max(self.size[1]) as f32).min(1.0);
        let [width, height] = self.size().map(|side| ((side as f32 * scale).round() as u32).max(1));
        Self::new(image::imageops::thumbnail(self.rgba(), width, height))
    }

    /// A copy for use as a texture, in which each side is reduced to at most `limit`.
    #[must_use]
    pub fn shrunk_to(&self, limit: u32) -> Self {
        let [width, height] = self.size().map(|side| side.min(limit).max(1));
        match &self.deep_texels {
            Some(DeepTexels::Unorm16(image)) => {
                Self::deep(DeepTexels::Unorm16(image::imageops::thumbnail(image, width, height)))
            }
            Some(DeepTexels::Float(image)) => {
                Self::deep(DeepTexels::Float(HdrImage(image.clone()).shrunk_to(limit).0))
            }
            None => Self::new(image::imageops::thumbnail(self.rgba(), width, height)),
        }
    }
}

fn unwritable_format(path: &Path, remedy: &'static str) -> Error {
    let cause = "this image cannot be written in that format".into();
    Error::Unsupported { path: path.into(), cause, remedy }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        self.deep_texels == other.deep_texels && self.rgba() == other.rgba()
    }
}

impl Eq for Image {}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({}x{})", self.size[0], self.size[1])
    }
}
