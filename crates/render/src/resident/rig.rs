//! What deforms a geometry: its joint weights and morph targets, and how far they can take it.

use glam::{Affine3A, Vec2, Vec3};
use pyrolith_assets::{Bounds, MorphTarget, Vertices};
use pyrolith_gpu::BufferAddress;

use super::geometry::append;
use crate::shaders::{Influence, Morph};

struct Target {
    /// The offsets of the target's positions, normals and tangents.
    offsets: [Option<u64>; 3],
    colors: Option<u64>,
    uvs: Option<u64>,
    displacement_bounds: Bounds,
}

/// A geometry's skinning and morphing data. Its offsets are into the geometry's buffer.
pub(crate) struct Rig {
    pub influences: u64,
    pub influence_count: u32,
    /// For each joint, the box around the vertices that it moves.
    joint_bounds: Vec<Bounds>,
    targets: Vec<Target>,
}

impl Rig {
    pub fn pack(source: &Vertices, bytes: &mut Vec<u8>) -> Self {
        let (mut influences, mut joint_bounds) = (Vec::new(), Vec::new());
        let skinned = if source.joint_sets.is_empty() { &[][..] } else { &source.positions };
        for (vertex, &position) in skinned.iter().enumerate() {
            let own = influences_of(source, vertex);
            for joint in own.iter().filter(|i| i.weight > 0.0).map(|i| i.joint as usize) {
                joint_bounds.resize(joint_bounds.len().max(joint + 1), Bounds::EMPTY);
                joint_bounds[joint] = joint_bounds[joint].union(Bounds::of([position]));
            }
            influences.extend(own);
        }
        let influences = append(bytes, influences.into_iter());
        let targets = source.morph_targets.iter().map(|target| Target {
            offsets: [&target.positions, &target.normals, &target.tangents]
                .map(|values| (!values.is_empty()).then(|| append(bytes, values.iter().copied()))),
            colors: (!target.colors.is_empty())
                .then(|| append(bytes, target.colors.iter().copied())),
            uvs: (!target.uv_sets.is_empty())
                .then(|| append(bytes, interleaved_uvs(source, target))),
            displacement_bounds: Bounds::of(target.positions.iter().copied().chain([Vec3::ZERO])),
        });
        let influence_count = 4 * source.joint_sets.len() as u32;
        Self { influences, influence_count, joint_bounds, targets: targets.collect() }
    }

    pub fn morphs_colors(&self) -> bool {
        self.targets.iter().any(|target| target.colors.is_some())
    }

    pub fn morphs_uvs(&self) -> bool {
        self.targets.iter().any(|target| target.uvs.is_some())
    }

    /// The targets that `weights` bring into play.
    pub fn morphs(&self, buffer: BufferAddress, weights: &[f32]) -> Vec<Morph> {
        let active = self.targets.iter().zip(weights).filter(|(_, weight)| weight.is_normal());
        let morph = |(target, &weight): (&Target, _)| {
            let [positions, normals, tangents] =
                target.offsets.map(|at| at.map(|at| buffer.offset(at)).unwrap_or_default());
            let [colors, uvs] = [target.colors, target.uvs]
                .map(|at| at.map(|at| buffer.offset(at)).unwrap_or_default());
            Morph { positions, normals, tangents, colors, uvs, weight, padding: 0 }
        };
        active.map(morph).collect()
    }

    /// A box that holds the pose. A skinned vertex lies between where its joints would each put it.
    pub fn bounds(&self, rest: Bounds, weights: &[f32], joints: &[Affine3A]) -> Bounds {
        let morphed = |rest: Bounds| {
            self.targets.iter().zip(weights).fold(rest, |bounds, (target, &weight)| {
                let moved = Bounds::of([
                    target.displacement_bounds.min * weight,
                    target.displacement_bounds.max * weight,
                ]);
                Bounds { min: bounds.min + moved.min, max: bounds.max + moved.max }
            })
        };
        let Some(last) = joints.last() else { return morphed(rest) };
        let moved = (self.joint_bounds.iter().enumerate())
            .map(|(joint, &own)| morphed(own).transformed(joints.get(joint).unwrap_or(last)));
        moved.fold(Bounds::EMPTY, Bounds::union)
    }
}

/// For each vertex, a displacement for each of its sets.
fn interleaved_uvs(source: &Vertices, target: &MorphTarget) -> impl Iterator<Item = Vec2> {
    let at = |vertex: usize, set: usize| target.uv_sets.get(set)?.get(vertex).copied();
    let of_vertex =
        move |vertex| (0..source.uv_sets.len()).map(move |set| at(vertex, set).unwrap_or_default());
    (0..source.positions.len()).flat_map(of_vertex)
}

/// The joints and weights of a vertex, which sum to 1. A vertex with no weight follows its first joint.
fn influences_of(source: &Vertices, vertex: usize) -> Vec<Influence> {
    let joints = source.joint_sets.iter().flat_map(|set| set[vertex]);
    let weights = source.weight_sets.iter().flat_map(|set| set[vertex].to_array());
    let influence =
        |(joint, weight): (u16, f32)| Influence { joint: joint.into(), weight: weight.max(0.0) };
    let mut influences: Vec<_> = joints.zip(weights).map(influence).collect();
    let total: f32 = influences.iter().map(|influence| influence.weight).sum();
    for (index, influence) in influences.iter_mut().enumerate() {
        influence.weight =
            if total.is_normal() { influence.weight / total } else { f32::from(index == 0) };
    }
    influences
}
