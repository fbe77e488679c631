//! The node hierarchy, with its cameras and lights.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_4;
use std::sync::Arc;

use glam::{Affine3A, DMat4, DVec3, Quat, Vec3, Vec4};

use super::schema;
use super::{GltfFile, Result, in_item, lookup};
use crate::formats::builder::{DEFORMER_BYTES, NODE_BYTES, PRIMITIVE_BYTES};
use crate::loading::{LoadError, broken};
use crate::model::MeshVariants;
use crate::{Lens, Light, LightKind, NamedLens, Node, Transform};

/// A model's nodes, and how they relate to the file's.
pub(super) struct NodeHierarchy {
    pub nodes: Vec<Node>,
    /// For each of the file's nodes, its index in `nodes` if it is there.
    pub model_indices: Vec<Option<usize>>,
    /// The further indices in `nodes` of the file's nodes that have several parents.
    copies: BTreeMap<usize, Vec<usize>>,
}

impl NodeHierarchy {
    /// The index in the file and the index in `nodes` of each node in the scene.
    pub fn index_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.model_indices.len()).flat_map(|index| {
            self.model_indices_of(index).map(move |model_index| (index, model_index))
        })
    }

    pub fn model_indices_of(&self, index: usize) -> impl Iterator<Item = usize> {
        self.model_indices[index]
            .iter()
            .chain(self.copies.get(&index).into_iter().flatten())
            .copied()
    }
}

/// Accounts for `copies` of the primitives, morph weights and joints that a node refers to.
pub(super) fn reserve_parts(source: &GltfFile, node: &schema::Node, copies: usize) -> Result<()> {
    let document = source.document;
    let Some(mesh) = node.mesh.and_then(|mesh| document.meshes.get(mesh as usize)) else {
        return Ok(());
    };
    let skin = node.skin.and_then(|skin| document.skins.get(skin as usize));
    let targets = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max();
    let bytes = mesh.primitives.len() * PRIMITIVE_BYTES
        + (targets.unwrap_or(0) + skin.map_or(0, |skin| skin.joints.len())) * DEFORMER_BYTES;
    source.loading.reserve(copies, bytes, "copies of a mesh")
}

/// The chosen scene's nodes, parents first and otherwise in the file's order.
pub(super) fn flatten(source: &GltfFile, meshes: &[Arc<MeshVariants>]) -> Result<NodeHierarchy> {
    let document = source.document;
    let lights = &document.extensions.lights.lights;
    let lights: Vec<_> =
        lights.iter().enumerate().map(|(i, json)| light(source, i, json)).collect();
    let mut roots = validated_roots(source, roots(source)?)?.into_iter().map(|root| (root, None));
    let mut pending = Vec::new();
    let mut copies = BTreeMap::<_, Vec<_>>::new();
    let mut model_indices = vec![None; document.nodes.len()];
    let mut nodes = Vec::<Node>::with_capacity(document.nodes.len());
    while let Some((index, parent)) = pending.pop().or_else(|| roots.next()) {
        let json: &schema::Node = &document.nodes[index];
        if let Some(first) = model_indices[index] {
            let known: &mut Vec<usize> = copies.entry(index).or_default();
            let bytes =
                NODE_BYTES + json.name.as_deref().map_or(0, str::len) + 8 * json.children.len();
            source.loading.reserve(1, bytes, "copy of a node")?;
            // A parent that lists a child twice would only draw it twice in one place.
            if nodes[*known.last().unwrap_or(&first)].parent == parent {
                continue;
            }
            known.push(nodes.len());
        }
        model_indices[index].get_or_insert(nodes.len());
        let read = || {
            let light = json.extensions.as_ref().and_then(|extensions| extensions.light.as_ref());
            let visible = json.extensions.as_ref().and_then(|e| e.visibility.as_ref()?.visible);
            let mesh = json.mesh.map(|i| lookup(meshes, i as usize, "meshes")).transpose()?;
            reserve_parts(source, json, 1)?;
            let camera = json.camera.map(|i| i as usize);
            let camera = camera.filter(|&camera| {
                let exists = camera < document.cameras.len();
                if !exists {
                    source.warn(format!("cameras[{camera}] does not exist, and was left out"));
                }
                exists
            });
            Ok(Node {
                name: json.name.as_deref().map(String::from),
                parent,
                transform: transform(json)?,
                mesh: mesh.map(|mesh| mesh.default.clone()),
                light: light
                    .map(|l| lookup(&lights, l.light, "lights").copied())
                    .transpose()?
                    .flatten(),
                camera,
                skin: None,
                morph_weights: morph_weights(source, json, index)?,
                visible: visible.unwrap_or(true),
            })
        };
        pending.extend(json.children.iter().rev().map(|&child| (child, Some(nodes.len()))));
        nodes.push(in_item("nodes", index, read())?);
    }
    if document.scenes.is_empty()
        && let Some(index) = model_indices.iter().position(Option::is_none)
    {
        return Err(broken!("nodes[{index}] is its own ancestor, or lies below one that is"));
    }
    if let Some(index) = copies.keys().next() {
        source.warn(format!(
            "nodes[{index}], and any like it, is listed more than once, and was drawn once below each parent"
        ));
    }
    Ok(NodeHierarchy { nodes, model_indices, copies })
}

