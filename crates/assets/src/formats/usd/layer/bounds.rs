//! Checks each count in a crate before the library does. It allocates whatever a count says, and
//! follows any offset, and neither a failed allocation nor a stack overflow can be caught.

use std::fmt::Display;
use std::io::Cursor;

use openusd::usdc::{CrateFile, MAGIC};

use super::MAX_PATH_BYTES;
use crate::loading::{LoadContext, LoadError, Result, broken};

pub(super) const ASSET_PATH: u8 = 12;
pub(super) const TIME_SAMPLES: u8 = 46;
pub(super) const DOUBLE_VECTOR: u8 = 48;
pub(super) const VALUE_BLOCK: u8 = 51;
const STRING: u8 = 10;
const TOKEN: u8 = 11;
const DICTIONARY: u8 = 31;
const TOKEN_LIST_OP: u8 = 32;
const STRING_LIST_OP: u8 = 33;
const PATH_LIST_OP: u8 = 34;
const REFERENCE_LIST_OP: u8 = 35;
const PATH_VECTOR: u8 = 40;
const TOKEN_VECTOR: u8 = 41;
const VARIANT_SELECTIONS: u8 = 45;
const PAYLOAD: u8 = 47;
const LAYER_OFFSETS: u8 = 49;
const STRING_VECTOR: u8 = 50;
const PAYLOAD_LIST_OP: u8 = 55;
const TIME_CODE: u8 = 56;
const PATH_EXPRESSION: u8 = 57;
const RELOCATES: u8 = 58;

const IS_ARRAY: u64 = 1 << 63;
const IS_INLINED: u64 = 1 << 62;
const IS_COMPRESSED: u64 = 1 << 61;
const IS_ARRAY_EDIT: u64 = 1 << 60;

/// The size of an element of each type up to `Vec4i`, by the type's number.
const ELEMENT_BYTES: [u8; 31] = [
    0, 1, 1, 4, 4, 8, 8, 2, 4, 8, 4, 4, 4, 32, 72, 128, 32, 16, 8, 16, 8, 4, 8, 24, 12, 6, 12, 32,
    16, 8, 16,
];
/// LZ4 expands a byte to 255 at most, and an integer takes two bits of those at least.
const MAX_INTEGERS_PER_BYTE: u64 = 4 * 255;
/// Roughly what the library and the layer keep for an entry of a section.
const ENTRY_BYTES: usize = 64;
const MAX_DICTIONARY_DEPTH: usize = 32;

pub(super) fn type_of(rep: u64) -> u8 {
    (rep >> 48) as u8
}

pub(super) fn payload_of(rep: u64) -> u64 {
    rep & ((1 << 48) - 1)
}

pub(super) fn is_empty_array(rep: u64) -> bool {
    rep & IS_ARRAY != 0 && payload_of(rep) == 0
}

pub(super) fn damaged(cause: impl Display) -> LoadError {
    broken!("it is a damaged USDC file: {cause:#}")
}

