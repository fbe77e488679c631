//! Lines, words and numbers, as the text formats write them.

mod blocks;
mod json;
mod lines;
mod number_format;
mod words;
#[cfg(any(feature = "collada", feature = "mjcf", feature = "urdf"))]
pub(crate) mod xml;

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

pub(crate) use self::blocks::TextBlocks;
pub use self::json::replace_non_finite;
pub(crate) use self::lines::Lines;
pub(crate) use self::number_format::NumberFormat;
pub(crate) use self::words::{Words, quoted};

/// The byte order mark of UTF-8.
pub(crate) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Decodes UTF-8, or whatever a byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The comments that a text begins with, in which exporters name themselves.
pub(crate) fn header(text: &[u8]) -> String {
    let lines = Lines::new(text, 0).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let comments: Vec<_> = lines.take_while(|line| line.starts_with(b"#")).take(16).collect();
    String::from_utf8_lossy(&comments.join(&b'\n')).into_owned()
}

/// Whether two names differ only as archives and other systems change them: in their case, in how
/// accents are composed, or in a letter that was not UTF-8. Windows exporters write such letters.
pub(crate) fn are_alike(a: &str, b: &str) -> bool {
    let is_unknown = [a, b].iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER));
    if is_unknown { fold(a) == fold(b) } else { letters(a).eq(letters(b)) }
}

/// A key that is the same for all names that are [alike](are_alike).
pub(crate) fn fold(name: &str) -> String {
    letters(name).map(|c| if c.is_ascii() { c } else { char::REPLACEMENT_CHARACTER }).collect()
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.nfc().flat_map(char::to_lowercase)
}
