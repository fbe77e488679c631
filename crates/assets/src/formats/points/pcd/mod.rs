//! Reads PCD, the format of the Point Cloud Library.

mod header;
mod layout;
mod lzf;

use self::header::{Encoding, Field, Header, Kind};
use self::layout::{Color, Layout};
use super::cloud::{Block, Cloud, POINT_BYTES, in_blocks};
use super::{rows, truncated};
use crate::Model;
use crate::files::OpenFile;
use crate::formats::SURPLUS_DATA;
use crate::loading::{LoadContext, Result, broken};
use crate::text::{NumberFormat, TextBlocks, Words};

const MAX_HEADER_BYTES: u64 = 1 << 20;

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let header = Header::read(&file.read_range(0..file.length.min(MAX_HEADER_BYTES))?)?;
    let layout = Layout::of(&header.fields)?;
    let blocks = match header.encoding {
        _ if header.points == 0 && header.encoding != Encoding::Ascii => Vec::new(),
        Encoding::Ascii => read_ascii(&header, &layout, file, loading)?,
        Encoding::Binary => read_binary(&header, &layout, &file, loading)?,
        Encoding::Compressed => read_compressed(&header, &layout, &file, loading)?,
    };
    let cloud = Cloud {
        blocks,
        has_color_codes: matches!(layout.color, Some(Color::Packed(_))),
        is_organized: header.is_organized,
    };
    cloud.check_count(header.points, loading)?;
    cloud.into_model(loading)
}

/// The bits of a packed colour in a text. Writers give them as an integer even for the type `F`,
/// since many colours are NaN as floats.
fn packed_bits(word: &[u8], number: f64, kind: Kind) -> f64 {
    let is_integer = number.fract() == 0.0
        && number.abs() <= u32::MAX.into()
        && !word.iter().any(|letter| matches!(letter, b'e' | b'E'));
    if kind != Kind::Float || is_integer || number.is_nan() {
        return number;
    }
    (number as f32).to_bits().into()
}

fn read_ascii(
    header: &Header,
    layout: &Layout,
    file: OpenFile,
    loading: &LoadContext,
) -> Result<Vec<Block>> {
    let (color, packed) = match layout.color {
        Some(Color::Channels(fields)) => (Some(fields), None),
        Some(Color::Packed(field)) => (None, Some(field)),
        None => (None, None),
    };
    let triples = [Some(layout.position), color, layout.normal].into_iter().flatten();
    let used = Vec::from_iter(triples.flatten().chain(packed));
    let place_of = |field| used.iter().position(|&other| other == field);
    let places = Vec::from_iter((0..header.fields.len()).map(place_of));
    let read_row = |line: &[u8], number_format: &mut NumberFormat, block: &mut Block| {
        let (mut words, mut numbers) = (Words::new(line), [0.0; 9]);
        for (index, (field, place)) in header.fields.iter().zip(&places).enumerate() {
            for value in 0..field.count {
                let word = words.next().ok_or("a number is missing")?;
                if let (Some(place), 0) = (*place, value) {
                    numbers[place] = Words::new(word).number(number_format)?;
                    if layout.is_packed(index) {
                        numbers[place] = packed_bits(word, numbers[place], field.kind);
                    }
                }
            }
        }
        layout.add_point(block, |field| places[field].map_or(0.0, |place| numbers[place]));
        Ok(())
    };
    let (blocks, number_format) =
        rows::parse(&TextBlocks::new(file)?, header.lines, loading, read_row)?;
    number_format.check_commas(loading)?;
    Ok(blocks)
}

fn read_binary(
    header: &Header,
    layout: &Layout,
    file: &OpenFile,
    loading: &LoadContext,
) -> Result<Vec<Block>> {
    let stride: usize = header.fields.iter().map(Field::bytes).sum();
    let offset = |point: usize| (header.bytes + point * stride) as u64;
    let room = (file.length - offset(0)) / stride as u64;
    if room < header.points {
        return Err(truncated(room, header.points));
    }
    let count = header.points as usize;
    loading.reserve(count, POINT_BYTES, "points")?;
    // The library pads its files with zeros.
    let next = file.read_range(offset(count)..offset((count + 1).min(room as usize)))?;
    if next.iter().any(|&byte| byte != 0) {
        loading.warn(SURPLUS_DATA.into());
    }
    let starts = starts(header.fields.iter().map(Field::bytes));
    let places = Vec::from_iter(starts.map(|start| (start, stride)));
    in_blocks(count, loading, |points| {
        let bytes = file.read_range(offset(points.start)..offset(points.end))?;
        Ok(layout.decode(&header.fields, &bytes, &places, 0..points.len()))
    })
}

fn read_compressed(
    header: &Header,
    layout: &Layout,
    file: &OpenFile,
    loading: &LoadContext,
) -> Result<Vec<Block>> {
    let range = |start: usize, length: usize| {
        let end = (start + length) as u64;
        if end > file.length {
            Err("it is truncated".into())
        } else {
            file.read_range(start as u64..end)
        }
    };
    let sizes = range(header.bytes, 8)?;
    let [packed, length] = [0, 1].map(|i| u32::from_le_bytes(sizes.as_chunks().0[i]) as usize);
    let count = header.points as usize;
    // The library leaves out padding, and other writers keep it.
    let widths = |with_padding: bool| {
        let fields = header.fields.iter();
        fields.map(move |field| if with_padding || !field.is_padding() { field.bytes() } else { 0 })
    };
    let fits = |&padded: &bool| widths(padded).sum::<usize>().checked_mul(count) == Some(length);
    let Some(with_padding) = [false, true].into_iter().find(fits) else {
        return Err(broken!("its {length} bytes of data are not those of {count} points"));
    };
    if length > packed * lzf::MAX_RATIO {
        return Err(broken!("its {packed} compressed bytes cannot hold {count} points"));
    }
    loading.reserve_decompressed(count, POINT_BYTES + length / count, "points")?;
    let bytes = lzf::decompress(&range(header.bytes + 8, packed)?, length);
    let bytes = bytes.ok_or("its compressed data is damaged")?;
    let starts = starts(widths(with_padding)).map(|start| start * count);
    let places = Vec::from_iter(starts.zip(widths(with_padding)));
    in_blocks(count, loading, |points| Ok(layout.decode(&header.fields, &bytes, &places, points)))
}

/// Where each of a row of things starts.
fn starts(widths: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    widths.scan(0, |end, width| Some(std::mem::replace(end, *end + width)))
}
