//! Walks XML tag by tag, since a tree of a slicer's millions of triangles would not fit in memory.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::loading::{LoadContext, LoadError, Result, broken};
use crate::text::{self, NumberFormat, Words, quoted};

const MAX_DEPTH: usize = 1024;

pub(super) struct Stream<'a> {
    reader: Reader<&'a [u8]>,
    /// How many elements are open.
    depth: usize,
    number_format: NumberFormat,
}

/// The start of an element.
pub(super) struct Tag<'a> {
    start: BytesStart<'a>,
    /// How many elements are open where its children are, if it can have any.
    inside: Option<usize>,
}

/// Gives `read` the root element of a document. An error gets the number of its line.
pub(super) fn parse<T>(
    bytes: &[u8],
    loading: &LoadContext,
    read: impl for<'a> FnOnce(&mut Stream<'a>, Tag<'a>) -> Result<T>,
) -> Result<T> {
    let text = text::decode(bytes);
    let reader = Reader::from_str(&text);
    let mut stream = Stream { reader, depth: 0, number_format: NumberFormat::default() };
    let outcome = match stream.next_at(0) {
        Ok(Some(root)) => read(&mut stream, root),
        Ok(None) => Err("it has no XML element".into()),
        Err(error) => Err(error),
    };
    let value = outcome.map_err(|error| {
        let read = &text.as_bytes()[..text.len().min(stream.reader.buffer_position() as usize)];
        error.at(format_args!("line {}", 1 + memchr::memchr_iter(b'\n', read).count()))
    })?;
    stream.number_format.rule_out_thousands();
    stream.number_format.report(loading)?;
    Ok(value)
}

impl<'a> Stream<'a> {
    /// The next child of an element. What is left of the child before it is skipped.
    #[inline]
    pub fn child_of(&mut self, parent: &Tag) -> Result<Option<Tag<'a>>> {
        parent.inside.map_or(Ok(None), |depth| self.next_at(depth))
    }

    /// The text that an element begins with, right after its tag was read.
    pub fn text_of(&self, tag: &Tag) -> &'a [u8] {
        let rest = if tag.inside.is_some() { *self.reader.get_ref() } else { &[] };
        rest[..memchr::memchr(b'<', rest).unwrap_or(0)].trim_ascii()
    }

    fn next_at(&mut self, depth: usize) -> Result<Option<Tag<'a>>> {
        while self.depth >= depth {
            match self.reader.read_event().map_err(|error| error.to_string())? {
                Event::Empty(start) if self.depth == depth => {
                    return Ok(Some(Tag { start, inside: None }));
                }
                Event::Start(_) if self.depth == MAX_DEPTH => {
                    return Err(broken!("its elements nest more than {MAX_DEPTH} deep"));
                }
                Event::Start(start) => {
                    self.depth += 1;
                    if self.depth == depth + 1 {
                        return Ok(Some(Tag { start, inside: Some(self.depth) }));
                    }
                }
                Event::End(_) => self.depth = self.depth.saturating_sub(1),
                Event::DocType(text) if memchr::memmem::find(&text, b"<!ENTITY").is_some() => {
                    return Err(LoadError::unsupported(
                        "it declares XML entities",
                        "3MF forbids them, so export it again",
                    ));
                }
                Event::Eof if self.depth == 0 => break,
                Event::Eof => return Err("it ends within an element".into()),
                _ => {}
            }
        }
        Ok(None)
    }

    #[inline]
    pub fn number(&mut self, value: &[u8]) -> Result<f64> {
        Words::new(value).number(&mut self.number_format)
    }

    /// The numbers in an attribute, which are none if the tag lacks it.
    pub fn numbers(&mut self, tag: &Tag, name: &str) -> Result<Vec<f64>> {
        let text = tag.get(name)?.unwrap_or_default();
        text.split_ascii_whitespace().map(|word| self.number(word.as_bytes())).collect()
    }
}

/// A whole number that is an id or an index.
#[inline]
pub(super) fn index(value: &[u8]) -> Result<u32> {
    let parsed = str::from_utf8(value.trim_ascii()).ok().and_then(|text| u32::from_str(text).ok());
    parsed.ok_or_else(|| broken!("{} is not an index", quoted(value)))
}

impl Tag<'_> {
    /// The element's name, without its namespace's prefix.
    #[inline]
    pub fn name(&self) -> &[u8] {
        self.start.local_name().into_inner()
    }

    /// The attributes' names, with any prefix, and their values as they are written.
    #[inline]
    pub fn attributes(&self) -> impl Iterator<Item = Result<(&[u8], Cow<'_, [u8]>)>> {
        let mut attributes = self.start.attributes();
        attributes.with_checks(false);
        attributes.map(|attribute| match attribute {
            Ok(attribute) => Ok((attribute.key.into_inner(), attribute.value)),
            Err(error) => Err(error.to_string().into()),
        })
    }

    /// The value of an attribute of this name, in any namespace.
    pub fn get(&self, name: &str) -> Result<Option<String>> {
        for attribute in self.attributes() {
            let (key, value) = attribute?;
            if key.rsplit(|&c| c == b':').next() == Some(name.as_bytes())
                && !key.starts_with(b"xmlns")
            {
                let value = String::from_utf8_lossy(&value);
                // Some writers leave an ampersand in a name as it is.
                let unescaped = quick_xml::escape::unescape(&value);
                return Ok(Some(unescaped.as_deref().unwrap_or(&value).into()));
            }
        }
        Ok(None)
    }

    pub fn index(&self, name: &str) -> Result<Option<u32>> {
        let value = self.get(name)?.filter(|value| !value.is_empty());
        value.map(|value| index(value.as_bytes())).transpose()
    }

    pub fn required_index(&self, name: &str) -> Result<u32> {
        self.index(name)?.ok_or_else(|| self.lacks(name))
    }

    pub fn indices(&self, name: &str) -> Result<Vec<u32>> {
        let text = self.get(name)?.unwrap_or_default();
        text.split_ascii_whitespace().map(|word| index(word.as_bytes())).collect()
    }

    pub fn lacks(&self, name: &str) -> LoadError {
        broken!("<{}> has no {name}", String::from_utf8_lossy(self.name()))
    }
}