/// Reads little-endian numbers, and fails at the end of the file.
pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Reader<'a> {
    pub fn at(bytes: &'a [u8], position: u64) -> Self {
        Self { bytes, position }
    }

    fn take(&mut self, count: u64, bytes_each: usize) -> Result<&'a [u8]> {
        let end = self.position.saturating_add(count.saturating_mul(bytes_each as u64));
        let taken = self.bytes.get(self.position as usize..end as usize);
        self.position = end;
        taken.ok_or_else(|| damaged("a count or an offset leads past its end"))
    }

    pub fn number<const N: usize>(&mut self) -> Result<u64> {
        self.take(1, N).map(little_endian)
    }

    /// Reads a count, and that many numbers.
    pub fn list<const N: usize>(
        &mut self,
    ) -> Result<impl ExactSizeIterator<Item = u64> + use<'a, N>> {
        let count = self.number::<8>()?;
        Ok(self.take(count, N)?.chunks_exact(N).map(little_endian))
    }

    /// Follows an offset that counts from its own place.
    pub fn jump(&mut self) -> Result<&mut Self> {
        let from = self.position;
        self.position = from.wrapping_add(self.number::<8>()?);
        Ok(self)
    }

    /// Reads a compressed block, with its length, that claims to hold `count` integers.
    fn compressed(&mut self, count: u64) -> Result<&'a [u8]> {
        let start = self.position as usize;
        let length = self.list::<1>()?.len() as u64;
        if count > length * MAX_INTEGERS_PER_BYTE {
            return Err(damaged(format_args!("{length} bytes cannot hold {count} values")));
        }
        Ok(&self.bytes[start..self.position as usize])
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Checks the tables that the library reads when it opens a file.
pub(super) fn check_sections(bytes: &[u8], loading: &LoadContext) -> Result<()> {
    let mut contents = Reader::at(bytes, Reader::at(bytes, 16).number::<8>()?);
    let count = contents.number::<8>()?;
    let sections = contents.take(count, 32)?;
    let section = |name: &str| {
        let has_name =
            |entry: &&[u8]| entry.split(|&byte| byte == 0).next() == Some(name.as_bytes());
        let entry = sections.chunks_exact(32).find(has_name);
        let entry = entry.ok_or_else(|| damaged(format_args!("it has no section {name}")))?;
        Ok::<_, LoadError>(Reader::at(bytes, little_endian(&entry[16..24])))
    };
    let reserve = |count: u64| loading.reserve_decompressed(count as usize, ENTRY_BYTES, "entries");
    section("STRINGS")?.list::<4>().map(drop)?;
    for (name, blocks) in [("FIELDS", 2), ("FIELDSETS", 1), ("SPECS", 3)] {
        let mut reader = section(name)?;
        let count = reader.number::<8>()?;
        (0..blocks).try_for_each(|_| reader.compressed(count).map(drop))?;
        reserve(count)?;
    }
    let mut reader = section("TOKENS")?;
    let (head, length) = (reader.take(1, 8)?, reader.number::<8>()?);
    let block = reader.compressed(length)?;
    // Each byte may end a token.
    reserve(length / 2)?;
    let tokens = open_section("TOKENS", &[head, &length.to_le_bytes(), block])?.tokens;

    let mut reader = section("PATHS")?;
    let (paths, count) = (reader.number::<8>()?, reader.number::<8>()?);
    reader.compressed(count.max(paths))?;
    reserve(count.max(paths))?;
    let names = decode_integers(count, reader.compressed(count)?)?;
    let jumps = decode_integers(count, reader.compressed(count)?)?;
    loading.reserve_decompressed(measure_paths(&tokens, &names, &jumps)?, 2, "bytes of paths")
}

/// Has the library decode one section, as a file that has no other.
fn open_section(name: &str, parts: &[&[u8]]) -> Result<CrateFile<Cursor<Vec<u8>>>> {
    let (version, contents, start) = (8 << 8, 32, 72);
    let numbers = |numbers: [u64; 4]| numbers.map(u64::to_le_bytes).concat();
    let mut file = [MAGIC, &numbers([version, contents, 0, 1]), name.as_bytes()].concat();
    file.resize(start as usize - 16, 0);
    file.extend([start, 0].map(u64::to_le_bytes).concat());
    file.extend(parts.concat());
    CrateFile::open(Cursor::new(file)).map_err(damaged)
}

fn decode_integers(count: u64, block: &[u8]) -> Result<Vec<i32>> {
    // That section is a plain list of integers, in which -1 stands for none.
    let integers = open_section("FIELDSETS", &[&count.to_le_bytes(), block])?.fieldsets;
    Ok(integers.into_iter().map(|integer| integer.map_or(-1, |bits| bits as i32)).collect())
}

