//! Unpacks an SPZ file: one gzip stream, or from version 4 a Zstandard frame for each array. Nothing
//! is decompressed beyond what the header's count of splats needs.

use std::io::{self, Read};

use flate2::bufread::GzDecoder;
use rayon::prelude::*;
use ruzstd::frame_decoder::{BlockDecodingStrategy, FrameDecoder};

use crate::loading::{LoadContext, LoadError, Result, broken, collect_in_order, contained};

const MAGIC: &[u8] = b"NGSP";
const TRUNCATED: &str = "it is truncated";

pub(super) struct Header {
    version: u32,
    pub count: usize,
    degree: usize,
    pub fractional_bits: u8,
    pub is_antialiased: bool,
    has_extensions: bool,
}

pub(super) struct Unpacked {
    pub header: Header,
    /// The positions, alphas, colours, scales, rotations and higher harmonics, each in full.
    pub streams: Vec<Vec<u8>>,
    pub extensions: Vec<u8>,
}

impl Header {
    const BYTES: usize = 16;

    fn read(bytes: &[u8], loading: &LoadContext) -> Result<Self> {
        let words = bytemuck::cast::<[u8; Self::BYTES], [[u8; 4]; 4]>;
        let [magic, version, count, [degree, fractional_bits, flags, _]] =
            words(*bytes.first_chunk().ok_or(TRUNCATED)?);
        let version = u32::from_le_bytes(version);
        if magic != MAGIC {
            return Err("it is compressed with gzip, but is not SPZ".into());
        }
        if !(1..=4).contains(&version) {
            let cause = format!("its SPZ version is {version}");
            return Err(LoadError::unsupported(
                cause,
                "Convert it to PLY with the tool that wrote it",
            ));
        }
        if degree > 4 || fractional_bits > 24 {
            return Err(broken!(
                "no SPZ file has harmonics of degree {degree} with {fractional_bits} fractional bits"
            ));
        }
        let header = Self {
            version,
            count: u32::from_le_bytes(count) as usize,
            degree: degree.into(),
            fractional_bits,
            is_antialiased: flags & 1 != 0,
            has_extensions: flags & 2 != 0,
        };
        loading.reserve_decompressed(
            header.count,
            header.bytes_per_splat().iter().sum(),
            "splats",
        )?;
        Ok(header)
    }

    pub fn coefficients(&self) -> usize {
        (self.degree + 1).pow(2)
    }

    /// How many bytes a splat takes in each stream.
    pub fn bytes_per_splat(&self) -> [usize; 6] {
        let position = if self.version == 1 { 6 } else { 9 };
        let rotation = if self.version < 3 { 3 } else { 4 };
        [position, 1, 3, 3, rotation, 3 * (self.coefficients() - 1)]
    }

    fn stream_lengths(&self) -> [usize; 6] {
        self.bytes_per_splat().map(|bytes| bytes * self.count)
    }
}

pub(super) fn unpack(bytes: &[u8], loading: &LoadContext) -> Result<Unpacked> {
    match bytes {
        [0x1F, 0x8B, ..] => unpack_gzip(bytes, loading),
        _ if bytes.starts_with(MAGIC) => unpack_frames(bytes, loading),
        _ => Err("it does not begin as an SPZ file does".into()),
    }
}

fn unpack_gzip(bytes: &[u8], loading: &LoadContext) -> Result<Unpacked> {
    const MAX_EXTENSION_BYTES: usize = 1 << 20;
    let mut decoder = GzDecoder::new(bytes);
    // The vector grows with the data, so a count that the file does not hold takes no memory.
    let mut up_to = |length: usize| -> Result<Vec<u8>> {
        let mut stream = Vec::new();
        match decoder.by_ref().take(length as u64).read_to_end(&mut stream) {
            Ok(_) => Ok(stream),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(TRUNCATED.into()),
            Err(error) => Err(broken!("it is damaged: {error}")),
        }
    };
    let header = Header::read(&up_to(Header::BYTES)?, loading)?;
    let mut streams = Vec::new();
    for length in header.stream_lengths() {
        streams.push(Some(up_to(length)?).filter(|s| s.len() == length).ok_or(TRUNCATED)?);
    }
    // Reaching the end also tests the checksum.
    let rest = up_to(MAX_EXTENSION_BYTES)?;
    let extensions = if header.has_extensions { rest } else { Vec::new() };
    Ok(Unpacked { header, streams, extensions })
}

/// A longer header leads to the extensions, a table with the two lengths of each frame, and the frames.
fn unpack_frames(bytes: &[u8], loading: &LoadContext) -> Result<Unpacked> {
    const HEADER_BYTES: usize = 32;
    let header = Header::read(bytes, loading)?;
    let [.., frame_count, a, b, c, d] = *bytes.first_chunk::<20>().ok_or(TRUNCATED)?;
    let table_start = u32::from_le_bytes([a, b, c, d]) as usize;
    let extensions = bytes.get(HEADER_BYTES..table_start).ok_or(TRUNCATED)?;
    let (table, mut rest) =
        bytes[table_start..].split_at_checked(16 * usize::from(frame_count)).ok_or(TRUNCATED)?;
    let mut table = table.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word) as usize);
    let mut frames = Vec::new();
    for length in header.stream_lengths() {
        // An empty stream has no frame.
        let frame = match length {
            0 => &[],
            _ => match (table.next(), table.next()) {
                (Some(packed), Some(full)) if full == length => {
                    rest.split_off(..packed).ok_or(TRUNCATED)?
                }
                _ => return Err(broken!("its streams do not hold {} splats", header.count)),
            },
        };
        frames.push((frame, length));
    }
    let streams = frames.into_par_iter().map(|(frame, length)| match length {
        0 => Ok(Vec::new()),
        _ => contained("SPZ", || decompress(frame, length)),
    });
    let extensions = if header.has_extensions { extensions.into() } else { Vec::new() };
    Ok(Unpacked { header, streams: collect_in_order(streams)?, extensions })
}

fn decompress(mut frame: &[u8], length: usize) -> Result<Vec<u8>> {
    let mut decoder = FrameDecoder::new();
    let bound = BlockDecodingStrategy::UptoBytes(length + 1);
    let outcome = decoder.init(&mut frame).and_then(|()| decoder.decode_blocks(&mut frame, bound));
    let is_finished = outcome.map_err(|error| broken!("it is damaged: {error}"))?;
    let stream = decoder.collect().filter(|stream| is_finished && stream.len() == length);
    stream.ok_or_else(|| broken!("it is damaged: a stream does not have its {length} bytes"))
}
