//! Parses a text that has a point on each line, on all threads.

use rayon::prelude::*;

use super::cloud::{Block, POINT_BYTES};
use crate::loading::{LoadContext, LoadError, Result};
use crate::text::{Lines, NumberFormat, TextBlocks};

/// What one block of the text holds. Its lines count from the block's start.
#[derive(Default)]
struct Parsed {
    points: Block,
    number_format: NumberFormat,
    lines: usize,
    /// The fault of the last line that was read.
    error: Option<LoadError>,
}

/// Gives each line after the header to `read_row`, which adds the line's point to a block. The
/// header must lie in the text's first block.
pub(super) fn parse(
    text: &TextBlocks,
    header_lines: usize,
    loading: &LoadContext,
    read_row: impl Fn(&[u8], &mut NumberFormat, &mut Block) -> Result<()> + Sync,
) -> Result<(Vec<Block>, NumberFormat)> {
    let parse_block = |index: usize| -> Result<Parsed> {
        let bytes = text.read(index)?;
        let mut parsed = Parsed::default();
        for line in Lines::new(&bytes, 0) {
            parsed.lines += 1;
            parsed.number_format.line = parsed.lines;
            if (index > 0 || parsed.lines > header_lines)
                && !is_blank(line)
                && let Err(error) = read_row(line, &mut parsed.number_format, &mut parsed.points)
            {
                return Ok(Parsed { error: Some(error), ..parsed });
            }
        }
        loading.reserve(parsed.points.rows(), POINT_BYTES, "points")?;
        loading.advance(1);
        Ok(parsed)
    };
    loading.add_work(text.len() as u64);
    let all: Vec<_> = (0..text.len()).into_par_iter().map(parse_block).collect();
    let (mut blocks, mut number_format, mut lines) = (Vec::new(), NumberFormat::default(), 0);
    for parsed in all {
        let parsed = parsed?;
        number_format.merge(parsed.number_format, lines);
        lines += parsed.lines;
        if let Some(error) = parsed.error {
            return Err(error.at(format_args!("line {lines}")));
        }
        blocks.push(parsed.points);
    }
    Ok((blocks, number_format))
}

/// Whether a line is empty or a comment. DOS ends a text with the byte 26.
pub(super) fn is_blank(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'#' | b'%' | 26, ..] | [b'/', b'/', ..])
}
