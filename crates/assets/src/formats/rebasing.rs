//! Rebases a model whose nodes lie far from zero, as those of maps and surveys do, to keep its
//! precision.

use std::collections::BTreeSet;

use glam::{DAffine3, DVec3};

use super::surface;
use crate::animation::Property;
use crate::{Animation, Node};

/// Takes an origin out of the nodes, whose precise transforms are `locals`, and out of their curves.
/// Returns it, with each node's [pivot](crate::internal::ModelExt::node_pivot).
pub(super) fn subtract_origin(
    nodes: &mut [Node],
    locals: &[DAffine3],
    animations: &mut [Animation],
) -> (DVec3, Vec<DVec3>) {
    let mut worlds = Vec::<DAffine3>::with_capacity(locals.len());
    for (node, &local) in nodes.iter().zip(locals) {
        worlds.push(node.parent.map_or(local, |parent| worlds[parent] * local));
    }
    let origin = surface::origin_for(&centers(nodes, &worlds));
    if origin == DVec3::ZERO {
        return Default::default();
    }

    // A group that would stay far away moves to its parent's place, and its children make up for
    // that. `pivots` has the point of each node's own coordinates that becomes its zero.
    let pinned = pinned_nodes(nodes, animations);
    let mut pivots = Vec::<DVec3>::new();
    let mut shifts = Vec::new();
    for (model_index, (node, local)) in nodes.iter_mut().zip(locals).enumerate() {
        let above = node.parent.map_or(origin, |parent| pivots[parent]);
        let pivot = local.inverse().transform_point3(above);
        let moves = is_far(worlds[model_index].translation - origin)
            && !pinned.contains(&model_index)
            && pivot.is_finite();
        let shift = if moves { -local.translation } else { -above };
        node.transform.translation = (local.translation + shift).as_vec3();
        pivots.push(if moves { pivot } else { DVec3::ZERO });
        shifts.push(shift);
    }
    for track in animations.iter_mut().flat_map(|animation| &mut animation.nodes) {
        for (property, curve) in &mut track.curves {
            if *property == Property::Translation {
                curve.shift(shifts[track.node]);
            }
        }
    }
    (origin, pivots)
}

pub(super) fn is_far(point: DVec3) -> bool {
    point.abs().max_element() >= surface::FAR
}

/// The centre of each primitive at rest. A skinned primitive goes with its first joint. Scene files
/// of version 1 count from the origin that these centres give, so they must not change.
fn centers(nodes: &[Node], worlds: &[DAffine3]) -> Vec<DVec3> {
    let mut centers = Vec::new();
    for (node, &world) in nodes.iter().zip(worlds) {
        let skin = node.skin.as_ref();
        let joint =
            skin.and_then(|skin| skin.joints.first().zip(skin.inverse_bind_matrices.first()));
        let world = joint.map_or(world, |(&joint, bind)| worlds[joint] * bind.as_daffine3());
        for primitive in node.mesh.iter().flat_map(|mesh| mesh.primitives()) {
            centers.push(
                world.transform_point3(primitive.geometry.get().bounds().center().as_dvec3()),
            );
        }
    }
    centers
}

/// The nodes whose local origin must not move: they carry something, are joints, or rotate or scale
/// about it.
fn pinned_nodes(nodes: &[Node], animations: &[Animation]) -> BTreeSet<usize> {
    let mut pinned = BTreeSet::new();
    for (model_index, node) in nodes.iter().enumerate() {
        let primitives = node.mesh.iter().flat_map(|mesh| mesh.primitives());
        let mut joint_counts = primitives.map(|part| part.geometry.get().joint_count());
        let is_rigid = joint_counts.any(|count| count == 0 || node.skin.is_none());
        if is_rigid || node.light.is_some() || node.camera.is_some() {
            pinned.insert(model_index);
        }
        pinned.extend(node.skin.iter().flat_map(|skin| &skin.joints));
    }
    for track in animations.iter().flat_map(|animation| &animation.nodes) {
        let mut properties = track.curves.iter().map(|(property, _)| property);
        if properties.any(|property| matches!(property, Property::Rotation | Property::Scale)) {
            pinned.insert(track.node);
        }
    }
    pinned
}
