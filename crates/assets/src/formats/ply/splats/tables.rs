//! The elements of a PLY file as tables, any rows of which a thread can read by itself.

use std::borrow::Cow;
use std::ops::Range;

use glam::Vec3;

use crate::files::OpenFile;
use crate::formats::SURPLUS_DATA;
use crate::formats::ply::header::{Element, Encoding, Header, Scalar};
use crate::formats::ply::rows::{Layout, Rows};
use crate::loading::{LoadContext, Result};
use crate::text::Lines;

pub(super) struct Table<'a> {
    pub element: &'a Element,
    /// Each property's offset in a row, and its type there.
    columns: Vec<(usize, Scalar)>,
    row_bytes: usize,
    encoding: Encoding,
    source: Source<'a>,
}

enum Source<'a> {
    File { file: &'a OpenFile, start: u64 },
    Memory(Vec<u8>),
}

/// Consecutive rows of a table.
pub(super) struct Slab<'a> {
    table: &'a Table<'a>,
    bytes: Cow<'a, [u8]>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    table: &'a Table<'a>,
    bytes: &'a [u8],
}

impl<'a> Table<'a> {
    fn new(
        element: &'a Element,
        scalars: impl Iterator<Item = Scalar>,
        encoding: Encoding,
        source: Source<'a>,
    ) -> Self {
        let mut table = Self { element, columns: Vec::new(), row_bytes: 0, encoding, source };
        for scalar in scalars {
            table.columns.push((table.row_bytes, scalar));
            table.row_bytes += scalar.size();
        }
        table
    }

    /// The tables of a binary file that has no lists, and whose body begins at `start`.
    pub fn all_in_file(
        header: &'a Header,
        file: &'a OpenFile,
        mut start: u64,
        loading: &LoadContext,
    ) -> Result<Vec<Self>> {
        /// Some writers end a file with a new line, or pad it to a block.
        const MAX_PADDING: u64 = 4096;
        let encoding = header.encoding()?;
        let mut tables = Vec::new();
        for element @ Element { count, properties, .. } in &header.elements {
            let scalars = properties.iter().map(|property| property.scalar);
            let table = Self::new(element, scalars, encoding, Source::File { file, start });
            start = start.saturating_add((*count as u64).saturating_mul(table.row_bytes as u64));
            if start > file.length {
                return Err(element.truncated());
            }
            tables.push(table);
        }
        let rest = file.read_range(start..file.length.min(start + MAX_PADDING))?;
        if !rest.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace()) {
            loading.warn(SURPLUS_DATA.into());
        }
        Ok(tables)
    }

    /// The tables of any file, as doubles in memory. A list stands as a zero.
    pub fn all_parsed(
        header: &'a Header,
        body: &Lines,
        loading: &LoadContext,
    ) -> Result<Vec<Self>> {
        let mut rows = Rows::new(header.encoding()?, Layout::OneOnEachLine, body);
        let mut tables = Vec::new();
        for element @ Element { count, properties, .. } in &header.elements {
            rows.check_room(element)?;
            loading.reserve(*count, properties.len() * size_of::<f64>(), "rows")?;
            loading.add_work(*count as u64);
            let mut bytes = Vec::new();
            rows.read(element, loading, |row| {
                for (index, property) in properties.iter().enumerate() {
                    let number = if property.length.is_some() { 0.0 } else { row.scalar(index) };
                    bytes.extend(number.to_le_bytes());
                }
                Ok(())
            })?;
            let scalars = properties.iter().map(|_| Scalar::F64);
            tables.push(Self::new(element, scalars, Encoding::LittleEndian, Source::Memory(bytes)));
        }
        rows.number_format.check_commas(loading)?;
        if !rows.is_finished() {
            loading.warn(SURPLUS_DATA.into());
        }
        Ok(tables)
    }

    pub fn len(&self) -> usize {
        self.element.count
    }

    pub fn read(&self, rows: Range<usize>) -> Result<Slab<'_>> {
        let range = rows.start * self.row_bytes..rows.end * self.row_bytes;
        let bytes = match &self.source {
            Source::Memory(bytes) => Cow::Borrowed(&bytes[range]),
            Source::File { file, start } => {
                let mut bytes = vec![0; range.len()];
                file.read_at(start + range.start as u64, &mut bytes)?;
                Cow::Owned(bytes)
            }
        };
        Ok(Slab { table: self, bytes })
    }
}

impl Slab<'_> {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let table = self.table;
        self.bytes.chunks_exact(table.row_bytes.max(1)).map(move |bytes| Row { table, bytes })
    }
}

impl Row<'_> {
    #[inline]
    pub fn double(self, property: usize) -> f64 {
        let (offset, scalar) = self.table.columns[property];
        scalar.decode(&self.bytes[offset..][..scalar.size()], self.table.encoding)
    }

    #[inline]
    pub fn float(self, property: usize) -> f32 {
        // Nearly every number of a large file is of this one kind.
        if let (offset, Scalar::F32) = self.table.columns[property]
            && self.table.encoding == Encoding::LittleEndian
            && let Some(&bytes) = self.bytes[offset..].first_chunk()
        {
            return f32::from_le_bytes(bytes);
        }
        self.double(property) as f32
    }

    #[inline]
    pub fn vector(self, [x, y, z]: [usize; 3]) -> Vec3 {
        Vec3::new(self.float(x), self.float(y), self.float(z))
    }
}
