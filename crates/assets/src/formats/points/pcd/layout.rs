//! Finds the positions, colours and normals among the fields of a PCD file.

use std::ops::Range;

use glam::{DVec3, Vec3};

use super::header::{Field, Kind};
use crate::formats::points::cloud::Block;
use crate::loading::Result;

/// The indices of the fields that are read.
pub(super) struct Layout {
    pub position: [usize; 3],
    pub color: Option<Color>,
    pub normal: Option<[usize; 3]>,
}

#[derive(Clone, Copy)]
pub(super) enum Color {
    /// Three bytes in an integer, or in the bits of a float. The fourth is rarely an opacity.
    Packed(usize),
    Channels([usize; 3]),
}

impl Layout {
    pub fn of(fields: &[Field]) -> Result<Self> {
        let find = |name| fields.iter().position(|field| field.name == name && field.count > 0);
        let find_all = |[a, b, c]: [&'static str; 3]| Some([find(a)?, find(b)?, find(c)?]);
        let packed = find("rgb").or(find("rgba")).filter(|&index| fields[index].size >= 4);
        let channels = find_all(["r", "g", "b"]).or(find_all(["red", "green", "blue"]));
        Ok(Self {
            position: find_all(["x", "y", "z"]).ok_or("its FIELDS lack x, y or z")?,
            color: packed.map(Color::Packed).or(channels.map(Color::Channels)),
            normal: find_all(["normal_x", "normal_y", "normal_z"]).or(find_all(["nx", "ny", "nz"])),
        })
    }

    /// Adds a point. `value` gives a field's number, and for a packed colour its bits as a number.
    #[inline]
    pub fn add_point(&self, block: &mut Block, value: impl Fn(usize) -> f64) {
        let vector = |fields: [usize; 3]| DVec3::from(fields.map(&value));
        let color = self.color.map(|color| match color {
            Color::Packed(field) => unpack(value(field)),
            Color::Channels(fields) => vector(fields).as_vec3(),
        });
        block.push(vector(self.position), color, self.normal.map(|n| vector(n).as_vec3()));
    }

    #[inline]
    pub fn is_packed(&self, field: usize) -> bool {
        matches!(self.color, Some(Color::Packed(packed)) if packed == field)
    }

    /// Decodes binary points. The field `f` of the point `i` is at `places[f].0 + i * places[f].1`.
    pub fn decode(
        &self,
        fields: &[Field],
        bytes: &[u8],
        places: &[(usize, usize)],
        points: Range<usize>,
    ) -> Block {
        let mut block = Block::default();
        for point in points {
            self.add_point(&mut block, |index| {
                let (field, (start, stride)) = (&fields[index], places[index]);
                let bytes = &bytes[start + point * stride..];
                match (self.is_packed(index), field.kind, field.size) {
                    (true, Kind::Float, 8) => (field.number(bytes) as f32).to_bits().into(),
                    (true, ..) => (field.bits(bytes) as u32).into(),
                    _ => field.number(bytes),
                }
            });
        }
        block
    }
}

fn unpack(bits: f64) -> Vec3 {
    let [_, r, g, b] = (bits as i64 as u32).to_be_bytes();
    if bits.is_nan() { Vec3::NAN } else { Vec3::from([r, g, b].map(f32::from)) }
}
