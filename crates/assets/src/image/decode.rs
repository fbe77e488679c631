//! Decodes an image file, after checking the size that it declares.

use std::io::Cursor;
use std::path::Path;
use std::sync::OnceLock;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{Image, dds};
use crate::Limit;
use crate::loading::{Loading, Result, broken};

const KTX2: &[u8] = b"\xABKTX 20\xBB";

impl Image {
    /// The content decides the format. TGA has no signature, so it goes by the `path`.
    pub(crate) fn decode(bytes: &[u8], path: Option<&Path>, loading: &Loading) -> Result<Self> {
        let admit = |[width, height]: [u32; 2]| {
            let pixels = u64::from(width) * u64::from(height);
            let cause = || format!("it declares {width}x{height} pixels");
            loading.check(Limit::ImagePixels, pixels, cause)?;
            if pixels == 0 {
                Err("it has no pixels".into())
            } else {
                loading.reserve_decompressed(pixels as usize, 4, "pixels")
            }
        };
        if bytes.starts_with(KTX2) {
            return basis(bytes, admit);
        }
        if bytes.starts_with(b"DDS ") {
            return dds::decode(bytes, admit).map(Self::new);
        }
        let mut reader = ImageReader::new(Cursor::new(bytes));
        if let Some(format) = path.and_then(|path| ImageFormat::from_path(path).ok()) {
            reader.set_format(format);
        }
        let reader = reader.with_guessed_format().map_err(|error| error.to_string())?;
        let format = reader.format();
        if format == Some(ImageFormat::Tiff) && !cfg!(feature = "tiff") {
            return Err("it is a TIFF (turn on Pyrolith's feature `tiff`)".into());
        }
        let mut decoder = reader.into_decoder().map_err(explain)?;
        admit(decoder.dimensions().into())?;
        check_whole(bytes, format, decoder.dimensions().into())?;
        // The default limit bounds metadata and tables. An admitted image gets its own room too.
        let mut limits = Limits::default();
        let room = decoder.total_bytes().saturating_mul(4);
        limits.max_alloc = limits.max_alloc.map(|bytes| bytes.saturating_add(room));
        decoder.set_limits(limits).map_err(|error| error.to_string())?;
        let image = DynamicImage::from_decoder(decoder).map_err(explain)?;
        Ok(Self::new(image.into_rgba8()))
    }
}

fn explain(error: ImageError) -> String {
    match error {
        ImageError::Unsupported(error) => format!("{error} (convert it to PNG)"),
        error => error.to_string(),
    }
}

/// These decoders make up whatever is missing, however much that is.
fn check_whole(bytes: &[u8], format: Option<ImageFormat>, [width, height]: [u32; 2]) -> Result<()> {
    let count = |marker: &[u8]| memchr::memmem::find_iter(bytes, marker).count();
    let last = |marker: &[u8]| memchr::memmem::rfind(bytes, marker);
    // A thumbnail has a start and an end of its own, and may be cut. Anything may follow the end.
    let lacks_end =
        || count(b"\xFF\xD9") < count(b"\xFF\xD8\xFF") && last(b"\xFF\xD9") < last(b"\xFF\xDA");
    let most_pixels_in_a_byte = match format {
        Some(ImageFormat::Jpeg) if lacks_end() => {
            return Err("it is truncated: it has no end marker".into());
        }
        // Each block of 8x8 pixels takes at least a bit.
        Some(ImageFormat::Jpeg) => 512,
        // A run of 255 pixels takes two bytes.
        Some(ImageFormat::Bmp) => 128,
        _ => return Ok(()),
    };
    if u64::from(width) * u64::from(height) > most_pixels_in_a_byte * bytes.len() as u64 {
        return Err(broken!("it is truncated: it has no room for {width}x{height} pixels"));
    }
    Ok(())
}

fn basis(bytes: &[u8], admit: impl Fn([u32; 2]) -> Result<()>) -> Result<Image> {
    let failed =
        |error| broken!("it is not a Basis Universal texture that can be read ({error:?})");
    let transcoder = Transcoder::new(bytes).map_err(failed)?;
    let size: [u32; 2] = transcoder.base_dimensions().into();
    admit(size)?;
    let level =
        |level, format| transcoder.transcode(level, format, DecodeFlags::NONE).map_err(failed);
    let levels = size[0].max(size[1]).ilog2() + 1;
    // A GPU cannot filter missing levels out of blocks, but it can out of pixels.
    if transcoder.level_count() < levels {
        let image = Image::from_rgba(size, level(0, TargetFormat::Rgba32)?);
        return image.ok_or("its first level has the wrong size".into());
    }
    let blocks = |index: u32| {
        let [across, down] = size.map(|side| (side >> index).max(1).div_ceil(4) as usize);
        Some(level(index, TargetFormat::Bc7Rgba)?)
            .filter(|blocks| blocks.len() == 16 * across * down)
            .ok_or_else(|| broken!("its level {index} has the wrong size"))
    };
    let bc7_levels = (0..levels).map(blocks).collect::<Result<_>>()?;
    Ok(Image { size, bc7_levels, pixels: OnceLock::new() })
}
