//! Decodes an image file, after checking the size that it declares.

use std::io::Cursor;
use std::path::Path;

use image::error::UnsupportedErrorKind;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgba32FImage,
};

use super::{DeepTexels, Fingerprint, HALF_MAX, Image, basis, dds, jpeg, radiance};
use crate::Limit;
use crate::loading::{LoadContext, LoadError, Result, broken};

/// Refuses an image of `size` that would take too much memory.
fn check_size([width, height]: [u32; 2], texel_bytes: usize, loading: &LoadContext) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    loading.check(Limit::ImagePixels, pixels, || format!("it declares {width}x{height} pixels"))?;
    if pixels == 0 {
        return Err("it has no pixels".into());
    }
    loading.reserve_decompressed(pixels as usize, texel_bytes, "pixels")
}

/// Linear values in Rec. 709, or `None` if the file is neither Radiance's nor OpenEXR.
pub(super) fn decode_floats(bytes: &[u8], loading: &LoadContext) -> Result<Option<Rgba32FImage>> {
    let check_size = |size| check_size(size, size_of::<[f32; 4]>(), loading);
    Ok(Some(finite(match bytes {
        _ if bytes.starts_with(radiance::SIGNATURE) => radiance::decode(bytes, check_size)?,
        #[cfg(feature = "exr")]
        [0x76, 0x2f, 0x31, 0x01, ..] => super::openexr::decode(bytes, check_size, loading)?,
        #[cfg(not(feature = "exr"))]
        [0x76, 0x2f, 0x31, 0x01, ..] => return Err(super::hdr::without_exr()),
        _ => return Ok(None),
    })))
}

/// Replaces NaN with 0, and an infinity with the largest half float, which it most often
/// overflowed.
fn finite(mut image: Rgba32FImage) -> Rgba32FImage {
    for value in image.iter_mut().filter(|value| !value.is_finite()) {
        *value = if value.is_nan() { 0.0 } else { HALF_MAX.copysign(*value) };
    }
    image
}

impl Image {
    /// The content decides the format. TGA has no signature, so it goes by the `path`.
    pub(crate) fn decode(bytes: &[u8], path: Option<&Path>, loading: &LoadContext) -> Result<Self> {
        if bytes.starts_with(basis::SIGNATURE) {
            return basis::decode(bytes, |size| check_size(size, 4, loading));
        }
        if bytes.starts_with(b"DDS ") {
            return dds::decode(bytes, |size| check_size(size, 4, loading)).map(Self::new);
        }
        if let Some(mut image) = decode_floats(bytes, loading)? {
            // OpenEXR's alpha is premultiplied.
            for pixel in image.pixels_mut().filter(|pixel| (1e-4..1.0).contains(&pixel[3])) {
                let [r, g, b, alpha] = pixel.0;
                pixel.0 = [r / alpha, g / alpha, b / alpha, alpha];
            }
            return Ok(Self::deep(DeepTexels::Float(image)));
        }
        let mut reader = ImageReader::new(Cursor::new(bytes));
        if let Some(format) = path.and_then(|path| ImageFormat::from_path(path).ok()) {
            reader.set_format(format);
        }
        let reader = reader.with_guessed_format().map_err(|error| error.to_string())?;
        let format = reader.format();
        if format == Some(ImageFormat::Tiff) && !cfg!(feature = "tiff") {
            return Err(LoadError::unsupported(
                "it is a TIFF",
                "Turn on Pyrolith's feature `tiff`",
            ));
        }
        let mut decoder = reader.into_decoder().map_err(convert_error)?;
        let color = decoder.color_type();
        let channel_bytes = usize::from(color.bytes_per_pixel() / color.channel_count());
        check_size(decoder.dimensions().into(), 4 * channel_bytes, loading)?;
        check_complete(bytes, format, decoder.dimensions().into())?;
        // The default limit bounds metadata and tables. An admitted image gets its own room too.
        let mut limits = Limits::default();
        let room = decoder.total_bytes().saturating_mul(4);
        limits.max_alloc = limits.max_alloc.map(|bytes| bytes.saturating_add(room));
        decoder.set_limits(limits).map_err(|error| error.to_string())?;
        let image = DynamicImage::from_decoder(decoder).map_err(convert_error)?;
        let image = match channel_bytes {
            1 => Self::new(image.into_rgba8()),
            2 => Self::deep(DeepTexels::Unorm16(image.into_rgba16())),
            _ => Self::deep(DeepTexels::Float(finite(image.into_rgba32f()))),
        };
        Ok(Self { original: Fingerprint::of(bytes, loading.path), ..image })
    }
}

pub(super) fn convert_error(error: ImageError) -> LoadError {
    match error {
        ImageError::Unsupported(error) => {
            let cause = match error.kind() {
                UnsupportedErrorKind::Color(kind) => format!("it has the colour type {kind:?}"),
                UnsupportedErrorKind::GenericFeature(feature) => format!("it has {feature:?}"),
                _ => "it is in another image format".into(),
            };
            LoadError::unsupported(cause, "Convert it to PNG or OpenEXR")
        }
        error => error.to_string().into(),
    }
}

/// Refuses a truncated JPEG or BMP, whose decoders would make up any number of missing pixels.
fn check_complete(
    bytes: &[u8],
    format: Option<ImageFormat>,
    [width, height]: [u32; 2],
) -> Result<()> {
    let max_pixels_per_byte = match format {
        // Each block of 8x8 pixels takes at least a bit.
        Some(ImageFormat::Jpeg) => 512,
        // A run of 255 pixels takes two bytes.
        Some(ImageFormat::Bmp) => 128,
        _ => return Ok(()),
    };
    if u64::from(width) * u64::from(height) > max_pixels_per_byte * bytes.len() as u64 {
        return Err(broken!("it is truncated: it has no room for {width}x{height} pixels"));
    }
    if format == Some(ImageFormat::Jpeg) && jpeg::is_truncated(bytes) {
        return Err("it is truncated inside its image data".into());
    }
    Ok(())
}
