//! Checks the sizes that chunks declare. The decoder allocates by them before it reads any data.

use exr::block::chunk::{
    CompressedBlock, CompressedScanLineBlock, CompressedTileBlock, TileCoordinates,
};
use exr::compression::Compression;
use exr::io::Data;
use exr::meta::header::Header;
use exr::meta::{BlockDescription, MetaData};

use crate::Limit;
use crate::loading::{LoadContext, Result};

/// Checks every chunk. `offset_tables` is the rest of `file` after its headers.
pub(super) fn check(
    file: &[u8],
    meta: &MetaData,
    offset_tables: &[u8],
    loading: &LoadContext,
) -> Result<()> {
    for header in &meta.headers {
        let pixels = header.max_block_pixel_size().min(header.layer_size).area() as u64;
        let bytes = pixels.saturating_mul(header.channels.bytes_per_pixel as u64);
        loading.check(Limit::DecodedBytes, bytes, || format!("a chunk holds {bytes} bytes"))?;
    }
    let count = meta.headers.iter().map(|header| header.chunk_count).sum();
    for offset in offset_tables.as_chunks().0.iter().take(count) {
        let bytes = file.get(u64::from_le_bytes(*offset) as usize..).unwrap_or_default();
        // The decoder reports a chunk that cannot be read, if it needs that one.
        let Some(chunk) = Chunk::read(bytes, meta) else { continue };
        if chunk.length > file.len() {
            return Err("it is truncated or damaged: a chunk is longer than the file".into());
        }
        let is_dwa =
            matches!(chunk.header.compression, Compression::DWAA(_) | Compression::DWAB(_));
        if is_dwa && chunk.dwa_sections_fit() == Some(false) {
            return Err("a DWA chunk declares more data than its pixels can hold".into());
        }
    }
    Ok(())
}

/// A chunk of flat pixels, whose data stays in the file.
struct Chunk<'a> {
    header: &'a Header,
    /// The row or the tile, with no pixels.
    block: CompressedBlock,
    length: usize,
    /// The file from the start of the data on.
    rest: &'a [u8],
}

impl<'a> Chunk<'a> {
    fn read(mut bytes: &'a [u8], meta: &'a MetaData) -> Option<Self> {
        let part =
            if meta.requirements.is_multilayer() { u32::read_le(&mut bytes).ok()? } else { 0 };
        let header = meta.headers.get(part as usize).filter(|header| !header.deep)?;
        let block = match header.blocks {
            BlockDescription::ScanLines => CompressedBlock::ScanLine(CompressedScanLineBlock {
                y_coordinate: i32::read_le(&mut bytes).ok()?,
                compressed_pixels_le: Vec::new(),
            }),
            BlockDescription::Tiles(_) => CompressedBlock::Tile(CompressedTileBlock {
                coordinates: TileCoordinates::read(&mut bytes).ok()?,
                compressed_pixels_le: Vec::new(),
            }),
        };
        let length = u32::read_le(&mut bytes).ok()? as usize;
        Some(Self { header, block, length, rest: bytes })
    }

    /// DWA data starts with 64-bit counters, some of which give the decoded sizes of its sections.
    fn dwa_sections_fit(&self) -> Option<bool> {
        const DECODED_SIZES: [usize; 5] = [1, 6, 7, 8, 9];
        let tile = self.header.get_block_data_indices(&self.block).ok()?;
        let size = self.header.get_absolute_block_pixel_coordinates(tile).ok()?.size;
        let pixel_bytes = self.header.channels.bytes_per_pixel;
        // A chunk that would not shrink is stored raw, with no counters.
        if self.length == size.area() * pixel_bytes {
            return Some(true);
        }
        // The transform pads to blocks of 8x8 pixels, and run-length coding at most doubles a section.
        let padded_pixels = size.0.next_multiple_of(8) * size.1.next_multiple_of(8);
        let most = padded_pixels.saturating_mul(2 * pixel_bytes) as u64;
        let counters = self.rest.get(..self.length)?.first_chunk::<80>()?.as_chunks().0;
        Some(DECODED_SIZES.iter().all(|&index| u64::from_le_bytes(counters[index]) <= most))
    }
}
