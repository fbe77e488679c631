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
