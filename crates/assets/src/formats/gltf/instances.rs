//! `EXT_mesh_gpu_instancing`. The renderer draws all nodes as instances, so each becomes a node.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};

use super::attributes::Accessors;
use super::nodes::{self, NodeHierarchy};
use super::{GltfFile, Result, in_item};
use crate::animation::Property;
use crate::formats::builder::NODE_BYTES;
use crate::loading::broken;
use crate::{Model, Node, NodeTrack, Transform};

/// The transforms of each instanced node's instances, by the node's index in the model.
pub(super) fn read(
    source: &GltfFile,
    hierarchy: &NodeHierarchy,
) -> Result<BTreeMap<usize, Vec<Transform>>> {
    let instanced = hierarchy.index_pairs().filter_map(|(index, model_index)| {
        let json = source.document.nodes[index].extensions.as_ref()?.instancing.as_ref()?;
        hierarchy.nodes[model_index].mesh.as_ref()?;
        let transforms = in_item("nodes", index, transforms(source, &json.attributes, index));
        (!json.attributes.is_empty()).then(|| Ok((model_index, transforms?)))
    });
    instanced.collect()
}

fn transforms(source: &GltfFile, attributes: &Accessors, node: usize) -> Result<Vec<Transform>> {
    let mut count = None;
    for (name, &accessor) in attributes {
        let found = source.accessor(accessor)?.count;
        if *count.get_or_insert(found) != found {
            return Err("its instances' attributes differ in length".into());
        }
        if ["TRANSLATION", "ROTATION", "SCALE"].contains(&name.as_str()) {
            source.check_count(accessor)?;
        } else {
            source.warn(format!("nodes[{node}]: its instances' attribute {name:?} was ignored"));
        }
    }
    let count = count.unwrap_or(0);
    source.loading.reserve(count, NODE_BYTES, "instances")?;
    nodes::reserve_parts(source, &source.document.nodes[node], count)?;
    let vectors =
        |name| attributes.get(name).map_or(Ok(Vec::new()), |&at| source.floats::<3, Vec3>(at));
    let translations = vectors("TRANSLATION")?;
    let scales = vectors("SCALE")?;
    let rotations =
        attributes.get("ROTATION").map_or(Ok(Vec::new()), |&at| source.floats::<4, Vec4>(at))?;
    let transform = |index: usize| {
        let rotation = rotations.get(index).copied().unwrap_or(Vec4::W);
        let transform = Transform {
            translation: translations.get(index).copied().unwrap_or(Vec3::ZERO),
            rotation: Quat::from_vec4(rotation.normalize_or(Vec4::W)),
            scale: scales.get(index).copied().unwrap_or(Vec3::ONE),
            shear: Vec3::ZERO,
        };
        let is_finite = rotation.is_finite() && transform.matrix().is_finite();
        is_finite
            .then_some(transform)
            .ok_or_else(|| broken!("the transform of instance {index} is not finite"))
    };
    (0..count).map(transform).collect()
}

/// Moves each instanced node's mesh to new children, with its variants and its animated weights.
pub(super) fn expand(model: &mut Model, instanced: BTreeMap<usize, Vec<Transform>>) {
    let mut children = BTreeMap::new();
    for (parent, transforms) in instanced {
        let first = model.nodes.len();
        let node = &mut model.nodes[parent];
        let mesh = node.mesh.take();
        let skin = node.skin.take();
        let morph_weights = node.morph_weights.clone();
        let child = Node { parent: Some(parent), mesh, skin, morph_weights, ..Node::default() };
        model
            .nodes
            .extend(transforms.into_iter().map(|transform| Node { transform, ..child.clone() }));
        children.insert(parent, first..model.nodes.len());
    }
    let mesh_nodes = |node: usize| children.get(&node).cloned().unwrap_or(node..node + 1);
    model.variant_nodes = (model.variant_nodes.iter())
        .flat_map(|(node, meshes)| mesh_nodes(*node).map(|node| (node, Arc::clone(meshes))))
        .collect();
    for animation in &mut model.animations {
        let mut inherited = Vec::new();
        for track in animation.nodes.iter().filter(|track| children.contains_key(&track.node)) {
            let mut curves = track.curves.clone();
            curves.retain(|(property, _)| matches!(property, Property::MorphWeights { .. }));
            if !curves.is_empty() {
                inherited.extend(
                    mesh_nodes(track.node).map(|node| NodeTrack { node, curves: curves.clone() }),
                );
            }
        }
        animation.nodes.extend(inherited);
    }
}
