//! Per-vertex data.

use glam::{Vec2, Vec3, Vec4};

use super::InvalidGeometry;

/// The attributes of a geometry's vertices. Each is empty, or as long as the positions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Vertices {
    /// Where they are.
    pub positions: Vec<Vec3>,
    /// Their normals. Without them, faces are flat.
    pub normals: Vec<Vec3>,
    /// The direction of growing u, and in `w` the sign of the bitangent.
    pub tangents: Vec<Vec4>,
    /// Sets of texture coordinates.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Linear colours, which scale the base colour.
    pub colors: Vec<Vec4>,
}

impl Vertices {
    /// Positions alone.
    pub fn new(positions: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        Self { positions: collect(positions), ..Self::default() }
    }

    /// Adds normals.
    #[must_use]
    pub fn with_normals(self, normals: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        Self { normals: collect(normals), ..self }
    }

    /// Adds a set of texture coordinates.
    #[must_use]
    pub fn with_uvs(mut self, uvs: impl IntoIterator<Item = impl Into<Vec2>>) -> Self {
        self.uv_sets.push(collect(uvs));
        self
    }

    /// Adds colours.
    #[must_use]
    pub fn with_colors(self, colors: impl IntoIterator<Item = impl Into<Vec4>>) -> Self {
        Self { colors: collect(colors), ..self }
    }

    pub(super) fn check(&self, triangles: &[[u32; 3]]) -> Result<(), InvalidGeometry> {
        let count = self.positions.len();
        let optional = [
            ("normals", self.normals.len()),
            ("tangents", self.tangents.len()),
            ("colours", self.colors.len()),
        ];
        let uv_sets = self.uv_sets.iter().map(|set| ("texture coordinates", set.len()));
        let mut lengths = optional.into_iter().filter(|&(_, length)| length > 0).chain(uv_sets);
        let problem = if let Some((name, length)) = lengths.find(|&(_, length)| length != count) {
            format!("there are {count} positions but {length} {name}")
        } else if let Some(vertex) = self.positions.iter().position(|p| !p.is_finite()) {
            format!("the position of vertex {vertex} is not a finite number")
        } else if let Some(index) = triangles.as_flattened().iter().find(|&&i| i as usize >= count)
        {
            format!("the index {index} is beyond the {count} vertices")
        } else {
            return Ok(());
        };
        Err(InvalidGeometry(problem))
    }

    /// The vertices at `indices`, in that order.
    pub(super) fn gather(&self, indices: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
            indices.iter().map_while(|&index| values.get(index as usize).copied()).collect()
        }
        Self {
            positions: pick(&self.positions, indices),
            normals: pick(&self.normals, indices),
            tangents: pick(&self.tangents, indices),
            uv_sets: self.uv_sets.iter().map(|set| pick(set, indices)).collect(),
            colors: pick(&self.colors, indices),
        }
    }
}

fn collect<T>(values: impl IntoIterator<Item = impl Into<T>>) -> Vec<T> {
    values.into_iter().map(Into::into).collect()
}
