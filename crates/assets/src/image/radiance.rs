//! Radiance's `.hdr`. The `image` crate unpacks its rows, and applies nothing that its header says.

use std::io::Read;

use glam::{Mat3, Vec2, Vec3};
use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, Rgba32FImage, imageops};

use super::decode::convert_error;
use super::primaries::{self, CIE_XYZ};
use crate::loading::{Result, broken};
use crate::text::quoted;

pub(super) const SIGNATURE: &[u8] = b"#?";

pub(super) fn decode(
    bytes: &[u8],
    check_size: impl Fn([u32; 2]) -> Result<()>,
) -> Result<Rgba32FImage> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let header: Vec<_> = lines.by_ref().take_while(|line| !line.trim_ascii().is_empty()).collect();
    let resolution = lines.next().ok_or("it ends inside its header")?;
    let rows = &bytes[resolution.as_ptr_range().end.addr() - bytes.as_ptr().addr()..];
    let [(outer, row_count), (inner, row_length)] = axes(resolution)
        .ok_or_else(|| broken!("{} is not a resolution", quoted(resolution.trim_ascii())))?;
    check_size([row_length, row_count])?;

    let plain = format!("#?RADIANCE\n\n-Y {row_count} +X {row_length}\n");
    let decoder = HdrDecoder::new_nonstrict(plain.as_bytes().chain(rows)).map_err(convert_error)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(convert_error)?.into_rgba32f();
    if outer.ends_with('X') {
        image = Rgba32FImage::from_fn(row_count, row_length, |x, y| *image.get_pixel(y, x));
    }
    if [outer, inner].contains(&"+Y") {
        imageops::flip_vertical_in_place(&mut image);
    }
    if [outer, inner].contains(&"-X") {
        imageops::flip_horizontal_in_place(&mut image);
    }
    let to_light = light_from_stored(&header);
    if to_light != Mat3::IDENTITY {
        primaries::convert(&mut image, to_light);
    }
    Ok(image)
}

/// Parses the resolution line into the direction and length of the major axis, and then of the
/// minor one.
fn axes(line: &[u8]) -> Option<[(&str, u32); 2]> {
    let words: Vec<_> = str::from_utf8(line).ok()?.split_ascii_whitespace().collect();
    let &[outer, count, inner, length] = &words[..] else { return None };
    let is_axis = |word: &str, name| word.strip_prefix(['+', '-']) == Some(name);
    let are_axes =
        is_axis(outer, "Y") && is_axis(inner, "X") || is_axis(outer, "X") && is_axis(inner, "Y");
    are_axes.then_some([(outer, count.parse().ok()?), (inner, length.parse().ok()?)])
}

/// The matrix from stored values to Rec. 709 radiance. Each `EXPOSURE` and `COLORCORR` is a factor
/// that has been applied to the pixels.
fn light_from_stored(header: &[&[u8]]) -> Mat3 {
    let mut applied = Vec3::ONE;
    let mut chromaticities = None;
    for line in header.iter().map(|line| String::from_utf8_lossy(line)) {
        let Some((key, value)) = line.split_once('=') else { continue };
        let numbers: Vec<f32> =
            value.split_ascii_whitespace().map_while(|word| word.parse().ok()).collect();
        let are_factors = numbers.iter().all(|number| number.is_normal() && *number > 0.0);
        match (key, &numbers[..]) {
            ("EXPOSURE", &[factor]) if are_factors => applied *= factor,
            ("COLORCORR", &[r, g, b]) if are_factors => applied *= Vec3::new(r, g, b),
            ("FORMAT", _) if value.trim() == "32-bit_rle_xyze" => chromaticities = Some(CIE_XYZ),
            ("PRIMARIES", [_, _, _, _, _, _, _, _]) => {
                chromaticities
                    .get_or_insert([0, 2, 4, 6].map(|at| Vec2::from_slice(&numbers[at..])));
            }
            _ => {}
        }
    }
    let to_rec709 = chromaticities.and_then(primaries::rec709_from).unwrap_or(Mat3::IDENTITY);
    to_rec709 * Mat3::from_diagonal(applied.recip())
}
