//! Lines, words and numbers, as the text formats write them.

mod blocks;
mod json;
mod lines;
mod number_format;
mod words;

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

pub(crate) use self::blocks::TextBlocks;
pub use self::json::replace_non_finite;
pub(crate) use self::lines::Lines;
pub(crate) use self::number_format::NumberFormat;
pub(crate) use self::words::{Words, quoted};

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

/// A name without the differences that file systems make: its case, and how accents are composed.
pub(crate) fn fold(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}
