//! Per-vertex data.

use glam::{Vec2, Vec3, Vec4};

use super::InvalidGeometry;

/// Exporters that make weights add up to 1 by subtraction leave some just below zero.
const MIN_WEIGHT: f32 = -1e-3;

/// The attributes of a geometry's vertices. Each is empty, or as long as the positions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Vertices {
    /// The positions.
    pub positions: Vec<Vec3>,
    /// The normals. Without them, faces are flat.
    pub normals: Vec<Vec3>,
    /// The direction of growing u, and in `w` the sign of the bitangent.
    pub tangents: Vec<Vec4>,
    /// Sets of texture coordinates.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Linear colours, which scale the base colour.
    pub colors: Vec<Vec4>,
    /// Sets of four joints that move each vertex, as indices into a skin.
    pub joint_sets: Vec<Vec<[u16; 4]>>,
    /// The weight of each of those joints. In a geometry, a vertex's weights add up to 1, and a
    /// joint with no weight is joint 0.
    pub weight_sets: Vec<Vec<Vec4>>,
    /// Other shapes that the vertices can blend towards.
    pub morph_targets: Vec<MorphTarget>,
}

/// What a morph weight of 1 adds to each vertex. Each list is empty, or as long as the positions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MorphTarget {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the directions of the tangents.
    pub tangents: Vec<Vec3>,
    /// Added to the colours, which then stay between 0 and 1.
    pub colors: Vec<Vec4>,
    /// Added to each set of texture coordinates.
    pub uv_sets: Vec<Vec<Vec2>>,
}

impl MorphTarget {
    /// Displacements of the positions alone.
    pub fn new(positions: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        Self { positions: collect(positions), ..Self::default() }
    }

    fn lengths(&self) -> impl Iterator<Item = usize> {
        let Self { positions, normals, tangents, colors, uv_sets } = self;
        let single = [positions.len(), normals.len(), tangents.len(), colors.len()];
        single.into_iter().chain(uv_sets.iter().map(Vec::len))
    }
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

    /// Adds a set of four joints for each vertex, with their weights.
    #[must_use]
    pub fn with_joints(
        mut self,
        joints: impl IntoIterator<Item = [u16; 4]>,
        weights: impl IntoIterator<Item = impl Into<Vec4>>,
    ) -> Self {
        self.joint_sets.push(collect(joints));
        self.weight_sets.push(collect(weights));
        self
    }

    /// Adds a morph target.
    #[must_use]
    pub fn with_morph_target(mut self, target: MorphTarget) -> Self {
        self.morph_targets.push(target);
        self
    }

    pub(super) fn check(&self, indices: &[u32]) -> Result<(), InvalidGeometry> {
        let count = self.positions.len();
        let joint_sets = self.joint_sets.len();
        let weight_sets = self.weight_sets.len();
        let is_weight = |w: &Vec4| w.is_finite() && w.min_element() >= MIN_WEIGHT;
        let is_finite = |target: &MorphTarget| {
            let MorphTarget { positions, normals, tangents, colors, uv_sets } = target;
            positions.iter().chain(normals).chain(tangents).all(|d| d.is_finite())
                && colors.iter().all(|d| d.is_finite())
                && uv_sets.iter().flatten().all(|d| d.is_finite())
        };
        let problem = if let Some((name, length)) = self.lengths().find(|&(_, n)| n != count) {
            format!("there are {count} positions but {length} {name}")
        } else if joint_sets != weight_sets {
            format!("there are {joint_sets} sets of joints but {weight_sets} of weights")
        } else if let Some(vertex) = self.positions.iter().position(|p| !p.is_finite()) {
            format!("the position of vertex {vertex} is not a finite number")
        } else if let Some(vertex) =
            self.weight_sets.iter().find_map(|set| set.iter().position(|w| !is_weight(w)))
        {
            format!("a joint weight of vertex {vertex} is negative or not a finite number")
        } else if let Some(target) = self.morph_targets.iter().position(|t| !is_finite(t)) {
            format!("a displacement of morph target {target} is not a finite number")
        } else if let Some(index) = indices.iter().find(|&&i| i as usize >= count) {
            format!("the index {index} is beyond the {count} vertices")
        } else {
            return Ok(());
        };
        Err(InvalidGeometry(problem))
    }

    pub(crate) fn bytes(&self) -> usize {
        let displacements = self.morph_targets.iter().flat_map(MorphTarget::lengths);
        size_of::<Vec3>()
            * (self.positions.len() + self.normals.len() + displacements.sum::<usize>())
            + size_of::<Vec4>() * (self.tangents.len() + self.colors.len())
            + self.positions.len()
                * (size_of::<Vec2>() * self.uv_sets.len() + 24 * self.joint_sets.len())
    }

    /// The name and length of each attribute that is there.
    fn lengths(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let optional = [
            ("normals", self.normals.len()),
            ("tangents", self.tangents.len()),
            ("colours", self.colors.len()),
        ];
        let displacements = (self.morph_targets.iter())
            .flat_map(MorphTarget::lengths)
            .map(|length| ("displacements in a morph target", length));
        (optional.into_iter().chain(displacements).filter(|&(_, length)| length > 0))
            .chain(self.uv_sets.iter().map(|set| ("texture coordinates", set.len())))
            .chain(self.joint_sets.iter().map(|set| ("joints", set.len())))
            .chain(self.weight_sets.iter().map(|set| ("joint weights", set.len())))
    }

    /// Adds a copy of each vertex that `copies` names, with another normal.
    pub(crate) fn append_copies(&mut self, copies: &[(u32, Vec3)]) {
        if copies.is_empty() {
            return;
        }
        let count = self.positions.len();
        let sources: Vec<_> = (0..count as u32).chain(copies.iter().map(|copy| copy.0)).collect();
        *self = self.gather(&sources);
        self.normals.splice(count.., copies.iter().map(|copy| copy.1));
    }

    /// The vertices at `indices`, in that order.
    pub(crate) fn gather(&self, indices: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
            let indices = if values.is_empty() { &[] } else { indices };
            indices.iter().map(|&index| values[index as usize]).collect()
        }
        Self {
            positions: pick(&self.positions, indices),
            normals: pick(&self.normals, indices),
            tangents: pick(&self.tangents, indices),
            uv_sets: self.uv_sets.iter().map(|set| pick(set, indices)).collect(),
            colors: pick(&self.colors, indices),
            joint_sets: self.joint_sets.iter().map(|set| pick(set, indices)).collect(),
            weight_sets: self.weight_sets.iter().map(|set| pick(set, indices)).collect(),
            morph_targets: (self.morph_targets.iter())
                .map(|target| MorphTarget {
                    positions: pick(&target.positions, indices),
                    normals: pick(&target.normals, indices),
                    tangents: pick(&target.tangents, indices),
                    colors: pick(&target.colors, indices),
                    uv_sets: target.uv_sets.iter().map(|set| pick(set, indices)).collect(),
                })
                .collect(),
        }
    }
}

fn collect<T>(values: impl IntoIterator<Item = impl Into<T>>) -> Vec<T> {
    values.into_iter().map(Into::into).collect()
}