/// The total length of the paths. Each has a name, and a jump that says where its next sibling is and
/// whether a child follows. Jumps that overlap would make the tree exponentially large.
fn measure_paths(tokens: &[String], names: &[i32], jumps: &[i32]) -> Result<usize> {
    let (mut total, mut visits) = (0, 0);
    let mut pending = Vec::from_iter((!jumps.is_empty()).then_some((0, 0)));
    while let Some((index, parent_bytes)) = pending.pop() {
        visits += 1;
        let Some((&jump, name)) =
            jumps.get(index).zip(names.get(index)).filter(|_| visits <= jumps.len())
        else {
            return Err(damaged("its paths form no tree"));
        };
        let name = tokens.get(name.unsigned_abs() as usize).filter(|_| index > 0);
        let bytes = parent_bytes + 1 + name.map_or(0, String::len);
        if bytes > MAX_PATH_BYTES {
            return Err(broken!("a prim's path is longer than {MAX_PATH_BYTES} bytes"));
        }
        total += bytes;
        if jump >= 0 {
            pending.push((index + jump.max(1) as usize, parent_bytes));
        }
        if jump > 0 || jump == -1 {
            pending.push((index + 1, bytes));
        }
    }
    Ok(total)
}

/// Walks a value as the library will, and charges what it expands to.
pub(super) struct ValueCheck<'a, R> {
    pub bytes: &'a [u8],
    pub file: &'a CrateFile<R>,
    pub loading: &'a LoadContext<'a>,
}

