//! Lines, words and numbers, as the text formats write them.

mod blocks;
mod lines;
mod words;

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

pub(crate) use self::blocks::Blocks;
pub(crate) use self::lines::Lines;
pub(crate) use self::words::{Words, quoted};

/// UTF-8, or whatever a byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether two names differ only as archives and other systems change them: in their case, in how
/// accents are spelled, or in a letter that was not UTF-8.
pub(crate) fn are_alike(a: &str, b: &str) -> bool {
    let is_unknown = [a, b].iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER));
    if is_unknown { fold(a) == fold(b) } else { letters(a).eq(letters(b)) }
}

/// The same for all names that are [alike](are_alike).
pub(crate) fn fold(name: &str) -> String {
    letters(name).map(|c| if c.is_ascii() { c } else { char::REPLACEMENT_CHARACTER }).collect()
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.nfc().flat_map(char::to_lowercase)
}
