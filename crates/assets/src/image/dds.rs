//! The first level of a DirectDraw Surface. The `image` crate reads only three of its codecs.

use image::RgbaImage;

use super::bc::{self, Codec};
use crate::loading::{LoadError, Result, broken};

/// `DDPF_ALPHAPIXELS` or `DDPF_ALPHA`: the pixels have alpha, with colours or alone.
const HAS_ALPHA: u32 = 1 | 2;
const HAS_FOUR_CC: u32 = 4;
const IS_LUMINANCE: u32 = 0x20000;

enum Layout {
    Blocks(Codec),
    /// The bytes of a pixel, and the bits of red, green, blue and alpha in them.
    Packed(usize, [u32; 4]),
}

pub(super) fn decode(
    bytes: &[u8],
    check_size: impl Fn([u32; 2]) -> Result<()>,
) -> Result<RgbaImage> {
    let (layout, start) = layout(bytes)?;
    let size = [word(bytes, 16)?, word(bytes, 12)?];
    check_size(size)?;
    let [width, height] = size.map(|side| side as usize);
    let needed = match layout {
        Layout::Blocks(codec) => width.div_ceil(4) * height.div_ceil(4) * codec.block_bytes(),
        Layout::Packed(pixel_bytes, _) => width * height * pixel_bytes,
    };
    let data = bytes[start..].get(..needed).ok_or("it is truncated")?;
    Ok(match layout {
        Layout::Blocks(codec) => bc::decode(size, data, codec),
        Layout::Packed(pixel_bytes, masks) => RgbaImage::from_fn(size[0], size[1], |x, y| {
            let pixel = &data[(y as usize * width + x as usize) * pixel_bytes..][..pixel_bytes];
            let bits = pixel.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
            let share = |mask: u32| (u64::from(bits & mask) * 255).checked_div(mask.into());
            let [r, g, b, a] = masks.map(|mask| share(mask).map(|value| value as u8));
            [r.unwrap_or(0), g.unwrap_or(0), b.unwrap_or(0), a.unwrap_or(255)].into()
        }),
    })
}

fn word(bytes: &[u8], at: usize) -> Result<u32> {
    let word = bytes.get(at..).and_then(<[u8]>::first_chunk);
    Ok(u32::from_le_bytes(*word.ok_or("it ends inside its header")?))
}

/// The layout of the pixels, and the offset at which they start.
fn layout(bytes: &[u8]) -> Result<(Layout, usize)> {
    const HEADER: usize = 128;
    const EXTENDED_HEADER: usize = 148;
    word(bytes, HEADER - 4)?;
    let flags = word(bytes, 80)?;
    if flags & HAS_FOUR_CC == 0 {
        let [bits, r, g, b, a] = [88, 92, 96, 100, 104].map(|at| word(bytes, at).unwrap_or(0));
        if ![8, 16, 24, 32].contains(&bits) {
            return Err(broken!("it has {bits} bits in each pixel"));
        }
        let a = if flags & HAS_ALPHA == 0 { 0 } else { a };
        let masks = if flags & IS_LUMINANCE == 0 { [r, g, b, a] } else { [r, r, r, a] };
        return Ok((Layout::Packed(bits as usize / 8, masks), HEADER));
    }
    let codec = match &bytes[84..88] {
        b"DXT1" => Codec::Bc1,
        b"DXT2" | b"DXT3" => Codec::Bc2,
        b"DXT4" | b"DXT5" => Codec::Bc3,
        b"ATI1" | b"BC4U" => Codec::Bc4,
        b"ATI2" | b"BC5U" => Codec::Bc5,
        b"DX10" => {
            word(bytes, EXTENDED_HEADER - 4)?;
            return Ok((dxgi_layout(word(bytes, HEADER)?)?, EXTENDED_HEADER));
        }
        other => return Err(unsupported(format!("its format is \"{}\"", other.escape_ascii()))),
    };
    Ok((Layout::Blocks(codec), HEADER))
}

fn unsupported(cause: String) -> LoadError {
    LoadError::unsupported(cause, "Convert it to PNG")
}

/// The numbers are those of `DXGI_FORMAT`.
fn dxgi_layout(format: u32) -> Result<Layout> {
    Ok(match format {
        27..=29 => Layout::Packed(4, [0xFF, 0xFF00, 0xFF_0000, 0xFF00_0000]),
        87 | 90 | 91 => Layout::Packed(4, [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000]),
        88 | 92 | 93 => Layout::Packed(4, [0xFF_0000, 0xFF00, 0xFF, 0]),
        61 => Layout::Packed(1, [0xFF, 0xFF, 0xFF, 0]),
        70..=72 => Layout::Blocks(Codec::Bc1),
        73..=75 => Layout::Blocks(Codec::Bc2),
        76..=78 => Layout::Blocks(Codec::Bc3),
        79 | 80 => Layout::Blocks(Codec::Bc4),
        82 | 83 => Layout::Blocks(Codec::Bc5),
        97..=99 => Layout::Blocks(Codec::Bc7),
        _ => return Err(unsupported(format!("its DXGI format is {format}"))),
    })
}
