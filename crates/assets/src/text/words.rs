//! Words and numbers within a line.

use super::NumberFormat;
use crate::loading::{Result, broken};

/// The unread words of a line. Where a word is expected, `#` starts a comment.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    pub fn new(line: &'a [u8]) -> Self {
        Self(line)
    }

    /// Skips to the next word, and tells whether there is none.
    #[inline]
    pub fn is_finished(&mut self) -> bool {
        self.0 = self.0.trim_ascii_start();
        matches!(self.0, [] | [b'#', ..])
    }

    /// The rest of the line, with any comment.
    pub fn rest(self) -> &'a [u8] {
        self.0.trim_ascii()
    }

    /// The next number, which need not be finite. `number_format` parses and notes any that is not
    /// plain.
    #[inline(always)]
    pub fn number(&mut self, number_format: &mut NumberFormat) -> Result<f64> {
        self.0 = self.0.trim_ascii_start();
        match fast_float2::parse_partial::<f64, _>(self.0) {
            Ok((number, length)) if (number as f32).is_finite() && self.ends_at(length) => {
                self.0 = &self.0[length..];
                Ok(number)
            }
            _ => number_format.read(self.next().ok_or("a number is missing")?),
        }
    }

    /// The next number, which is an option's value and so must be finite.
    pub fn setting(&mut self) -> Result<f64> {
        let word = self.clone().next();
        let number = self.number(&mut NumberFormat::default())?;
        if !(number as f32).is_finite() {
            return Err(broken!("{} is not a finite number", quoted(word.unwrap_or_default())));
        }
        Ok(number)
    }

    /// Fills the start of `numbers` with as many as there are, and returns how many that is.
    #[inline]
    pub fn numbers(
        &mut self,
        numbers: &mut [f64],
        least: usize,
        number_format: &mut NumberFormat,
    ) -> Result<usize> {
        for (count, number) in numbers.iter_mut().enumerate() {
            if count >= least && self.is_finished() {
                return Ok(count);
            }
            *number = self.number(number_format)?;
        }
        Ok(numbers.len())
    }

    /// Up to three whole numbers between slashes, as in `1/2/3`, with `None` for those left out.
    #[inline]
    pub fn indices(&mut self) -> Result<[Option<i64>; 3]> {
        /// More digits would overflow, and no file has that many vertices.
        const MAX_DIGITS: usize = 18;
        let mut indices = [None; 3];
        let mut rest = self.0;
        for index in &mut indices {
            let (sign, digits) = match rest {
                [b'-', digits @ ..] => (-1, digits),
                [b'+', digits @ ..] => (1, digits),
                digits => (1, digits),
            };
            let mut value = 0;
            let mut count = 0;
            while let Some(digit @ b'0'..=b'9') = digits.get(count).filter(|_| count < MAX_DIGITS) {
                value = value * 10 + i64::from(digit - b'0');
                count += 1;
            }
            if count > 0 {
                *index = Some(sign * value);
                rest = &digits[count..];
            }
            let [b'/', after @ ..] = rest else { break };
            rest = after;
        }
        if indices[0].is_none() || !self.ends_at(self.0.len() - rest.len()) {
            return Err(broken!("{} is not an index", quoted(self.next().unwrap_or_default())));
        }
        self.0 = rest;
        Ok(indices)
    }

    #[inline]
    fn ends_at(&self, length: usize) -> bool {
        match self.0.get(length) {
            // Microsoft's C library prints NaN as 1.#IND.
            Some(b'#') => !self.0[..length].ends_with(b"."),
            next => next.is_none_or(u8::is_ascii_whitespace),
        }
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.is_finished() {
            return None;
        }
        let end = self.0.iter().position(u8::is_ascii_whitespace).unwrap_or(self.0.len());
        self.0.split_off(..end)
    }
}

/// The start of a word of the file, made safe to print.
pub(crate) fn quoted(word: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&word[..word.len().min(40)]))
}
