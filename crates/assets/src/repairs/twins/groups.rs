//! Groups the geometries that could hold each other's twins.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use glam::Affine3A;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Geometry, Handle, Model, Primitive};

/// The double-sided geometries, grouped with those that always have the same world transforms.
pub(super) fn groups(model: &Model) -> Vec<Vec<Handle<Geometry>>> {
    if !model.primitives().any(|part| part.material.get().double_sided) {
        return Vec::new();
    }
    let tracks = model.animations.iter().flat_map(|animation| &animation.nodes);
    let animated: FxHashSet<_> = tracks.map(|track| track.node).collect();
    // A place is the nearest node that may move or hide, and a transform from there.
    let mut places = Vec::<(Option<usize>, Affine3A)>::with_capacity(model.nodes.len());
    let mut mesh_places = FxHashMap::<usize, u64>::default();
    for (index, node) in model.nodes.iter().enumerate() {
        let (animated_ancestor, above) =
            node.parent.map_or((None, Affine3A::IDENTITY), |parent| places[parent]);
        if animated.contains(&index) || !node.visible {
            places.push((Some(index), Affine3A::IDENTITY));
        } else {
            places.push((animated_ancestor, above * node.transform.matrix()));
        }
        if let Some(mesh) = &node.mesh {
            let (animated_ancestor, matrix) = places[index];
            let bits = matrix.to_cols_array().map(|number| (number + 0.0).to_bits());
            let sum = mesh_places.entry(mesh.address()).or_default();
            *sum = sum.wrapping_add(
                BuildHasherDefault::<DefaultHasher>::new().hash_one((animated_ancestor, bits)),
            );
        }
    }
    // For each geometry, the sum of the hashes of its places, and whether it is double-sided.
    let mut geometries = BTreeMap::new();
    for (_, mesh) in model.meshes() {
        for Primitive { geometry, material } in mesh.primitives() {
            let (_, place_hashes, is_double_sided) =
                geometries.entry(geometry.id()).or_insert((geometry, 0u64, false));
            *place_hashes = place_hashes.wrapping_add(mesh_places[&mesh.address()]);
            *is_double_sided |= material.get().double_sided;
        }
    }
    // A single-sided geometry matters only as the whole other side of a double-sided one.
    let outline = |geometry: &Handle<Geometry>, places: u64| {
        let bounds = geometry.get().bounds();
        (places, [bounds.min, bounds.max].map(|corner| (corner + 0.0).to_array().map(f32::to_bits)))
    };
    let double_sided = geometries.values().filter(|entry| entry.2);
    let outlines: FxHashSet<_> =
        double_sided.map(|&(geometry, places, _)| outline(geometry, places)).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (geometry, places, _) in geometries.into_values() {
        if geometry.get().triangle_count() > 0 && outlines.contains(&outline(geometry, places)) {
            groups.entry(places).or_default().push(geometry.clone());
        }
    }
    groups.into_values().collect()
}