/// Refuses a cycle below the `listed` roots, and leaves out those that lie below another.
fn validated_roots(source: &GltfFile, mut listed: Vec<usize>) -> Result<Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        NotYet,
        Open,
        Done,
    }
    let all = &source.document.nodes;
    let mut visits = vec![Visit::NotYet; all.len()];
    let mut path = Vec::new();
    let mut is_child = vec![false; all.len()];
    for &root in &listed {
        let mut next = Some(root);
        while next.is_some() || !path.is_empty() {
            if let Some(index) = next {
                let children = lookup(all, index, "nodes")?.children.iter();
                is_child[index] |= !path.is_empty();
                match visits[index] {
                    Visit::Open => return Err(broken!("nodes[{index}] is its own ancestor")),
                    Visit::Done => {}
                    Visit::NotYet => {
                        visits[index] = Visit::Open;
                        path.push((index, children));
                    }
                }
            }
            next = path.last_mut().and_then(|(_, children)| children.next().copied());
            if next.is_none()
                && let Some((index, _)) = path.pop()
            {
                visits[index] = Visit::Done;
            }
        }
    }
    if let Some(root) = listed.iter().find(|&&root| is_child[root]) {
        source.warn(format!(
            "nodes[{root}], and any like it, is both a root and a child, and was drawn as a child"
        ));
        listed.retain(|&root| !is_child[root]);
    }
    Ok(listed)
}

/// A weight for each morph target: the node's own, or else its mesh's, or else zeros.
fn morph_weights(source: &GltfFile, node: &schema::Node, index: usize) -> Result<Vec<f32>> {
    let Some(mesh) = node.mesh else { return Ok(Vec::new()) };
    let mesh = lookup(&source.document.meshes, mesh as usize, "meshes")?;
    let targets =
        mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    let mut weights =
        node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default().to_vec();
    if !weights.iter().all(|weight| weight.is_finite()) {
        return Err("its morph weights are not finite".into());
    }
    let count = weights.len();
    if count != 0 && count != targets {
        source.warn(format!(
            "nodes[{index}]: it has {count} weights for {targets} morph targets; any missing are 0"
        ));
    }
    weights.resize(targets, 0.0);
    Ok(weights)
}

/// The roots of the chosen scene. A file with no scene shows all of its nodes.
fn roots(source: &GltfFile) -> Result<Vec<usize>> {
    let document = source.document;
    if let Some(wanted) = source.loading.scene {
        return Ok(named_scene(&document.scenes, wanted)?.nodes.clone());
    }
    if document.scene.is_some() || !document.scenes.is_empty() {
        return Ok(lookup(&document.scenes, document.scene.unwrap_or(0), "scenes")?.nodes.clone());
    }
    let mut is_root = vec![true; document.nodes.len()];
    for &child in document.nodes.iter().flat_map(|node| &node.children) {
        if let Some(is_root) = is_root.get_mut(child) {
            *is_root = false;
        }
    }
    Ok((0..is_root.len()).filter(|&node| is_root[node]).collect())
}

/// Finds a scene by name, or else by index.
fn named_scene<'a>(scenes: &'a [schema::Scene], wanted: &str) -> Result<&'a schema::Scene> {
    let by_name = scenes.iter().find(|scene| scene.name.as_deref() == Some(wanted));
    by_name.or_else(|| scenes.get(wanted.parse::<usize>().ok()?)).ok_or_else(|| {
        let entry = |(index, scene): (usize, &schema::Scene)| {
            scene.name.as_ref().map_or(index.to_string(), |name| format!("{index} {name:?}"))
        };
        let known: Vec<_> = scenes.iter().enumerate().map(entry).collect();
        LoadError::no_such_scene(
            wanted,
            &if known.is_empty() { "none".into() } else { known.join(", ") },
        )
    })
}

pub(super) fn transform(node: &schema::Node) -> Result<Transform> {
    let transform = match &node.matrix {
        Some(columns) => {
            Transform::from_matrix(&Affine3A::from_mat4(DMat4::from_cols_array(columns).as_mat4()))
        }
        None => Transform {
            translation: DVec3::from(node.translation).as_vec3(),
            rotation: Quat::from_vec4(
                node.rotation.map_or(Vec4::W, Vec4::from).normalize_or(Vec4::W),
            ),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from),
            shear: Vec3::ZERO,
        },
    };
    let finite = transform.matrix().is_finite();
    finite.then_some(transform).ok_or_else(|| "its transform is not finite".into())
}

/// Reads the cameras. An incomplete camera keeps its index, with a lens that is not valid.
pub(super) fn cameras(source: &GltfFile) -> Vec<NamedLens> {
    let read = |(index, camera): (usize, &schema::Camera)| {
        let lens = match (&camera.perspective, &camera.orthographic) {
            (Some(lens), _) => {
                lens.yfov.zip(lens.znear).map(|(fov, near)| Lens::perspective(fov, near))
            }
            (_, Some(lens)) => (lens.ymag.zip(lens.znear).zip(lens.zfar))
                .map(|((half_height, near), far)| Lens::orthographic(half_height, near, far)),
            _ => None,
        };
        let lens = lens.unwrap_or_else(|| {
            source.warn(format!("cameras[{index}] lacks a part of its lens, and cannot be used"));
            Lens::perspective(0.0, 0.0)
        });
        NamedLens { name: camera.name.clone(), lens }
    };
    source.document.cameras.iter().enumerate().map(read).collect()
}

fn light(source: &GltfFile, index: usize, json: &schema::Light) -> Option<Light> {
    let kind = match json.kind.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot {
            inner_angle: json.spot.inner_cone_angle.unwrap_or(0.0),
            outer_angle: json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4),
        },
        other => {
            source.warn(format!(
                "lights[{index}]: {other:?} is not a type of light, so it was left out"
            ));
            return None;
        }
    };
    Some(Light {
        kind,
        color: json.color.map_or(Vec3::ONE, Vec3::from),
        intensity: json.intensity.unwrap_or(1.0),
        range: json.range.filter(|&range| range > 0.0),
        angular_diameter: 0.0,
    })
}
