//! Checks the sizes that chunks declare. The decoder allocates by them before it reads any data.

use exr::block::chunk::{Chunk, CompressedBlock};
use exr::compression::Compression;
use exr::meta::{BlockDescription, MetaData};

use crate::Limit;
use crate::loading::{Loading, Result};

/// `offset_tables` is the rest of `file` after its headers.
pub(super) fn check(
    file: &[u8],
    meta: &MetaData,
    offset_tables: &[u8],
    loading: &Loading,
) -> Result<()> {
    for header in &meta.headers {
        let pixels = header.max_block_pixel_size().min(header.layer_size).area() as u64;
        let bytes = pixels.saturating_mul(header.channels.bytes_per_pixel as u64);
        loading.check(Limit::DecodedBytes, bytes, || format!("a chunk holds {bytes} bytes"))?;
    }
    let count = meta.headers.iter().map(|header| header.chunk_count).sum();
    for offset in offset_tables.as_chunks().0.iter().take(count) {
        let chunk = file.get(u64::from_le_bytes(*offset) as usize..).unwrap_or_default();
        // The decoder reports a chunk that cannot be read, if it needs that one.
        let Some((compression, length)) = compression_and_length(chunk, meta) else { continue };
        if length > file.len() {
            return Err("it is truncated or damaged: a chunk is longer than the file".into());
        }
        let is_dwa = matches!(compression, Compression::DWAA(_) | Compression::DWAB(_));
        if is_dwa && dwa_sections_fit(chunk, meta) == Some(false) {
            return Err("a DWA chunk declares more data than its pixels can hold".into());
        }
    }
    Ok(())
}

fn compression_and_length(chunk: &[u8], meta: &MetaData) -> Option<(Compression, usize)> {
    let mut words = chunk.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word) as usize);
    let part = if meta.requirements.is_multilayer() { words.next()? } else { 0 };
    let header = meta.headers.get(part).filter(|header| !header.deep)?;
    // The length follows the chunk's row, or its tile and level.
    let length = match header.blocks {
        BlockDescription::ScanLines => words.nth(1)?,
        BlockDescription::Tiles(_) => words.nth(4)?,
    };
    Some((header.compression, length))
}

/// A DWA chunk starts with 64-bit counters, some of which give the decoded sizes of its sections.
fn dwa_sections_fit(mut bytes: &[u8], meta: &MetaData) -> Option<bool> {
    const DECODED_SIZES: [usize; 5] = [1, 6, 7, 8, 9];
    let chunk = Chunk::read(&mut bytes, meta).ok()?;
    let header = &meta.headers[chunk.layer_index];
    let tile = header.get_block_data_indices(&chunk.compressed_block).ok()?;
    let size = header.get_absolute_block_pixel_coordinates(tile).ok()?.size;
    let data = match chunk.compressed_block {
        CompressedBlock::ScanLine(block) => block.compressed_pixels_le,
        CompressedBlock::Tile(block) => block.compressed_pixels_le,
        _ => return None,
    };
    // A chunk that would not shrink is stored raw, with no counters.
    if data.len() == size.area() * header.channels.bytes_per_pixel {
        return Some(true);
    }
    // The transform pads to blocks of 8x8 pixels, and run-length coding at most doubles a section.
    let padded_pixels = size.0.next_multiple_of(8) * size.1.next_multiple_of(8);
    let most = padded_pixels.saturating_mul(2 * header.channels.bytes_per_pixel) as u64;
    let counters = data.first_chunk::<80>()?.as_chunks().0;
    Some(DECODED_SIZES.iter().all(|&index| u64::from_le_bytes(counters[index]) <= most))
}
