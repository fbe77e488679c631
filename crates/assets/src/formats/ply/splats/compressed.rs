//! SuperSplat's compressed PLY file. A splat is four words of fractions, which lie within the ranges
//! of its chunk.

use std::f32::consts::SQRT_2;

use glam::{Quat, Vec3};

use super::tables::{Row, Table};
use super::{higher_harmonics, require};
use crate::SplatCloud;
use crate::formats::ply::header::Element;
use crate::formats::splats::{self, Block, SplatMut, from_smallest_three, quat_from_wxyz};
use crate::loading::{LoadContext, Result, broken};

const CHUNK_SPLATS: usize = 256;
const WORDS: [&str; 4] = ["packed_position", "packed_rotation", "packed_scale", "packed_color"];
const POSITIONS: [&str; 6] = ["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"];
const SCALES: [&str; 6] =
    ["min_scale_x", "min_scale_y", "min_scale_z", "max_scale_x", "max_scale_y", "max_scale_z"];
const COLORS: [&str; 6] = ["min_r", "min_g", "min_b", "max_r", "max_g", "max_b"];

pub(super) fn is_in(element: &Element) -> bool {
    element.find(&WORDS[..1], false).is_some()
}

pub(super) fn read(
    chunks: &Table,
    vertices: &Table,
    harmonics: Option<&Table>,
    loading: &LoadContext,
) -> Result<SplatCloud> {
    let count = vertices.len();
    let words = require(vertices.element, WORDS)?;
    let chunks = Chunk::read_all(chunks, count)?;
    let higher = harmonics.map_or(Ok(Vec::new()), |sh| higher_harmonics(sh.element, loading))?;
    let harmonics = harmonics.filter(|_| !higher.is_empty());
    if let Some(rows) = harmonics.map(Table::len).filter(|&rows| rows != count) {
        return Err(broken!("it has {count} splats, but harmonics for {rows}"));
    }
    splats::decode(count, 1 + higher.len(), loading, |block: Block| {
        let range = block.range.clone();
        let packed = vertices.read(range.clone())?;
        let harmonics = harmonics.map(|table| table.read(range.clone())).transpose()?;
        let mut harmonic_rows = harmonics.iter().flat_map(|slab| slab.rows());
        for ((index, mut splat), row) in range.zip(block).zip(packed.rows()) {
            // A word that is declared as signed keeps its bits.
            let words = words.map(|property| row.double(property) as i64 as u32);
            chunks[index / CHUNK_SPLATS].decode(words, &mut splat);
            if let Some(row) = harmonic_rows.next() {
                for (harmonic, &channels) in splat.harmonics[1..].iter_mut().zip(&higher) {
                    *harmonic = row.vector(channels).map(decode_harmonic);
                }
            }
        }
        Ok(())
    })
}

/// The least and the greatest values in a chunk.
struct Chunk {
    positions: [Vec3; 2],
    log_scales: [Vec3; 2],
    colors: [Vec3; 2],
}

impl Chunk {
    fn read_all(table: &Table, splats: usize) -> Result<Vec<Self>> {
        let (positions, scales) =
            (require(table.element, POSITIONS)?, require(table.element, SCALES)?);
        // The first files had no ranges for their colours.
        let colors = table.element.find_all(&[COLORS]);
        let needed = splats.div_ceil(CHUNK_SPLATS);
        if table.len() < needed {
            return Err(broken!(
                "its {splats} splats need {needed} chunks, and it has {}",
                table.len()
            ));
        }
        let chunk = |row: Row| {
            let range =
                |[a, b, c, d, e, f]: [usize; 6]| [row.vector([a, b, c]), row.vector([d, e, f])];
            let colors = colors.map_or([Vec3::ZERO, Vec3::ONE], range);
            Self { positions: range(positions), log_scales: range(scales), colors }
        };
        Ok(table.read(0..needed)?.rows().map(chunk).collect())
    }

    fn decode(&self, [position, rotation, scale, color]: [u32; 4], splat: &mut SplatMut) {
        let within = |[min, max]: [Vec3; 2], part: Vec3| min * (1.0 - part) + max * part;
        let [red, green, blue, alpha] = color.to_be_bytes().map(|code| f32::from(code) / 255.0);
        *splat.position = within(self.positions, decode_vector(position));
        *splat.rotation = decode_rotation(rotation);
        *splat.scale = within(self.log_scales, decode_vector(scale)).exp();
        *splat.opacity = alpha;
        splat.harmonics[0] =
            SplatCloud::harmonic_of(within(self.colors, Vec3::new(red, green, blue)));
    }
}

/// The number from 0 to 1 in the lowest `bits` of a word.
fn fraction(word: u32, bits: u32) -> f32 {
    let most = (1 << bits) - 1;
    (word & most) as f32 / most as f32
}

fn decode_vector(word: u32) -> Vec3 {
    Vec3::new(fraction(word >> 21, 11), fraction(word >> 11, 10), fraction(word, 11))
}

fn decode_rotation(word: u32) -> Quat {
    let smallest = [20, 10, 0].map(|shift| (fraction(word >> shift, 10) - 0.5) * SQRT_2);
    quat_from_wxyz(from_smallest_three(smallest, (word >> 30) as usize))
}

/// A byte stands for the middle of its part of the range from −4 to 4, or else for that range's end.
fn decode_harmonic(code: f32) -> f32 {
    match code {
        ..=0.0 => -4.0,
        255.0.. => 4.0,
        _ => (code + 0.5) / 32.0 - 4.0,
    }
}
