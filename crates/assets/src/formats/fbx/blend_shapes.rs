//! Blend shapes. Each shape of a channel, in-betweens included, becomes a morph target.

use glam::{DVec3, Vec3};

use super::math::vector;
use crate::MorphTarget;
use crate::loading::{LoadContext, Result};

/// A mesh's channels, in the order of their morph targets.
pub(super) fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    (&mesh.blend_deformers).into_iter().flat_map(|deformer| &deformer.channels)
}

pub(super) fn morph_targets(mesh: &ufbx::Mesh, loading: &LoadContext) -> Result<Vec<MorphTarget>> {
    let mut targets = Vec::new();
    for channel in channels(mesh) {
        loading.reserve(1, size_of::<MorphTarget>(), "blend shapes")?;
        for ufbx::BlendKeyframe { shape, .. } in &channel.keyframes {
            let offsets = mesh.num_vertices.max(shape.num_offsets);
            loading.reserve(1, size_of::<MorphTarget>() + 24 * offsets, "blend shapes")?;
            targets.push(MorphTarget {
                positions: spread(shape, &shape.position_offsets, mesh.num_vertices),
                normals: spread(shape, &shape.normal_offsets, mesh.num_vertices),
                ..MorphTarget::default()
            });
        }
    }
    Ok(targets)
}

/// One of a shape's sparse lists as an offset for each vertex, or nothing if all are zero.
fn spread(shape: &ufbx::BlendShape, offsets: &[ufbx::Vec3], vertex_count: usize) -> Vec<Vec3> {
    if offsets.iter().all(|&offset| vector(offset) == DVec3::ZERO) {
        return Vec::new();
    }
    let mut all = vec![Vec3::ZERO; vertex_count];
    for (index, (&vertex, &offset)) in shape.offset_vertices.iter().zip(offsets).enumerate() {
        if let Some(sum) = all.get_mut(vertex as usize) {
            *sum += (vector(offset) * *shape.offset_weights.get(index).unwrap_or(&1.0)).as_vec3();
        }
    }
    all
}

/// The weight of each of a channel's shapes, when the channel has `weight`. It blends the two
/// shapes around it, of which the mesh itself is the one at 0, and goes on beyond either end.
pub(super) fn shape_weights(channel: &ufbx::BlendChannel, weight: f64) -> Vec<f32> {
    let mut stops = Vec::from_iter(channel.keyframes.iter().map(|key| key.target_weight));
    let base = stops.partition_point(|&stop| stop < 0.0);
    stops.insert(base, 0.0);
    let mut weights = vec![0.0; stops.len()];
    if stops.len() > 1 {
        let after = stops.partition_point(|&stop| stop <= weight).clamp(1, stops.len() - 1);
        let share = (weight - stops[after - 1]) / (stops[after] - stops[after - 1]);
        if share.is_finite() {
            weights[after - 1] = 1.0 - share as f32;
            weights[after] = share as f32;
        }
    }
    weights.remove(base);
    weights
}