impl<R> ValueCheck<'_, R> {
    pub fn value(&self, rep: u64, depth: usize) -> Result<()> {
        let reader = &mut Reader::at(self.bytes, payload_of(rep));
        let (kind, is_array) = (type_of(rep), rep & IS_ARRAY != 0);
        match kind {
            _ if rep & IS_ARRAY_EDIT != 0 => Err(unknown_type(kind)),
            STRING | ASSET_PATH | PATH_EXPRESSION if is_array => {
                self.list(reader, STRING_VECTOR, depth)
            }
            1..=30 | TIME_CODE if is_array => self.array(rep, depth),
            DOUBLE_VECTOR => self.array(rep, depth),
            STRING => self.name(STRING_VECTOR, payload_of(rep)),
            TOKEN | ASSET_PATH => self.name(TOKEN_VECTOR, payload_of(rep)),
            1..=30 | 42..=44 | VALUE_BLOCK | TIME_CODE | PATH_EXPRESSION | PAYLOAD => Ok(()),
            DICTIONARY if rep & IS_INLINED != 0 => Ok(()),
            DICTIONARY => self.dictionary(reader, depth),
            TOKEN_LIST_OP..=39 | PAYLOAD_LIST_OP => {
                // Each bit but the first announces a list.
                let lists = (reader.number::<1>()? & 0x7E).count_ones();
                (0..lists).try_for_each(|_| self.list(reader, kind, depth))
            }
            PATH_VECTOR | TOKEN_VECTOR | STRING_VECTOR | VARIANT_SELECTIONS | LAYER_OFFSETS
            | RELOCATES => self.list(reader, kind, depth),
            _ => Err(unknown_type(kind)),
        }
    }

    fn array(&self, rep: u64, depth: usize) -> Result<()> {
        let reader = &mut Reader::at(self.bytes, payload_of(rep));
        let (kind, version) = (type_of(rep), self.file.version().minor);
        let count = match version {
            _ if payload_of(rep) == 0 => 0,
            ..5 => reader.number::<8>()? >> 32,
            5..7 => reader.number::<4>()?,
            7.. => reader.number::<8>()?,
        };
        let is_integer = matches!(kind, 3..=6) && version >= 5;
        let is_float = matches!(kind, 7..=9 | DOUBLE_VECTOR | TIME_CODE) && version >= 6;
        if kind == TOKEN {
            return (0..count).try_for_each(|_| self.name(TOKEN_VECTOR, reader.number::<4>()?));
        }
        let bytes_each = usize::from(*ELEMENT_BYTES.get(usize::from(kind)).unwrap_or(&8));
        if rep & IS_COMPRESSED != 0 && count >= 4 && (is_integer || is_float) {
            if is_float && reader.number::<1>()? == u64::from(b't') {
                let table = reader.number::<4>()?;
                reader.take(table, bytes_each)?;
            }
            reader.compressed(count)?;
            return self.loading.reserve_decompressed(count as usize, 8 + bytes_each, "numbers");
        }
        let bytes = reader.take(count, bytes_each)?.len();
        // The entries of a dictionary can all name the same array.
        self.loading.reserve(if depth > 0 { bytes } else { 0 }, 1, "bytes of metadata")
    }

    /// Walks a count and that many items of a value of the type `kind`.
    fn list(&self, reader: &mut Reader, kind: u8, depth: usize) -> Result<()> {
        for _ in 0..reader.number::<8>()? {
            match kind {
                TOKEN_LIST_OP | TOKEN_VECTOR => self.name(TOKEN_VECTOR, reader.number::<4>()?)?,
                STRING_LIST_OP | STRING_VECTOR => {
                    self.name(STRING_VECTOR, reader.number::<4>()?)?
                }
                PATH_LIST_OP | PATH_VECTOR => self.name(PATH_VECTOR, reader.number::<4>()?)?,
                VARIANT_SELECTIONS | RELOCATES => {
                    let table = if kind == RELOCATES { PATH_VECTOR } else { STRING_VECTOR };
                    (0..2).try_for_each(|_| self.name(table, reader.number::<4>()?))?;
                }
                REFERENCE_LIST_OP | PAYLOAD_LIST_OP => {
                    self.name(STRING_VECTOR, reader.number::<4>()?)?;
                    self.name(PATH_VECTOR, reader.number::<4>()?)?;
                    if kind == REFERENCE_LIST_OP || self.file.version().minor >= 8 {
                        reader.take(1, 16)?;
                    }
                    if kind == REFERENCE_LIST_OP {
                        self.dictionary(reader, depth)?;
                    }
                }
                // The rest are layer offsets, and list ops of integers of either width.
                _ => {
                    let bytes = if kind == LAYER_OFFSETS { 16 } else { 4 << (kind & 1) };
                    self.loading.reserve(1, reader.take(1, bytes)?.len(), "number")?;
                }
            }
        }
        Ok(())
    }

    fn dictionary(&self, reader: &mut Reader, depth: usize) -> Result<()> {
        if depth > MAX_DICTIONARY_DEPTH {
            return Err(broken!("its dictionaries nest more than {MAX_DICTIONARY_DEPTH} deep"));
        }
        for _ in 0..reader.number::<8>()? {
            self.loading.reserve(4, ENTRY_BYTES, "entries")?;
            self.name(STRING_VECTOR, reader.number::<4>()?)?;
            self.value(reader.jump()?.number::<8>()?, depth + 1)?;
        }
        Ok(())
    }

    /// Charges a copy of a token, a string or a path, from the table that `vector` indexes.
    fn name(&self, vector: u8, index: u64) -> Result<()> {
        let CrateFile { tokens, strings, paths, .. } = self.file;
        let index = index as u32 as usize;
        let length = match vector {
            PATH_VECTOR => paths.get(index).map(|path| path.as_str().len()),
            STRING_VECTOR => strings.get(index).and_then(|&i| tokens.get(i)).map(String::len),
            _ => tokens.get(index).map(String::len),
        };
        let length = length.ok_or_else(|| damaged("it uses a name that it does not have"))?;
        self.loading.reserve_decompressed(1, size_of::<String>() + length, "name")
    }
}

fn unknown_type(kind: u8) -> LoadError {
    LoadError::unsupported(
        format!("it has a value of the type {kind} where another is expected"),
        "Flatten it with usdcat",
    )
}
