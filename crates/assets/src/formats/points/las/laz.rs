//! Decompresses LAZ on all threads.
//!
//! The library trusts each size in a file, and takes memory for it. So it never sees the file itself,
//! but chunks whose sizes have been checked, behind a header that is written here.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use las::{LazParallelism, PointDataBuilder, Reader, ReaderOptions, raw};
use rayon::prelude::*;

use super::header::{Header, RECORD_HEADER_BYTES, SHORT_HEADER_BYTES, unsigned};
use crate::files::OpenFile;
use crate::formats::SURPLUS_DATA;
use crate::formats::points::cloud::{self, BLOCK_POINTS, Block, POINT_BYTES};
use crate::formats::points::truncated;
use crate::loading::{LoadContext, LoadError, Result, broken, collect_in_order, contained};

/// The compressors of LASzip. The last has a layer for each field, and is that of formats 6 to 10.
const UNCHUNKED: u64 = 1;
const CHUNKED: u64 = 2;
const LAYERED: u64 = 3;
/// Where the LASzip record has the number of points in a chunk, and its list of items.
const CHUNK_SIZE: Range<usize> = 12..16;
const ITEMS: usize = 32;
/// The decoder takes some kilobytes for each extra byte of a point.
const MAX_EXTRA_BYTES: u16 = 1024;
/// Each run of chunks reads the whole chunk table, so there are only enough to share out the work.
const MAX_RUNS: u64 = 64;
/// A chunk table that lists nothing.
const EMPTY_TABLE: [u8; 8] = [0; 8];
const DAMAGED: &str = "its compressed points are damaged or truncated";

pub(super) fn read(header: &Header, file: &OpenFile, loading: &LoadContext) -> Result<Vec<Block>> {
    let compressor = checked_compressor(header)?;
    loading.reserve_decompressed(header.count as usize, POINT_BYTES, "points")?;
    cloud::index_count(header.count)?;
    loading.add_work(header.count);
    let laz = Laz { header, file, loading };
    let runs = match compressor {
        _ if header.count == 0 => Vec::new(),
        UNCHUNKED => laz.read_unchunked()?,
        CHUNKED => laz.read_chunked()?,
        _ => laz.read_layered()?,
    };
    Ok(runs.into_iter().flatten().collect())
}

/// The compressor that the LASzip record names, if that record describes the header's points.
fn checked_compressor(header: &Header) -> Result<u64> {
    let (record, format) = (&header.records.laszip, header.format);
    if record.len() < ITEMS + 2 {
        return Err("its points are compressed, and it has no whole LASzip record".into());
    } else if format.extra_bytes > MAX_EXTRA_BYTES {
        let cause = format!("each compressed point has {} extra bytes", format.extra_bytes);
        return Err(LoadError::unsupported(cause, "Decompress it with laszip"));
    }
    let mut builder = las::Builder::from((1, 4));
    builder.point_format = format;
    let mut expected = builder.into_header().map_err(damaged)?;
    expected.add_laz_vlr().map_err(damaged)?;
    // An item is a type, a size and a version. Any version will do.
    let items = |record: &[u8]| {
        let items = record[ITEMS + 2..].as_chunks::<6>().0.iter();
        let count = unsigned::<2>(record, ITEMS) as usize;
        Vec::from_iter(items.take(count).map(|item| unsigned::<4>(item, 0)))
    };
    let compressor = unsigned::<2>(record, 0);
    let compressors = if format.is_extended { LAYERED..=LAYERED } else { UNCHUNKED..=CHUNKED };
    if !compressors.contains(&compressor) || items(record) != items(&expected.vlrs()[0].data) {
        return Err(broken!("its LASzip record does not fit its {format}"));
    }
    Ok(compressor)
}

fn damaged(error: las::Error) -> LoadError {
    broken!("{DAMAGED} ({error})")
}

struct Laz<'a> {
    header: &'a Header,
    file: &'a OpenFile,
    loading: &'a LoadContext<'a>,
}

/// A chunk of a layered file.
struct Chunk {
    bytes: Range<u64>,
    count: u64,
}

