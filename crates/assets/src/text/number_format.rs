//! Parses numbers with decimal commas, and the many spellings of NaN and infinity.

use super::quoted;
use crate::loading::{LoadContext, Result, broken};

/// What one text's numbers have shown of their format.
#[derive(Default)]
pub(crate) struct NumberFormat {
    /// The current line, which the reader keeps up to date.
    pub line: usize,
    has_non_finite: bool,
    has_decimal_comma: bool,
    /// The first number, such as `1,000`, whose comma could also group thousands, with its line.
    ambiguous: Option<(usize, String)>,
}

impl NumberFormat {
    /// The value of a word that is not a plain, finite number.
    #[cold]
    pub(super) fn read(&mut self, word: &[u8]) -> Result<f64> {
        let pointed: Vec<_> = word.iter().map(|&c| if c == b',' { b'.' } else { c }).collect();
        let number = match fast_float2::parse_partial::<f64, _>(&pointed) {
            // A comma at either end separates numbers.
            _ if word.starts_with(b",") || word.ends_with(b",") => None,
            Ok((number, length)) if length == word.len() => Some(number),
            // Microsoft's C libraries print `1.#QNAN` and `-nan(ind)`.
            Ok((_, length)) if pointed[length] == b'#' => Some(f64::NAN),
            Ok((number, _)) if number.is_nan() => Some(number),
            _ => None,
        };
        let Some(number) = number else {
            let hint = if word.contains(&b',') { ": separate numbers with spaces" } else { "" };
            return Err(broken!("{} is not a number{hint}", quoted(word)));
        };
        if !(number as f32).is_finite() {
            self.has_non_finite = true;
        } else if could_group_thousands(word) {
            self.ambiguous.get_or_insert_with(|| (self.line, quoted(word)));
        } else {
            self.has_decimal_comma = true;
        }
        Ok(number)
    }

    /// Adds what a later part of the text has shown. That part's lines count from `lines_before`.
    pub fn merge(&mut self, later: Self, lines_before: usize) {
        self.has_non_finite |= later.has_non_finite;
        self.has_decimal_comma |= later.has_decimal_comma;
        let ambiguous = later.ambiguous.map(|(line, word)| (lines_before + line, word));
        self.ambiguous = self.ambiguous.take().or(ambiguous);
    }

    /// Notes a comma in a number that was skipped, and is too small to have thousands.
    pub fn note_decimal_comma(&mut self) {
        self.has_decimal_comma = true;
    }

    /// Takes every comma for a decimal point, in a text whose numbers are too small to have
    /// thousands.
    pub fn rule_out_thousands(&mut self) {
        self.has_decimal_comma |= self.ambiguous.is_some();
    }

    /// Checks the commas, and tells `loading` if a number was not finite.
    pub fn report(&self, loading: &LoadContext) -> Result<()> {
        self.check_commas(loading)?;
        if self.has_non_finite {
            loading.note_non_finite();
        }
        Ok(())
    }

    /// Warns of decimal commas, and fails if every comma could also group thousands.
    pub fn check_commas(&self, loading: &LoadContext) -> Result<()> {
        if self.has_decimal_comma {
            loading.warn("its numbers have commas, which were taken for decimal points".into());
        } else if let Some((line, word)) = &self.ambiguous {
            return Err(broken!(
                "line {line}: the comma in {word} could mark decimals or thousands, so write a point or nothing"
            ));
        }
        Ok(())
    }
}

fn could_group_thousands(word: &[u8]) -> bool {
    let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    match digits {
        [whole @ .., b',', _, _, _] if (1..=3).contains(&whole.len()) && whole[0] != b'0' => {
            digits[whole.len() + 1..].iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}
