//! The header of a PCD file: its fields, its size and its encoding.

use crate::loading::{Result, broken};
use crate::text::{Lines, UTF8_MARK, Words, quoted};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Ascii,
    Binary,
    /// LZF, of all the values of one field after all those of the field before.
    Compressed,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

pub(super) struct Field {
    pub name: String,
    pub kind: Kind,
    /// The bytes of one value.
    pub size: usize,
    /// The number of values.
    pub count: usize,
}

impl Field {
    pub fn bytes(&self) -> usize {
        self.size * self.count
    }

    pub fn is_padding(&self) -> bool {
        self.name == "_"
    }

    /// The first value in `bytes`, without regard to its kind.
    #[inline]
    pub fn bits(&self, bytes: &[u8]) -> u64 {
        bytes[..self.size].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    #[inline]
    pub fn number(&self, bytes: &[u8]) -> f64 {
        let (bits, unused) = (self.bits(bytes), 64 - 8 * self.size);
        match (self.kind, self.size) {
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
            (Kind::Signed, _) => ((bits << unused).cast_signed() >> unused) as f64,
            (Kind::Unsigned, _) => bits as f64,
        }
    }
}

pub(super) struct Header {
    pub fields: Vec<Field>,
    pub points: u64,
    pub is_organized: bool,
    pub encoding: Encoding,
    pub lines: usize,
    pub bytes: usize,
}

/// The words after each keyword. Files before version 0.7 lack some.
#[derive(Default)]
struct Entries<'a> {
    names: Vec<&'a [u8]>,
    sizes: Vec<&'a [u8]>,
    kinds: Vec<&'a [u8]>,
    counts: Vec<&'a [u8]>,
}

impl Header {
    /// Reads the header at the start of `text`.
    pub fn read(text: &[u8]) -> Result<Self> {
        let mut lines = Lines::new(text.strip_prefix(UTF8_MARK).unwrap_or(text), 0);
        let mut entries = Entries::default();
        let (mut width, mut height, mut points) = (None, 1, None);
        let encoding = loop {
            let mut words =
                Words::new(lines.next().ok_or("it has no PCD header that ends in DATA")?);
            let keyword = words.next().unwrap_or_default().to_ascii_uppercase();
            let value = words.clone().next().unwrap_or_default();
            match &keyword[..] {
                b"FIELDS" | b"COLUMNS" => entries.names = words.collect(),
                b"SIZE" => entries.sizes = words.collect(),
                b"TYPE" => entries.kinds = words.collect(),
                b"COUNT" => entries.counts = words.collect(),
                b"WIDTH" => width = Some(whole::<u64>("WIDTH", value)?),
                b"HEIGHT" => height = whole("HEIGHT", value)?,
                b"POINTS" => points = Some(whole("POINTS", value)?),
                b"DATA" => break Encoding::named(value)?,
                _ => {}
            }
        };
        let points = points.or(width.map(|width| width.saturating_mul(height)));
        Ok(Self {
            fields: entries.fields()?,
            points: points.ok_or("its header has neither POINTS nor WIDTH")?,
            is_organized: height > 1,
            encoding,
            lines: lines.number(),
            bytes: text.len() - lines.rest().len(),
        })
    }
}

impl Encoding {
    fn named(word: &[u8]) -> Result<Self> {
        match &word.to_ascii_lowercase()[..] {
            b"ascii" => Ok(Self::Ascii),
            b"binary" => Ok(Self::Binary),
            b"binary_compressed" => Ok(Self::Compressed),
            _ => {
                Err(broken!("its DATA is {}, not ascii, binary or binary_compressed", quoted(word)))
            }
        }
    }
}

impl Entries<'_> {
    fn fields(&self) -> Result<Vec<Field>> {
        let expected = self.names.len();
        for (keyword, words) in
            [("SIZE", &self.sizes), ("TYPE", &self.kinds), ("COUNT", &self.counts)]
        {
            if !words.is_empty() && words.len() != expected {
                return Err(broken!("it has {expected} FIELDS, and {} in {keyword}", words.len()));
            }
        }
        (0..expected).map(|index| self.field(index)).collect()
    }

    fn field(&self, index: usize) -> Result<Field> {
        let name = String::from_utf8_lossy(self.names[index]).to_ascii_lowercase();
        let size = self.sizes.get(index).map_or(Ok(4), |word| whole("SIZE", word))?;
        let count = self.counts.get(index).map_or(Ok(1), |word| whole::<u32>("COUNT", word))?;
        let letter = self.kinds.get(index).copied().unwrap_or(b"F");
        let kind = match (letter, size) {
            (b"F" | b"f", 4 | 8) => Kind::Float,
            (b"I" | b"i", 1 | 2 | 4 | 8) => Kind::Signed,
            (b"U" | b"u", 1 | 2 | 4 | 8) => Kind::Unsigned,
            _ => {
                let (name, letter) = (quoted(name.as_bytes()), quoted(letter));
                return Err(broken!("the field {name} cannot have TYPE {letter} and SIZE {size}"));
            }
        };
        Ok(Field { name, kind, size, count: count as usize })
    }
}

fn whole<T: std::str::FromStr>(keyword: &str, word: &[u8]) -> Result<T> {
    let number = str::from_utf8(word).ok().and_then(|digits| digits.parse().ok());
    number.ok_or_else(|| broken!("its {keyword} of {} is not a count", quoted(word)))
}
