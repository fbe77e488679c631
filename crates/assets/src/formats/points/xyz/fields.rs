//! Splits a line into fields, whatever separates them.

use crate::text::{NumberFormat, Words};

/// What stands between fields, besides any white space.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Separator {
    #[default]
    Space,
    Comma,
    Semicolon,
}

impl Separator {
    /// The separator of a row. Commas are decimal if three numbers stand apart without them.
    pub fn of(line: &[u8]) -> Self {
        let line = without_comment(line);
        if line.contains(&b';') {
            Self::Semicolon
        } else if !line.contains(&b',')
            || Self::Space.split(line).take(3).filter_map(number_of).count() == 3
        {
            Self::Space
        } else {
            Self::Comma
        }
    }

    /// The fields of a row, without their quotes. A field between two separators may be empty.
    #[inline]
    pub fn split(self, line: &[u8]) -> impl Iterator<Item = &[u8]> {
        let mark = match self {
            Self::Space => None,
            Self::Comma => Some(b','),
            Self::Semicolon => Some(b';'),
        };
        let mut rest = line;
        std::iter::from_fn(move || {
            rest = rest.trim_ascii_start();
            if matches!(rest, [] | [b'#', ..]) {
                return None;
            }
            let is_end = |&byte: &u8| byte.is_ascii_whitespace() || Some(byte) == mark;
            let field = rest.split_off(..rest.iter().position(is_end).unwrap_or(rest.len()))?;
            if let Some((&next, after)) = rest.trim_ascii_start().split_first()
                && Some(next) == mark
            {
                rest = after;
            }
            Some(if let [b'"', inside @ .., b'"'] = field { inside } else { field })
        })
    }
}

fn without_comment(line: &[u8]) -> &[u8] {
    line.split(|&byte| byte == b'#').next().unwrap_or_default()
}

pub(super) fn number_of(field: &[u8]) -> Option<f64> {
    Words::new(field).number(&mut NumberFormat::default()).ok()
}

/// The number on a line that has nothing but a whole number.
#[inline]
pub(super) fn count_of(line: &[u8]) -> Option<u32> {
    let digits = Some(line.trim_ascii()).filter(|word| word.iter().all(u8::is_ascii_digit))?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// The names in a line such as `//X,Y,Z` or `"x (m)" "y (m)"`, as lower-case letters and digits,
/// without units.
pub(super) fn names(line: &[u8]) -> Vec<String> {
    let line = String::from_utf8_lossy(line).to_ascii_lowercase();
    let marks: &[char] = if line.contains([',', ';', '\t']) { &[',', ';', '\t'] } else { &[' '] };
    let name = |field: &str| -> String {
        let before_unit = field.split(['(', '[']).next().unwrap_or_default();
        before_unit.chars().filter(|letter| letter.is_alphanumeric()).collect()
    };
    let mut names = Vec::from_iter(line.split(marks).map(name));
    // Between commas, a column may have no name, as the index of a pandas table has none.
    names.retain(|name| !name.is_empty() || marks.len() > 1);
    names.pop_if(|last| last.is_empty());
    names
}
