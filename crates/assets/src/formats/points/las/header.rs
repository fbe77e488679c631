//! The header of a LAS file, and the variable-length records that matter for drawing. The offsets
//! are those of the ASPRS specification.

use std::ops::Range;

use glam::DVec3;
use las::point::Format;

use crate::files::OpenFile;
use crate::loading::{LoadError, Result, broken};

/// The size of the header up to version 1.2, and from version 1.4.
pub(super) const SHORT_HEADER_BYTES: usize = 227;
const LONG_HEADER_BYTES: usize = 375;
/// The size of a variable-length record's own header, and of an extended one's.
pub(super) const RECORD_HEADER_BYTES: usize = 54;
const EXTENDED_HEADER_BYTES: usize = 60;
/// Real files have a handful of records, and those that are read are short.
const MAX_RECORDS: u32 = 4096;
const MAX_RECORD_BYTES: u64 = 1 << 20;

pub(super) struct Header {
    pub minor_version: u8,
    pub format: Format,
    pub count: u64,
    pub scale: DVec3,
    pub offset: DVec3,
    pub bounds: [DVec3; 2],
    /// The part of the file that may hold points.
    pub data: Range<u64>,
    pub records: Records,
}

/// The contents of the variable-length records that are read. One that is missing is empty.
#[derive(Default)]
pub(super) struct Records {
    pub laszip: Vec<u8>,
    pub geo_keys: Vec<u8>,
    pub wkt: Vec<u8>,
}

/// The little-endian number at `offset`, which the caller has found to be inside `bytes`.
#[inline]
pub(super) fn unsigned<const BYTES: usize>(bytes: &[u8], offset: usize) -> u64 {
    let mut padded = [0; 8];
    padded[..BYTES].copy_from_slice(&bytes[offset..offset + BYTES]);
    u64::from_le_bytes(padded)
}

impl Header {
    pub fn read(file: &OpenFile) -> Result<Self> {
        let mut bytes = file.read_range(0..file.length.min(LONG_HEADER_BYTES as u64))?;
        check_start(&bytes)?;
        let (minor_version, size) = (bytes[25], unsigned::<2>(&bytes, 94));
        let start = unsigned::<4>(&bytes, 96);
        if size < SHORT_HEADER_BYTES as u64 || start < size {
            return Err(broken!("its header has {size} bytes, and its points start at {start}"));
        } else if start > file.length {
            return Err("it is truncated before its first point".into());
        }
        // The fields that came with a later version are zero.
        let known = [SHORT_HEADER_BYTES, 235, LONG_HEADER_BYTES];
        bytes.truncate(known[usize::from(minor_version).clamp(2, 4) - 2].min(size as usize));
        bytes.resize(LONG_HEADER_BYTES, 0);

        let vector = |first: usize, step: usize| {
            DVec3::from([0, 1, 2].map(|i| f64::from_bits(unsigned::<8>(&bytes, first + i * step))))
        };
        let (scale, offset) = (vector(131, 8), vector(155, 8));
        if !scale.is_finite() || !offset.is_finite() || scale.truncate().abs().min_element() == 0.0
        {
            return Err(
                "its header has a scale that is zero, or a number that is not finite".into()
            );
        }
        let [waveforms, extended, count] = [227, 235, 247].map(|at| unsigned::<8>(&bytes, at));
        let mut records = Records::default();
        records.read(file, size..start, unsigned::<4>(&bytes, 100), RECORD_HEADER_BYTES)?;
        records.read(
            file,
            extended..file.length,
            unsigned::<4>(&bytes, 243),
            EXTENDED_HEADER_BYTES,
        )?;
        let ends = [waveforms, extended].into_iter().filter(|&end| end >= start);
        Ok(Self {
            minor_version,
            format: format(bytes[104], unsigned::<2>(&bytes, 105) as u16)?,
            count: if count > 0 { count } else { unsigned::<4>(&bytes, 107) },
            scale,
            offset,
            bounds: [vector(187, 16), vector(179, 16)],
            data: start..ends.fold(file.length, u64::min),
            records,
        })
    }
}

fn check_start(bytes: &[u8]) -> Result<()> {
    if matches!(bytes.trim_ascii_start(), [b'~' | b'#', ..]) {
        let cause = "it is a well log in the Log ASCII Standard, and no point cloud";
        Err(LoadError::unsupported(cause, "Plot it with lasio"))
    } else if !bytes.starts_with(b"LASF") {
        Err("it does not start with LASF, as a LAS file does".into())
    } else if bytes.len() < SHORT_HEADER_BYTES {
        Err("it is truncated in its header".into())
    } else if bytes[24] != 1 {
        let cause = format!("it is LAS {}.{}", bytes[24], bytes[25]);
        Err(LoadError::unsupported(cause, "Convert it to LAS 1.4 with PDAL"))
    } else {
        Ok(())
    }
}

/// LASzip marks compressed points in the two highest bits of their format's number.
fn format(code: u8, record_length: u16) -> Result<Format> {
    let number = code & 0x3F;
    let format = Format::new(number).map_err(|_| broken!("there is no point format {number}"))?;
    let Some(extra_bytes) = record_length.checked_sub(format.len()) else {
        return Err(broken!("{record_length} bytes are too few for a point of format {number}"));
    };
    Ok(Format { extra_bytes, is_compressed: code != number, ..format })
}

impl Records {
    /// Reads the records in a part of the file, up to any that overruns it.
    fn read(
        &mut self,
        file: &OpenFile,
        mut part: Range<u64>,
        count: u64,
        header_bytes: usize,
    ) -> Result<()> {
        for _ in 0..count.min(MAX_RECORDS.into()) {
            let start = part.start.saturating_add(header_bytes as u64);
            if start > part.end {
                break;
            }
            let header = file.read_range(part.start..start)?;
            let length = match header_bytes {
                RECORD_HEADER_BYTES => unsigned::<2>(&header, 20),
                _ => unsigned::<8>(&header, 20),
            };
            part.start = start.saturating_add(length);
            let user = header[2..18].split(|&byte| byte == 0).next().unwrap_or_default();
            let contents = match (user, unsigned::<2>(&header, 18)) {
                (b"laszip encoded", 22204) => &mut self.laszip,
                (b"LASF_Projection", 34735) => &mut self.geo_keys,
                (b"LASF_Projection", 2112) => &mut self.wkt,
                _ => continue,
            };
            if contents.is_empty() && part.start <= part.end && length <= MAX_RECORD_BYTES {
                *contents = file.read_range(start..part.start)?;
            }
        }
        Ok(())
    }
}
