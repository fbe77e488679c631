//! Morphing and skinning on the CPU.

use glam::{Affine3A, Vec3, Vec4};

use super::{Geometry, Vertices};

impl Geometry {
    /// The world-space position of each [vertex](Self::vertices), morphed and then skinned.
    ///
    /// `world_from_bind` has a matrix for each joint. `world_from_local` applies instead if the
    /// vertices have no joints, or need [more](Self::joint_count). Missing morph weights are 0.
    pub fn posed_positions(
        &self,
        world_from_local: &Affine3A,
        morph_weights: &[f32],
        world_from_bind: &[Affine3A],
    ) -> Vec<Vec3> {
        let vertices = &self.vertices;
        let mut positions = vertices.positions.clone();
        let targets = vertices.morph_targets.iter().zip(morph_weights);
        for (target, &weight) in targets.filter(|&(_, &weight)| weight != 0.0) {
            for (position, &displacement) in positions.iter_mut().zip(&target.positions) {
                *position += weight * displacement;
            }
        }
        let is_skinned = (1..=world_from_bind.len()).contains(&self.joint_count);
        for (vertex, position) in positions.iter_mut().enumerate() {
            *position = if is_skinned {
                (vertices.joint_sets.iter().zip(&vertices.weight_sets))
                    .flat_map(|(joints, weights)| {
                        joints[vertex].into_iter().zip(weights[vertex].to_array())
                    })
                    .map(|(joint, weight)| {
                        weight * world_from_bind[usize::from(joint)].transform_point3(*position)
                    })
                    .sum()
            } else {
                world_from_local.transform_point3(*position)
            };
        }
        positions
    }
}

/// Makes each vertex's weights add up to 1. A vertex with no weight follows its first joint.
pub(super) fn normalize_weights(vertices: &mut Vertices) {
    let Vertices { joint_sets, weight_sets, .. } = vertices;
    for vertex in 0..weight_sets.first().map_or(0, Vec::len) {
        let sum = |weights: Vec4| weights.max(Vec4::ZERO).as_dvec4().element_sum();
        let mut total: f64 = weight_sets.iter().map(|set| sum(set[vertex])).sum();
        if total == 0.0 {
            weight_sets[0][vertex] = Vec4::X;
            total = 1.0;
        }
        for (joints, weights) in joint_sets.iter_mut().zip(weight_sets.iter_mut()) {
            let shares = (weights[vertex].max(Vec4::ZERO).as_dvec4() / total).as_vec4();
            weights[vertex] = shares;
            // Files put any number beside a weight of 0, and a shader would still look it up.
            joints[vertex] =
                std::array::from_fn(|i| if shares[i] > 0.0 { joints[vertex][i] } else { 0 });
        }
    }
}
