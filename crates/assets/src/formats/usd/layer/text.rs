//! Parses USDA, after a scan that refuses what would exhaust the library's parser, and respells what
//! that does not know.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use openusd::sdf;
use openusd::usda::parser::Parser;

use super::MAX_PATH_BYTES;
use crate::loading::{LoadContext, Result, broken};

/// The parser recurses into each bracket.
const MAX_NESTING: usize = 512;
/// The parser compares each property of a prim with all the others.
const MAX_PROPERTY_WORDS: usize = 30_000;

pub(super) fn parse(text: &str, loading: &LoadContext) -> Result<sdf::Data> {
    let mut scan = Scan { text, ..Scan::default() };
    scan.run().map_err(|error| error.at(format_args!("line {}", scan.line())))?;
    loading.reserve(scan.path_bytes, 1, "bytes of paths")?;
    let text = scan.respelled();
    let mut parser = Parser::new(&text);
    parser.parse().map(sdf::Data::from_specs).map_err(|error| {
        let line = parser.last_error_highlight().map_or(1, |place| place.line);
        broken!("line {line}: {:.200}", error.root_cause().to_string())
    })
}

/// What lies between two brackets.
#[derive(Clone, Copy, Default)]
struct Block {
    is_body: bool,
    /// The length of the path of the prim or variant that the block belongs to.
    path_bytes: usize,
    /// The length of the latest string, which names the prim or variant whose body comes next.
    name_bytes: usize,
    property_words: usize,
}

#[derive(Default)]
struct Scan<'a> {
    text: &'a str,
    position: usize,
    block: Block,
    outer: Vec<Block>,
    /// Roughly what the paths of all specs will take.
    path_bytes: usize,
    edits: Vec<(Range<usize>, Cow<'static, str>)>,
}

impl<'a> Scan<'a> {
    fn run(&mut self) -> Result<()> {
        while let Some(&byte) = self.text.as_bytes().get(self.position) {
            let start = self.position;
            self.position += 1;
            match byte {
                b'0'..=b'9' | b' ' | b',' | b'.' | b'-' => {}
                b'(' | b'[' | b'{' => self.open(byte)?,
                b')' | b']' | b'}' => self.block = self.outer.pop().unwrap_or_default(),
                b'#' => self.skip_line(),
                b'/' if self.rest().starts_with('/') => {
                    self.edits.push((start..start + 1, "#".into()));
                    self.skip_line();
                }
                b'/' if self.rest().starts_with('*') => {
                    self.position += 1;
                    self.skip_past(b"*/");
                }
                b'"' | b'\'' => {
                    self.skip_string(byte);
                    self.block.name_bytes = self.position - start;
                }
                b'@' => self.asset_path(start),
                b'<' => {
                    self.skip_past(b">");
                    check_path(self.position - start)?;
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => self.word(start)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn open(&mut self, bracket: u8) -> Result<()> {
        let is_body = bracket == b'{';
        let path_bytes = self.block.path_bytes + if is_body { self.block.name_bytes } else { 0 };
        self.outer.push(self.block);
        self.block = Block { is_body, path_bytes, ..Block::default() };
        if self.outer.len() > MAX_NESTING {
            return Err(broken!("its brackets nest more than {MAX_NESTING} deep"));
        }
        self.path_bytes += if is_body { path_bytes } else { 0 };
        check_path(path_bytes)
    }

    fn word(&mut self, start: usize) -> Result<()> {
        let is_letter = |c: char| c.is_ascii_alphanumeric() || "_:".contains(c) || !c.is_ascii();
        let text = &self.text[start..];
        let word = &text[..text.find(|c| !is_letter(c)).unwrap_or(text.len())];
        self.position = start + word.len();
        let respelling: Option<Cow<str>> = match word {
            "uint" | "uint64" if self.rest().starts_with('[') => Some("double".into()),
            "pathExpression" => Some("string".into()),
            "add" | "append" | "prepend" if self.rest().starts_with(" inactiveIds") => {
                Some("".into())
            }
            _ if !word.is_ascii() => {
                Some(word.escape_default().to_string().replace(['\\', '{', '}'], "_").into())
            }
            _ => None,
        };
        self.edits.extend(respelling.map(|new| (start..self.position, new)));
        if self.block.is_body {
            self.path_bytes += self.block.path_bytes;
            // A child's specifier makes up for its type's name.
            self.block.property_words = match word {
                "def" | "over" | "class" => self.block.property_words.saturating_sub(1),
                _ => self.block.property_words + 1,
            };
        }
        if self.block.property_words > MAX_PROPERTY_WORDS {
            return Err("a prim has too many properties. Save the file as USDC".into());
        }
        Ok(())
    }

    fn asset_path(&mut self, start: usize) {
        if self.skip_tripled(b'@') {
            return;
        }
        self.skip_past(b"@");
        // The parser takes a string as a time sample, but no asset path.
        let path = &self.text[start..self.position];
        if self.text[..start].trim_end().ends_with(':') && !path.contains('"') {
            self.edits
                .push((start..self.position, path.replace('\\', "/").replace('@', "\"").into()));
        }
    }

    fn skip_string(&mut self, quote: u8) {
        if self.skip_tripled(quote) {
            return;
        }
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.position) {
            self.position = bytes.len().min(self.position + if byte == b'\\' { 2 } else { 1 });
            if byte == quote {
                break;
            }
        }
    }

    /// Skips text between tripled marks, if the mark that was just read starts any.
    fn skip_tripled(&mut self, mark: u8) -> bool {
        let inside = self.rest().as_bytes().strip_prefix(&[mark; 2]);
        let length = inside.and_then(|inside| memmem::find(inside, &[mark; 3]));
        self.position += length.map_or(0, |length| length + 5);
        length.is_some()
    }

    fn skip_line(&mut self) {
        self.position += self.rest().find(['\r', '\n']).unwrap_or(self.rest().len());
    }

    fn skip_past(&mut self, end: &[u8]) {
        let rest = self.rest().as_bytes();
        self.position += memmem::find(rest, end).map_or(rest.len(), |place| place + end.len());
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn line(&self) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..self.position]).count()
    }

    fn respelled(&self) -> Cow<'a, str> {
        if self.edits.is_empty() {
            return self.text.into();
        }
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in &self.edits {
            text.extend([&self.text[copied..range.start], new]);
            copied = range.end;
        }
        (text + &self.text[copied..]).into()
    }
}

fn check_path(bytes: usize) -> Result<()> {
    if bytes > MAX_PATH_BYTES {
        return Err(broken!("a prim's path is longer than {MAX_PATH_BYTES} bytes"));
    }
    Ok(())
}
