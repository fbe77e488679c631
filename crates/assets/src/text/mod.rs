//! Lines, words and numbers, as the text formats write them.

mod blocks;
mod lines;
mod words;

use std::borrow::Cow;

pub(crate) use self::blocks::Blocks;
pub(crate) use self::lines::Lines;
pub(crate) use self::words::{Words, quoted};

/// UTF-8, or whatever a byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Drops what archives and other systems change in a name: its case, and how accents are spelled.
pub(crate) fn fold(name: &str) -> String {
    let mut folded = String::new();
    for letter in name.chars().flat_map(char::to_lowercase) {
        match letter {
            '\u{300}'..='\u{36F}' => {
                folded.pop();
                folded.push(char::REPLACEMENT_CHARACTER);
            }
            '\u{C0}'..='\u{24F}' => folded.push(char::REPLACEMENT_CHARACTER),
            _ => folded.push(letter),
        }
    }
    folded
}
