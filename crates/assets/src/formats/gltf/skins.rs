//! Skins, and the joints that they need from outside the default scene.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Mat4};

use super::nodes::{self, NodeHierarchy};
use super::{GltfFile, Result, in_item, lookup, schema};
use crate::loading::broken;
use crate::{Mesh, Node, Skeleton};

/// Gives each skinned node its skeleton.
pub(super) fn attach(source: &GltfFile, hierarchy: &mut NodeHierarchy) -> Result<()> {
    let document = source.document;
    let skinned: Vec<_> = (hierarchy.index_pairs())
        .filter_map(|(index, model_index)| {
            Some((index, model_index, document.nodes[index].skin? as usize))
        })
        .collect();
    if skinned.is_empty() {
        return Ok(());
    }
    let parents = (document.nodes.iter().enumerate())
        .flat_map(|(parent, node)| node.children.iter().map(move |&child| (child, parent)))
        .collect();
    let mut skeletons = vec![None; document.skins.len()];
    for (index, model_index, skin) in skinned {
        let json = in_item("nodes", index, lookup(&document.skins, skin, "skins"))?;
        in_item("nodes", index, check_joints(&hierarchy.nodes[model_index], json, skin))?;
        if skeletons[skin].is_none() {
            let read = skeleton(source, json, &parents, hierarchy);
            skeletons[skin] = Some(Arc::new(in_item("skins", skin, read)?));
        }
        hierarchy.nodes[model_index].skin = skeletons[skin].clone();
    }
    Ok(())
}

fn check_joints(node: &Node, json: &schema::Skin, skin: usize) -> Result<()> {
    let primitives = node.mesh.iter().flat_map(Mesh::primitives);
    let needed = primitives.map(|part| part.geometry.get().joint_count()).max().unwrap_or(0);
    let count = json.joints.len();
    if needed > count {
        return Err(broken!(
            "its mesh uses the joint {}, and skins[{skin}] has only {count}",
            needed - 1
        ));
    }
    Ok(())
}

fn skeleton(
    source: &GltfFile,
    json: &schema::Skin,
    parents: &BTreeMap<usize, usize>,
    hierarchy: &mut NodeHierarchy,
) -> Result<Skeleton> {
    let count = json.joints.len();
    let matrices = match json.inverse_bind_matrices {
        Some(accessor) => source.floats::<16, [f32; 16]>(accessor)?,
        None => vec![Mat4::IDENTITY.to_cols_array(); count],
    };
    let matrices = matrices.get(..count).ok_or_else(|| {
        format!("it has {count} joints but {} inverse bind matrices", matrices.len())
    })?;
    let inverse_bind_matrices: Vec<_> = matrices
        .iter()
        .map(|columns| Affine3A::from_mat4(Mat4::from_cols_array(columns)))
        .collect();
    if let Some(joint) = inverse_bind_matrices.iter().position(|matrix| !matrix.is_finite()) {
        return Err(broken!("the inverse bind matrix of joint {joint} is not finite"));
    }
    let joints = json.joints.iter().map(|&joint| place_joint(source, joint, parents, hierarchy));
    Ok(Skeleton { joints: joints.collect::<Result<_>>()?, inverse_bind_matrices })
}

/// A joint's index in the hierarchy. A joint outside the scene is added with its ancestors, as bare
/// transforms.
fn place_joint(
    source: &GltfFile,
    joint: usize,
    parents: &BTreeMap<usize, usize>,
    hierarchy: &mut NodeHierarchy,
) -> Result<usize> {
    let all = &source.document.nodes;
    lookup(all, joint, "nodes")?;
    let missing: Vec<_> = std::iter::successors(Some(joint), |node| parents.get(node).copied())
        .take_while(|&node| hierarchy.model_indices[node].is_none())
        .take(all.len() + 1)
        .collect();
    if missing.len() > all.len() {
        return Err(broken!("nodes[{}] is its own ancestor", missing[all.len()]));
    }
    for &index in missing.iter().rev() {
        hierarchy.model_indices[index] = Some(hierarchy.nodes.len());
        hierarchy.nodes.push(Node {
            name: all[index].name.as_deref().map(String::from),
            parent: parents.get(&index).and_then(|&parent| hierarchy.model_indices[parent]),
            transform: in_item("nodes", index, nodes::transform(&all[index]))?,
            ..Node::default()
        });
    }
    Ok(hierarchy.model_indices[joint].expect("the joint was just placed"))
}
