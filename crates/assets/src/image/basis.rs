//! KTX2 files of Basis Universal.

use std::sync::OnceLock;

use basisu::{DecodeFlags, TargetFormat, Transcoder};

use super::Image;
use crate::loading::{LoadError, Result, broken};

pub(super) const SIGNATURE: &[u8] = b"\xABKTX 20\xBB";

pub(super) fn decode(bytes: &[u8], check_size: impl Fn([u32; 2]) -> Result<()>) -> Result<Image> {
    if let Some(format @ 1..) = word(bytes, 12) {
        let cause =
            format!("it is a KTX2 file of the Vulkan format {format}, and not of Basis Universal");
        return Err(LoadError::unsupported(cause, "Convert it to PNG"));
    }
    let (size, images) = extent(bytes).ok_or("it is truncated in its header")?;
    // The layers and faces of a level are inflated together, though only the first is used.
    check_size([size[0], size[1].saturating_mul(images)])?;
    let block_count: u64 = size.iter().map(|side| u64::from(side.div_ceil(4))).product();
    if !index_fits(bytes, block_count.saturating_mul(16 * u64::from(images))).unwrap_or(false) {
        return Err("it is truncated, or its level index is damaged".into());
    }
    let failed =
        |error| broken!("it is not a Basis Universal texture that can be read ({error:?})");
    let transcoder = Transcoder::new(bytes).map_err(failed)?;
    let level = |level, format| match transcoder.transcode(level, format, DecodeFlags::NONE) {
        // The transcoder reports any data that it cannot decode as a feature that it lacks.
        Err(basisu::Error::UnsupportedFeature(_)) => {
            Err(broken!("its level {level} has invalid blocks"))
        }
        outcome => outcome.map_err(failed),
    };
    let levels = size[0].max(size[1]).ilog2() + 1;
    let has_green_in_alpha = has_green_in_alpha(bytes).unwrap_or(false);
    // A GPU can generate missing mip levels from pixels, but not from compressed blocks.
    if transcoder.level_count() < levels || has_green_in_alpha {
        let mut pixels = level(0, TargetFormat::Rgba32)?;
        if has_green_in_alpha {
            for pixel in pixels.as_chunks_mut().0 {
                let [red, _, _, green] = *pixel;
                *pixel = [red, green, 0, 255];
            }
        }
        return Image::from_rgba(size, pixels).ok_or("its first level has the wrong size".into());
    }
    let blocks = |index: u32| {
        let [across, down] = size.map(|side| (side >> index).max(1).div_ceil(4) as usize);
        Some(level(index, TargetFormat::Bc7Rgba)?)
            .filter(|blocks| blocks.len() == 16 * across * down)
            .ok_or_else(|| broken!("its level {index} has the wrong size"))
    };
    let bc7_levels = (0..levels).map(blocks).collect::<Result<_>>()?;
    Ok(Image { size, bc7_levels, deep_texels: None, pixels: OnceLock::new(), original: None })
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The size of the first level, and the number of its layers times that of its faces.
fn extent(bytes: &[u8]) -> Option<([u32; 2], u32)> {
    let images = word(bytes, 32)?.max(1).saturating_mul(word(bytes, 36)?.max(1));
    Some(([word(bytes, 20)?, word(bytes, 24)?], images))
}

/// Whether the codebooks and levels lie in the file, and no level inflates past `max_inflated` bytes.
/// The transcoder trusts these numbers when it indexes and allocates.
fn index_fits(bytes: &[u8], max_inflated: u64) -> Option<bool> {
    let long = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let is_inside = |at: usize| Some(long(at)?.checked_add(long(at + 8)?)? <= bytes.len() as u64);
    for level in 0..word(bytes, 40)? as usize {
        let entry = 80 + 24 * level;
        if !is_inside(entry)? || long(entry + 16)? > max_inflated {
            return Some(false);
        }
    }
    is_inside(64)
}

/// A texture of two channels keeps them as grey and alpha. The numbers are those of the Khronos Data
/// Format Specification.
fn has_green_in_alpha(bytes: &[u8]) -> Option<bool> {
    const ETC1S: u8 = 163;
    const ETC1S_GGG: u8 = 4;
    const UASTC: u8 = 166;
    const UASTC_RRRG: u8 = 5;
    let descriptor = bytes.get(word(bytes, 48)? as usize..)?.get(..word(bytes, 52)? as usize)?;
    let channel = |sample: usize| descriptor.get(31 + 16 * sample).map(|kind| kind & 0xF);
    Some(match *descriptor.get(12)? {
        ETC1S => channel(1)? == ETC1S_GGG,
        UASTC => channel(0)? == UASTC_RRRG,
        _ => false,
    })
}
