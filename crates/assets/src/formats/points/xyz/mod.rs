//! Reads points from columns of text: XYZ, PTS, XYZRGB and XYZN.

mod columns;
mod fields;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use self::columns::Columns;
use self::fields::{Separator, count_of, number_of};
use super::cloud::Cloud;
use super::rows;
use crate::Model;
use crate::files::OpenFile;
use crate::loading::{LoadContext, LoadError, Result};
use crate::text::{Lines, TextBlocks, Words};

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let text = TextBlocks::new(file)?;
    if text.len() == 0 {
        return Ok(Model::default());
    }
    let start = text.read(0)?;
    if is_molecule(&start) {
        return Err(LoadError::unsupported(
            "it lists the atoms of a molecule, as chemistry's XYZ format does, and is no point cloud",
            "Open it in Avogadro, Jmol or VMD, and export a mesh",
        ));
    }
    let header = Header::read(&start)?;
    let separator = header.separator;
    let extension = loading.path.extension().unwrap_or_default().to_ascii_lowercase();
    let columns = match Columns::named(&header.names) {
        Some(columns) => columns,
        None => Columns::guessed(&sample(&text, &header)?, &extension.to_string_lossy()),
    };

    // A PTS file has a count before each of its scans.
    let declared = AtomicU64::new(header.count.unwrap_or(0).into());
    let (blocks, mut number_format) =
        rows::parse(&text, header.lines, loading, |line, number_format, block| {
            if let Some(count) = header.count.and_then(|_| count_of(line)) {
                declared.fetch_add(count.into(), Relaxed);
                return Ok(());
            }
            columns.read_row(separator.split(line), number_format, block)
        })?;
    if separator == Separator::Semicolon {
        number_format.rule_out_thousands();
    }
    number_format.check_commas(loading)?;
    let cloud = Cloud::new(blocks);
    if header.count.is_some() {
        cloud.check_count(declared.into_inner(), loading)?;
    }
    cloud.into_model(loading)
}

/// What comes before the first point, and what that point shows.
#[derive(Default)]
struct Header {
    lines: usize,
    count: Option<u32>,
    /// The name of each column, or nothing.
    names: Vec<String>,
    separator: Separator,
    /// The number of fields in a row.
    width: usize,
}

impl Header {
    fn read(text: &[u8]) -> Result<Self> {
        let mut header = Self::default();
        let mut has_text = false;
        for line in Lines::new(text, 0) {
            let separator = Separator::of(line);
            let is_number = |field| number_of(field).is_some();
            // Where names say which columns count, a row may start with a label.
            let is_row = separator.split(line).next().is_some_and(is_number)
                || !header.names.is_empty() && separator.split(line).any(is_number);
            if let Some(count) = count_of(line) {
                header.count = Some(count);
            } else if is_row && !rows::is_blank(line) {
                (header.separator, header.width) = (separator, separator.split(line).count());
                if header.names.len() != header.width {
                    header.names.clear();
                }
                return Ok(header);
            } else {
                has_text |= !rows::is_blank(line);
                let names = fields::names(line);
                if Columns::named(&names).is_some() {
                    header.names = names;
                }
            }
            header.lines += 1;
        }
        if has_text && header.names.is_empty() {
            return Err("it has no line that starts with the x, y and z of a point".into());
        }
        Ok(header)
    }
}

/// Rows from the start, the middle and the end of the text. A field that is no number is NaN.
fn sample(text: &TextBlocks, header: &Header) -> Result<Vec<Vec<f64>>> {
    const ROWS_OF_A_BLOCK: usize = 1000;
    let mut indices = vec![0, text.len() / 2, text.len() - 1];
    indices.dedup();
    let mut sample = Vec::new();
    for index in indices {
        let bytes = text.read(index)?;
        let lines = Lines::new(&bytes, 0).skip(if index == 0 { header.lines } else { 0 });
        let lines = Vec::from_iter(lines.filter(|line| !rows::is_blank(line)));
        for line in lines.iter().step_by(lines.len() / ROWS_OF_A_BLOCK + 1) {
            let fields = header.separator.split(line).take(columns::MAX_GUESSED);
            let row = Vec::from_iter(fields.map(|field| number_of(field).unwrap_or(f64::NAN)));
            if row.len() == header.width.min(columns::MAX_GUESSED) {
                sample.push(row);
            }
        }
    }
    Ok(sample)
}

/// Whether a text is chemistry's XYZ, in which atoms such as `C 0 0 1.2` follow a count and a title.
fn is_molecule(text: &[u8]) -> bool {
    let is_atom = |line: &[u8]| {
        let mut words = Words::new(line);
        let symbol = words.next().unwrap_or_default();
        (1..=2).contains(&symbol.iter().take_while(|byte| byte.is_ascii_alphabetic()).count())
            && words.take(3).filter_map(number_of).count() == 3
    };
    let mut lines = Lines::new(text.trim_ascii_start(), 0);
    match lines.next() {
        Some(first) if count_of(first).is_some() => lines.nth(1).is_some_and(is_atom),
        first => first.is_some_and(is_atom) && lines.next().is_none_or(is_atom),
    }
}
