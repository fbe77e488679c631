//! Skins: the weights of each vertex, and the joints that they refer to.

use glam::Affine3A;

use super::math::affine;
use crate::Skeleton;
use crate::formats::surface::Influences;
use crate::loading::{LoadContext, Result, broken};

/// The skin that moves a mesh.
pub(super) fn of_mesh(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    (&mesh.skin_deformers).into_iter().find(|skin| !skin.weights.is_empty())
}

/// The weights of one vertex, which may have none.
pub(super) fn weights_of(skin: &ufbx::SkinDeformer, vertex: usize) -> &[ufbx::SkinWeight] {
    let Some(range) = skin.vertices.get(vertex) else { return &[] };
    let begin = range.weight_begin as usize;
    skin.weights.get(begin..begin + range.num_weights as usize).unwrap_or_default()
}

/// A vertex with no weight follows one more joint after the skin's own: the mesh's node.
pub(super) fn influences(
    mesh: &ufbx::Mesh,
    name: &str,
    loading: &LoadContext,
) -> Result<Influences> {
    let Some(skin) = of_mesh(mesh) else { return Ok(Influences::default()) };
    if mesh.skin_deformers.iter().filter(|skin| !skin.weights.is_empty()).count() > 1 {
        loading.warn(format!("{name:?} has several skins, and only the first moves it"));
    }
    let own_node = u16::try_from(skin.clusters.len())
        .map_err(|_| broken!("the skin of {name:?} has more than {} joints", u16::MAX))?;
    let per_position = skin.max_weights_per_vertex.max(1);
    loading.reserve(mesh.num_vertices, per_position * size_of::<(u16, f32)>(), "joint weights")?;
    let mut all = vec![(0, 0.0); mesh.num_vertices * per_position];
    for (vertex, slots) in all.chunks_mut(per_position).enumerate() {
        let weights = weights_of(skin, vertex).iter().filter(|weight| weight.weight > 0.0);
        slots[0] = (own_node, 1.0);
        for (slot, weight) in slots.iter_mut().zip(weights) {
            *slot = (weight.cluster_index as u16, weight.weight as f32);
        }
    }
    Ok(Influences { per_position, all })
}

/// The joints for the mesh on the model's node `own_node`. `model_nodes` has the model's index of
/// each of the file's nodes.
pub(super) fn skeleton(
    skin: &ufbx::SkinDeformer,
    own_node: usize,
    model_nodes: &[usize],
) -> Skeleton {
    let unbound = (own_node, Affine3A::IDENTITY);
    let joints = skin.clusters.iter().map(|cluster| match &cluster.bone_node {
        Some(bone) => {
            let bone_from_mesh = affine(&cluster.geometry_to_bone).as_affine3a();
            (model_nodes[bone.element.typed_id as usize], bone_from_mesh)
        }
        None => unbound,
    });
    let (joints, inverse_bind_matrices) = joints.chain([unbound]).unzip();
    Skeleton { joints, inverse_bind_matrices }
}
