//! Splits text into lines, whichever way they end.

/// Lines without their ends, which are LF, CRLF or CR.
pub(crate) struct Lines<'a> {
    rest: &'a [u8],
    number: usize,
    joined: Vec<u8>,
}

impl<'a> Lines<'a> {
    /// The lines of `text`, which has `before` lines of the file before it.
    pub fn new(text: &'a [u8], before: usize) -> Self {
        Self { rest: text, number: before, joined: Vec::new() }
    }

    /// The number of the last line read, counting from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The next line with those that a backslash joins to it, and the number of the first.
    #[inline]
    pub fn statement(&mut self) -> Option<(usize, &[u8])> {
        let mut line = self.next()?;
        let number = self.number;
        if continued(line).is_none() {
            return Some((number, line));
        }
        self.joined.clear();
        while let Some(start) = continued(line) {
            self.joined.extend(start.iter().chain(b" "));
            line = self.next().unwrap_or_default();
        }
        self.joined.extend(line);
        Some((number, &self.joined))
    }
}

/// A continued line without its backslash. A backslash that ends a comment or a name continues
/// nothing: it belongs to a Windows path, or is half of a Shift-JIS character.
#[inline]
fn continued(line: &[u8]) -> Option<&[u8]> {
    const NAMING: [&str; 8] = ["o ", "g ", "usemtl", "newmtl", "mtllib", "map_", "bump", "norm"];
    let start = line.trim_ascii_end().strip_suffix(b"\\")?;
    let ends_name = !start.last().is_some_and(u8::is_ascii_whitespace)
        && start.trim_ascii().iter().any(u8::is_ascii_whitespace)
        && NAMING.iter().any(|keyword| start.trim_ascii_start().starts_with(keyword.as_bytes()));
    (!ends_name && !start.contains(&b'#')).then_some(start)
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len());
        let (line, rest) = self.rest.split_at(end);
        self.rest = match rest {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
            [] => rest,
        };
        self.number += 1;
        Some(line)
    }
}
