//! Keeps a model sharp whose nodes place it far from zero, as those of maps and surveys do.

use glam::{DAffine3, DMat4, DVec3};

use super::nodes::Hierarchy;
use super::schema::{self, Document};
use crate::formats::surface;

/// Takes an origin out of the nodes' translations, and returns it.
pub(super) fn subtract(document: &Document, hierarchy: &mut Hierarchy) -> DVec3 {
    let is_far = |node: &schema::Node| translation(node).abs().max_element() >= surface::FAR;
    // Animations and joints would put back what is taken out here.
    if !document.animations.is_empty()
        || !document.skins.is_empty()
        || !document.nodes.iter().any(is_far)
    {
        return DVec3::ZERO;
    }
    let mut worlds = vec![DAffine3::IDENTITY; hierarchy.nodes.len()];
    hierarchy
        .placed()
        .for_each(|(index, place)| worlds[place].translation = translation(&document.nodes[index]));
    let mut centers = Vec::new();
    for (place, node) in hierarchy.nodes.iter().enumerate() {
        let local = DAffine3 {
            translation: worlds[place].translation,
            ..node.transform.matrix().as_daffine3()
        };
        worlds[place] = node.parent.map_or(local, |parent| worlds[parent] * local);
        let parts = node.mesh.iter().flat_map(|mesh| mesh.primitives());
        let bounds = parts.map(|part| part.geometry.get().bounds());
        centers.extend(
            bounds.map(|bounds| worlds[place].transform_point3(bounds.center().as_dvec3())),
        );
    }
    let origin = surface::origin_for(&centers);
    if origin == DVec3::ZERO || !worlds.iter().all(|world| world.inverse().is_finite()) {
        return DVec3::ZERO;
    }
    // A group that stays far away moves to its parent's place, and its children make up for that.
    let mut placed = Vec::<DVec3>::with_capacity(worlds.len());
    for (node, world) in hierarchy.nodes.iter_mut().zip(&worlds) {
        let above = node.parent.map_or(DAffine3::IDENTITY, |parent| DAffine3 {
            translation: placed[parent],
            ..worlds[parent]
        });
        let wanted = world.translation - origin;
        let is_group = node.mesh.is_none() && node.light.is_none() && node.camera.is_none();
        let position = if is_group && wanted.abs().max_element() >= surface::FAR {
            above.translation
        } else {
            wanted
        };
        node.transform.translation = above.inverse().transform_point3(position).as_vec3();
        placed.push(position);
    }
    origin
}

fn translation(node: &schema::Node) -> DVec3 {
    node.matrix.as_ref().map_or(node.translation.into(), |columns| {
        DMat4::from_cols_array(columns).w_axis.truncate()
    })
}