impl Laz<'_> {
    fn read_unchunked(&self) -> Result<Vec<Vec<Block>>> {
        let Header { data, count, records, .. } = self.header;
        let mut bytes = self.prelude(&records.laszip, *count)?;
        bytes.extend(self.file.read_range(data.clone())?);
        Ok(vec![contained("LAZ", || self.decompress(bytes.into(), 0..*count))?])
    }

    /// Only the chunk table says where these chunks start. With no table, one thread reads them all.
    fn read_chunked(&self) -> Result<Vec<Vec<Block>>> {
        let Header { count, records, .. } = self.header;
        let (chunks, table) = self.chunks_and_table()?;
        let (chunk_size, listed) =
            (unsigned::<4>(&records.laszip, CHUNK_SIZE.start), unsigned::<4>(&table, 4));
        let is_fixed = (1..u32::MAX.into()).contains(&chunk_size);
        // Each chunk starts with a whole point, though the last may be empty.
        if listed > (chunks.end - chunks.start) / u64::from(self.header.format.len()) + 1 {
            return Err(broken!("its chunk table lists {listed} chunks, for which it has no room"));
        } else if is_fixed && listed > 0 && listed * chunk_size < *count {
            return Err(truncated(listed * chunk_size, *count));
        }
        let bytes = self.package(&records.laszip, *count, chunks, &table)?;
        let run =
            if is_fixed && listed > 0 { listed.div_ceil(MAX_RUNS) * chunk_size } else { *count };
        collect_in_order((0..count.div_ceil(run)).into_par_iter().map(|index| {
            let points = index * run..(index * run + run).min(*count);
            contained("LAZ", || self.decompress(Arc::clone(&bytes), points))
        }))
    }

    /// These chunks state their own sizes, so each becomes a file with no table.
    fn read_layered(&self) -> Result<Vec<Vec<Block>>> {
        let mut record = self.header.records.laszip.clone();
        record[CHUNK_SIZE].copy_from_slice(&(u32::MAX - 1).to_le_bytes());
        collect_in_order(self.layered_chunks()?.into_par_iter().map(|Chunk { bytes, count }| {
            let bytes = self.package(&record, count, bytes, &EMPTY_TABLE)?;
            contained("LAZ", || self.decompress(bytes, 0..count))
        }))
    }

    /// A layered chunk has its first point, its count, the size of each layer, and the layers.
    fn layered_chunks(&self) -> Result<Vec<Chunk>> {
        const POINT_LAYERS: usize = 9;
        let Header { format, count: declared, .. } = *self.header;
        let optional = [format.has_color, format.has_nir, format.has_waveform].map(usize::from);
        let layers =
            POINT_LAYERS + optional.iter().sum::<usize>() + usize::from(format.extra_bytes);
        let (mut rest, _) = self.chunks_and_table()?;
        let (mut chunks, mut found) = (Vec::new(), 0);
        while found < declared {
            let sizes_start = rest.start + u64::from(format.len());
            let sizes_end = sizes_start + 4 * (1 + layers as u64);
            if sizes_end > rest.end {
                return Err(truncated(found, declared));
            }
            let sizes = self.file.read_range(sizes_start..sizes_end)?;
            let end = sizes_end + (1..=layers).map(|i| unsigned::<4>(&sizes, 4 * i)).sum::<u64>();
            let count = unsigned::<4>(&sizes, 0);
            if end > rest.end {
                return Err(DAMAGED.into());
            } else if count > declared - found {
                self.loading.warn(SURPLUS_DATA.into());
            }
            chunks.push(Chunk { bytes: rest.start..end, count: count.min(declared - found) });
            (rest.start, found) = (end, found + count);
        }
        Ok(chunks)
    }

    /// The part of the file that holds chunks, and the chunk table. The points start with the table's
    /// offset, unless the writer could not seek, and put that at the file's end, or was interrupted.
    fn chunks_and_table(&self) -> Result<(Range<u64>, Vec<u8>)> {
        let Range { start, end } = self.header.data;
        if end - start < 16 {
            return Err(truncated(0, self.header.count));
        }
        let offset_at = |at: u64| self.file.read_range(at..at + 8).map(|b| unsigned::<8>(&b, 0));
        let (first, last) = (offset_at(start)?, offset_at(self.file.length - 8)?);
        let room = start + 8..=end - 8;
        match if first == u64::MAX { last } else { first } {
            table if room.contains(&table) => {
                Ok((start + 8..table, self.file.read_range(table..end)?))
            }
            _ if first == u64::MAX || first <= start => Ok((start + 8..end, EMPTY_TABLE.into())),
            table => Err(broken!("it is truncated: its chunk table should be at the byte {table}")),
        }
    }

    /// A LAZ file of these chunks.
    fn package(
        &self,
        record: &[u8],
        count: u64,
        chunks: Range<u64>,
        table: &[u8],
    ) -> Result<Arc<[u8]>> {
        let mut bytes = self.prelude(record, count)?;
        bytes.extend((bytes.len() as u64 + 8 + chunks.end - chunks.start).to_le_bytes());
        bytes.extend(self.file.read_range(chunks)?);
        bytes.extend(table);
        Ok(bytes.into())
    }

    /// A header with nothing but the points' format, their count and a LASzip record.
    fn prelude(&self, record: &[u8], count: u64) -> Result<Vec<u8>> {
        let format = self.header.format;
        let header = raw::Header {
            offset_to_point_data: (SHORT_HEADER_BYTES + RECORD_HEADER_BYTES + record.len()) as u32,
            number_of_variable_length_records: 1,
            point_data_record_format: format.to_u8().map_err(damaged)? | 0x80,
            point_data_record_length: format.len(),
            number_of_point_records: count as u32,
            ..raw::Header::default()
        };
        let (user_id, data) = ("laszip encoded".into(), record.into());
        let record = las::Vlr { user_id, record_id: 22204, description: String::new(), data };
        let mut bytes = Vec::new();
        header.write_to(&mut bytes).map_err(damaged)?;
        record.into_raw(false).and_then(|raw| raw.write_to(&mut bytes)).map_err(damaged)?;
        Ok(bytes)
    }

    /// Decodes a range of a packaged file's points, which starts where a chunk does.
    fn decompress(&self, bytes: Arc<[u8]>, points: Range<u64>) -> Result<Vec<Block>> {
        let options = ReaderOptions::default().with_laz_parallelism(LazParallelism::No);
        let mut reader = Reader::with_options(Cursor::new(bytes), options).map_err(damaged)?;
        if points.start > 0 {
            reader.seek(points.start).map_err(damaged)?;
        }
        let mut records = PointDataBuilder::new().for_header(reader.header()).build();
        let read_block = |start: u64| {
            let count = (points.end - start).min(BLOCK_POINTS as u64);
            reader.fill_points(count, &mut records).map_err(damaged)?;
            self.loading.advance(count);
            Ok(super::decode(self.header, records.raw_bytes()))
        };
        points.clone().step_by(BLOCK_POINTS).map(read_block).collect()
    }
}
