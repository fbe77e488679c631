//! The header of a PLY file: its encoding, elements and properties.

use crate::loading::{LoadError, Result, broken};
use crate::text::{Lines, Words, quoted};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    fn named(name: Option<&[u8]>) -> Result<Self> {
        Ok(match name.unwrap_or_default() {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"int64" => Self::I64,
            b"uint64" => Self::U64,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            other => return Err(broken!("{} is not a type", quoted(other))),
        })
    }

    /// The number in `bytes`, which have this type's size.
    #[inline]
    pub fn decode(self, bytes: &[u8], encoding: Encoding) -> f64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match encoding {
            Encoding::BigEndian => bytes.iter().fold(0, append),
            _ => bytes.iter().rfold(0, append),
        };
        match self {
            Self::I8 => (bits as i8).into(),
            Self::I16 => (bits as i16).into(),
            Self::I32 => (bits as i32).into(),
            Self::I64 => bits as i64 as f64,
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => bits as f64,
        }
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

pub(super) struct Property {
    /// The property's name, in lower case.
    pub name: String,
    pub scalar: Scalar,
    /// The type of the list's length, if the property is a list.
    pub length: Option<Scalar>,
}

pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

impl Element {
    /// The error of a file that is too short for the element.
    pub fn truncated(&self) -> LoadError {
        broken!("it is truncated: it has no room for {} of the element {:?}", self.count, self.name)
    }

    /// The index of the first of `names` that is a property of the right kind.
    pub fn find(&self, names: &[&str], is_list: bool) -> Option<usize> {
        names.iter().find_map(|name| {
            self.properties.iter().position(|p| p.name == *name && p.length.is_some() == is_list)
        })
    }

    /// The indices of the first set of scalars that is there in full.
    pub fn find_all<const N: usize>(&self, sets: &[[&str; N]]) -> Option<[usize; N]> {
        sets.iter().find_map(|set| {
            let found: Option<Vec<_>> = set.iter().map(|name| self.find(&[name], false)).collect();
            found?.try_into().ok()
        })
    }
}

#[derive(Default)]
pub(super) struct Header {
    pub encoding: Option<Encoding>,
    pub elements: Vec<Element>,
    pub texture_files: Vec<String>,
    /// The other comments, in lower case and without spaces.
    comments: Vec<String>,
}

impl Header {
    /// Reads the header, and leaves `lines` at the start of the body.
    pub fn read(lines: &mut Lines) -> Result<Self> {
        if !lines.next().is_some_and(|line| line.trim_ascii().eq_ignore_ascii_case(b"ply")) {
            return Err("it does not begin with \"ply\"".into());
        }
        let mut header = Self::default();
        loop {
            let line = lines.next().ok_or("it is truncated inside its header")?;
            if line.trim_ascii() == b"end_header" {
                return Ok(header);
            }
            let added = header.add(Words::new(line));
            added.map_err(|error| error.at(format!("line {}", lines.number())))?;
        }
    }

    pub fn encoding(&self) -> Result<Encoding> {
        Ok(self.encoding.ok_or("its header names no format")?)
    }

    /// Whether a comment is `wanted`, which is in lower case and has no spaces.
    pub fn has_comment(&self, wanted: &str) -> bool {
        self.comments.iter().any(|comment| comment == wanted)
    }

    fn add(&mut self, mut words: Words) -> Result<()> {
        let name =
            |word: Option<&[u8]>| String::from_utf8_lossy(word.unwrap_or_default()).to_lowercase();
        match words.next() {
            Some(b"format") => {
                self.encoding = Some(match words.next().unwrap_or_default() {
                    b"ascii" => Encoding::Text,
                    b"binary_little_endian" => Encoding::LittleEndian,
                    b"binary_big_endian" => Encoding::BigEndian,
                    other => return Err(broken!("{} is not a format", quoted(other))),
                });
            }
            Some(b"element") => {
                let (name, count) = (name(words.next()), name(words.next()));
                let count = count
                    .parse()
                    .map_err(|_| broken!("{} is not a count", quoted(count.as_bytes())))?;
                self.elements.push(Element { name, count, properties: Vec::new() });
            }
            Some(b"property") => {
                let element =
                    self.elements.last_mut().ok_or("a property comes before any element")?;
                let (length, scalar) = match words.next() {
                    Some(b"list") => {
                        (Some(Scalar::named(words.next())?), Scalar::named(words.next())?)
                    }
                    word => (None, Scalar::named(word)?),
                };
                element.properties.push(Property { name: name(words.next()), scalar, length });
            }
            Some(b"comment") => {
                let first = name(words.next());
                if first == "texturefile" {
                    self.texture_files.push(String::from_utf8_lossy(words.rest()).into_owned());
                } else {
                    self.comments.push(first + &name(Some(words.rest())).replace([' ', '\t'], ""));
                }
            }
            // Any other line is a comment, or the rest of one that a writer broke over two lines.
            _ => {}
        }
        Ok(())
    }
}
