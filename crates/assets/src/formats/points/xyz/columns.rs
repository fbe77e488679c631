//! Finds the positions, colours and normals among the columns of a text, by name or by value.

use glam::DVec3;

use crate::formats::points::cloud::Block;
use crate::loading::{Result, broken};
use crate::text::{NumberFormat, Words};

/// How many columns are searched for colours and normals that have no names.
pub(super) const MAX_GUESSED: usize = 32;

const POSITIONS: &[[&str; 3]] = &[
    ["x", "y", "z"],
    ["points0", "points1", "points2"],
    ["easting", "northing", "elevation"],
    ["easting", "northing", "height"],
];
const COLORS: &[[&str; 3]] =
    &[["r", "g", "b"], ["red", "green", "blue"], ["rf", "gf", "bf"], ["rgb0", "rgb1", "rgb2"]];
const NORMALS: &[[&str; 3]] =
    &[["nx", "ny", "nz"], ["normalx", "normaly", "normalz"], ["normals0", "normals1", "normals2"]];

/// The columns that are read.
pub(super) struct Columns {
    /// For each column up to the last in use, its place among the nine numbers of a point: the
    /// position, the colour and the normal.
    places: Vec<Option<usize>>,
    has_color: bool,
    has_normal: bool,
}

impl Columns {
    fn new(position: [usize; 3], color: Option<[usize; 3]>, normal: Option<[usize; 3]>) -> Self {
        let mut places = Vec::new();
        for (first, columns) in [(0, Some(position)), (3, color), (6, normal)] {
            for (place, &column) in (first..).zip(columns.iter().flatten()) {
                places.resize(places.len().max(column + 1), None);
                places[column] = Some(place);
            }
        }
        Self { places, has_color: color.is_some(), has_normal: normal.is_some() }
    }

    /// The columns that a header names, if it names a position.
    pub fn named(names: &[String]) -> Option<Self> {
        let column = |wanted: &str| names.iter().position(|name| name == wanted);
        let find = |spellings: &[[&str; 3]]| {
            spellings.iter().find_map(|&[a, b, c]| Some([column(a)?, column(b)?, column(c)?]))
        };
        Some(Self::new(find(POSITIONS)?, find(COLORS), find(NORMALS)))
    }

    /// The columns of a text with no names, from a sample of its rows. The position comes first.
    pub fn guessed(rows: &[Vec<f64>], extension: &str) -> Self {
        let width = rows.first().map_or(0, Vec::len);
        let candidates = (3..width.saturating_sub(2)).map(|first| Triple::of(rows, first));
        let candidates = Vec::from_iter(candidates);
        let (color, normal) = match (extension, width) {
            ("xyzrgb", 6) => (Some(3), None),
            ("xyzn", 6..) => (None, Some(3)),
            ("pts", 7) => (Some(4), None),
            _ => {
                let normal = candidates.iter().rfind(|triple| triple.are_normals());
                let normal = normal.map(|triple| triple.first);
                let colors = candidates.iter().filter(|triple| {
                    normal.is_none_or(|normal| normal.abs_diff(triple.first) >= 3)
                        && triple.could_be_colors()
                });
                let color = colors.min_by(|a, b| a.disagreement().total_cmp(&b.disagreement()));
                (color.map(|triple| triple.first), normal)
            }
        };
        let from = |first| [first, first + 1, first + 2];
        Self::new(from(0), color.map(from), normal.map(from))
    }

    #[inline]
    pub fn read_row<'a>(
        &self,
        mut fields: impl Iterator<Item = &'a [u8]>,
        number_format: &mut NumberFormat,
        block: &mut Block,
    ) -> Result<()> {
        let mut numbers = [f64::NAN; 9];
        for (column, place) in self.places.iter().enumerate() {
            let Some(field) = fields.next() else {
                return Err(broken!("it has {column} of {} columns", self.places.len()));
            };
            // A table leaves a field empty where its value is NaN.
            if let Some(place) = place.filter(|_| !field.is_empty()) {
                numbers[place] = Words::new(field).number(number_format)?;
            }
        }
        let [position, color, normal] = [0, 3, 6].map(|first| DVec3::from_slice(&numbers[first..]));
        let color = self.has_color.then(|| color.as_vec3());
        block.push(position, color, self.has_normal.then(|| normal.as_vec3()));
        Ok(())
    }
}

/// A sample of three neighbouring columns, without the rows in which they are zero or not finite.
struct Triple {
    first: usize,
    values: Vec<DVec3>,
    min: DVec3,
    max: DVec3,
}

impl Triple {
    fn of(rows: &[Vec<f64>], first: usize) -> Self {
        let values = rows.iter().map(|row| DVec3::from_slice(&row[first..]));
        let values = Vec::from_iter(values.filter(|&v| v.is_finite() && v != DVec3::ZERO));
        let min = values.iter().copied().fold(DVec3::INFINITY, DVec3::min);
        let max = values.iter().copied().fold(DVec3::NEG_INFINITY, DVec3::max);
        Self { first, values, min, max }
    }

    fn are_normals(&self) -> bool {
        /// This allows for normals that are printed with two decimals.
        const TOLERANCE: f64 = 0.02;
        let units = self.values.iter().filter(|value| (value.length() - 1.0).abs() < TOLERANCE);
        units.count() * 10 > self.values.len() * 9
    }

    fn could_be_colors(&self) -> bool {
        /// Return numbers and classes are small, and follow an intensity in lidar exports.
        const MAX_LABEL: f64 = 31.0;
        let are_codes = self.values.iter().all(|value| value.fract() == DVec3::ZERO);
        let is_label = self.max.cmpgt(self.min) & self.max.cmple(DVec3::splat(MAX_LABEL));
        let most = self.max.max_element();
        let is_in_range = most <= 1.0 || (are_codes && most <= 65535.0 && !is_label.any());
        // A lone column beside zeros is an intensity, unless it is a plain colour.
        let is_lone =
            self.max.cmpgt(DVec3::ZERO).bitmask().count_ones() == 1 && self.min != self.max;
        !self.values.is_empty() && self.min.min_element() >= 0.0 && is_in_range && !is_lone
    }

    /// How unlike the channels of a colour the columns are. Those rise and fall together, which an
    /// intensity before them or an alpha after them does not.
    fn disagreement(&self) -> f64 {
        let spread = |value: &DVec3| value.max_element() - value.min_element();
        let total: f64 = self.values.iter().map(spread).sum();
        let is_constant = self.max.cmpeq(self.min);
        let is_mixed = is_constant.any() && !is_constant.all();
        total / self.values.len() as f64 / self.max.max_element() + f64::from(is_mixed)
    }
}
