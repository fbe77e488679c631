//! The rows of a PLY file's elements, as numbers, whatever the encoding.

use std::ops::Range;

use super::header::{Element, Encoding, Scalar};
use crate::loading::{LoadContext, Result, broken};
use crate::text::{Lines, NumberFormat, Words};

#[derive(Default)]
pub(super) struct Row {
    numbers: Vec<f64>,
    /// For each property, its part of the numbers.
    spans: Vec<Range<usize>>,
}

impl Row {
    pub fn scalar(&self, property: usize) -> f64 {
        self.numbers[self.spans[property].start]
    }

    pub fn list(&self, property: usize) -> &[f64] {
        &self.numbers[self.spans[property].clone()]
    }

    fn fill(
        &mut self,
        element: &Element,
        mut next: impl FnMut(Scalar) -> Result<f64>,
    ) -> Result<()> {
        self.numbers.clear();
        self.spans.clear();
        for property in &element.properties {
            let length = property.length.map_or(Ok(1.0), &mut next)?;
            if f64::from(length as u32) != length {
                return Err(broken!("{length} is not the length of a list"));
            }
            let start = self.numbers.len();
            for _ in 0..length as u32 {
                self.numbers.push(next(property.scalar)?);
            }
            self.spans.push(start..self.numbers.len());
        }
        Ok(())
    }
}

/// How the rows of a text lie on its lines.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    OneOnEachLine,
    /// A row may take several whole lines, as RealSense's vertices do, or share one with others.
    Wrapped,
}

pub(super) struct Rows<'a> {
    encoding: Encoding,
    layout: Layout,
    lines: Lines<'a>,
    /// What is left of the last line.
    words: Words<'a>,
    bytes: &'a [u8],
    pub number_format: NumberFormat,
    /// The number of rows read so far, in a text file.
    pub rows_read: usize,
}

impl<'a> Rows<'a> {
    pub fn new(encoding: Encoding, layout: Layout, after_header: &Lines<'a>) -> Self {
        let bytes = after_header.rest();
        let words = Words::new(&[]);
        let lines = Lines::new(bytes, after_header.number());
        Self {
            encoding,
            layout,
            lines,
            words,
            bytes,
            number_format: NumberFormat::default(),
            rows_read: 0,
        }
    }

    /// Refuses an element that cannot be whole, since each property takes at least a byte.
    pub fn check_room(&self, element: &Element) -> Result<()> {
        if element.count.saturating_mul(element.properties.len()) > self.bytes.len() {
            return Err(element.truncated());
        }
        Ok(())
    }

    /// Reads the rows of the element that comes next.
    pub fn read(
        &mut self,
        element: &Element,
        loading: &LoadContext,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        const ROWS_IN_A_STEP: usize = 1 << 16;
        let Element { name, count, properties } = element;
        self.check_room(element)?;
        let mut row = Row::default();
        let mut has_surplus = false;
        for index in 0..if properties.is_empty() { 0 } else { *count } {
            let filled = match self.encoding {
                Encoding::Text => {
                    self.text_row(element, &mut row).map(|surplus| has_surplus |= surplus)
                }
                _ => row.fill(element, |scalar| self.binary_number(scalar)),
            };
            filled.and_then(|()| visit(&row)).map_err(|error| {
                let error = error.at(format!("{} {index}", name.escape_debug()));
                if self.encoding == Encoding::Text {
                    error.at(format!("line {}", self.lines.number()))
                } else {
                    error
                }
            })?;
            if (index + 1) % ROWS_IN_A_STEP == 0 {
                loading.advance(ROWS_IN_A_STEP as u64);
            }
        }
        if has_surplus {
            loading.warn(format!(
                "rows of {name:?} have more values than it declares, which were ignored"
            ));
        }
        Ok(())
    }

    /// Whether there is nothing left but padding.
    pub fn is_finished(&self) -> bool {
        let rest = if self.encoding == Encoding::Text { self.lines.rest() } else { self.bytes };
        rest.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace())
            && (self.layout == Layout::OneOnEachLine || self.words.clone().is_finished())
    }

    /// Reads a row of text, and returns whether its line has surplus values.
    fn text_row(&mut self, element: &Element, row: &mut Row) -> Result<bool> {
        let wraps = self.layout == Layout::Wrapped;
        let starts_line = !wraps || self.words.is_finished();
        if starts_line {
            self.next_line()?;
        }
        let first_line = self.lines.number();
        row.fill(element, |_| {
            if wraps && self.words.is_finished() {
                self.next_line()?;
            }
            self.words.number(&mut self.number_format)
        })?;
        // Without this check, a row that lacks a value would take one from the next row.
        if self.lines.number() != first_line && !(starts_line && self.words.is_finished()) {
            return Err("a number is missing".into());
        }
        self.rows_read += 1;
        Ok(!wraps && !self.words.is_finished())
    }

    fn next_line(&mut self) -> Result<()> {
        let line = self.lines.find(|line| !line.trim_ascii().is_empty());
        self.words = Words::new(line.ok_or("it is truncated")?);
        self.number_format.line = self.lines.number();
        Ok(())
    }

    #[inline]
    fn binary_number(&mut self, scalar: Scalar) -> Result<f64> {
        let bytes = self.bytes.split_off(..scalar.size()).ok_or("it is truncated")?;
        Ok(scalar.decode(bytes, self.encoding))
    }
}
