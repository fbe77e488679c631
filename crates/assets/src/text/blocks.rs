//! Splits a long text into blocks of whole statements, so that threads can share it and none holds
//! it all.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use crate::files::OpenFile;
use crate::loading::Result;

const BLOCK_BYTES: u64 = 1 << 20;

pub(crate) struct TextBlocks {
    store: Store,
    ranges: Vec<Range<u64>>,
}

enum Store {
    File(OpenFile),
    Decoded(String),
}

impl TextBlocks {
    pub fn new(file: OpenFile) -> Result<Self> {
        let mark = Encoding::for_bom(&file.read_range(0..file.length.min(3))?);
        let (mut start, mut length, store) = match mark {
            Some((encoding, _)) if encoding != UTF_8 => {
                let text = super::decode(&file.read_range(0..file.length)?).into_owned();
                (0, text.len() as u64, Store::Decoded(text))
            }
            _ => (mark.map_or(0, |(_, bytes)| bytes as u64), file.length, Store::File(file)),
        };
        // ZBrush ends its OBJ files with a NUL, as C ends a string. A line end may follow.
        let tail = length.saturating_sub(3).max(start);
        if let [before @ .., 0] = store.read(tail..length)?.trim_ascii_end() {
            length = tail + before.len() as u64;
        }
        let mut ranges = Vec::new();
        while start < length {
            let end = store.statement_end(start + BLOCK_BYTES, length)?;
            ranges.push(start..end);
            start = end;
        }
        Ok(Self { store, ranges })
    }

    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    pub fn read(&self, block: usize) -> Result<Cow<'_, [u8]>> {
        self.store.read(self.ranges[block].clone())
    }
}

impl Store {
    fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>> {
        Ok(match self {
            Self::File(file) => file.read_range(range)?.into(),
            Self::Decoded(text) => text.as_bytes()[range.start as usize..range.end as usize].into(),
        })
    }

    /// The first place after `start` at which a line begins that continues no other.
    fn statement_end(&self, mut start: u64, length: u64) -> Result<u64> {
        const STEP: u64 = 4096;
        // The byte before `start` is unknown, so it could be a backslash.
        let mut last_visible = b'\\';
        let mut previous = b' ';
        while start < length {
            let bytes = self.read(start..length.min(start + STEP))?;
            for (place, &byte) in (start..).zip(bytes.iter()) {
                let starts_line = previous == b'\n' || (previous == b'\r' && byte != b'\n');
                // NUL is never text, so the reader is about to fail, and need not hold it all.
                if (starts_line && last_visible != b'\\') || previous == 0 {
                    return Ok(place);
                }
                last_visible = if byte.is_ascii_whitespace() { last_visible } else { byte };
                previous = byte;
            }
            start += STEP;
        }
        Ok(length)
    }
}
