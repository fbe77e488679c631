//! The node hierarchy, with its cameras and lights.

use std::f32::consts::FRAC_PI_4;
use std::sync::Arc;

use glam::{Affine3A, DMat4, DVec3, Quat, Vec3, Vec4};

use super::schema::{self, Document};
use super::{Result, Source, each, lookup, within};
use crate::loading::{Fault, broken};
use crate::model::MeshVariants;
use crate::{Lens, Light, LightKind, NamedLens, Node, Transform};

/// Roughly what each copy of a primitive takes, in a scene and on the GPU.
const PRIMITIVE_BYTES: usize = 256;
/// The same for each copy of a joint or a morph target.
const DEFORMER_BYTES: usize = 64;

/// A model's nodes, and how they relate to the file's.
pub(super) struct Hierarchy {
    pub nodes: Vec<Node>,
    /// For each of the file's nodes, its index in `nodes` if it is there.
    pub places: Vec<Option<usize>>,
}

impl Hierarchy {
    /// The index in the file and the index in `nodes` of each node that is there.
    pub fn placed(&self) -> impl Iterator<Item = (usize, usize)> {
        self.places.iter().enumerate().filter_map(|(index, &place)| Some((index, place?)))
    }
}

/// Accounts for `copies` of the primitives, morph weights and joints that a node refers to.
pub(super) fn reserve_parts(source: &Source, node: &schema::Node, copies: usize) -> Result<()> {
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
pub(super) fn flatten(source: &Source, meshes: &[Arc<MeshVariants>]) -> Result<Hierarchy> {
    let document = source.document;
    let lights = each("lights", &document.extensions.lights.lights, light)?;
    let mut roots = roots(source)?.into_iter().map(|root| (root, None));
    let mut pending = Vec::new();
    let mut places = vec![None; document.nodes.len()];
    let mut nodes = Vec::with_capacity(document.nodes.len());
    while let Some((index, parent)) = pending.pop().or_else(|| roots.next()) {
        let json = lookup(&document.nodes, index, "nodes")?;
        if places[index].replace(nodes.len()).is_some() {
            return Err(broken!("nodes[{index}] is its own ancestor, or has two parents"));
        }
        let read = || {
            let light = json.extensions.as_ref().and_then(|extensions| extensions.light.as_ref());
            let visible = json.extensions.as_ref().and_then(|e| e.visibility.as_ref()?.visible);
            let mesh = json.mesh.map(|i| lookup(meshes, i as usize, "meshes")).transpose()?;
            reserve_parts(source, json, 1)?;
            let camera = json.camera.map(|i| i as usize);
            camera.map(|i| lookup(&document.cameras, i, "cameras")).transpose()?;
            Ok(Node {
                name: json.name.as_deref().map(String::from),
                parent,
                transform: transform(json)?,
                mesh: mesh.map(|mesh| mesh.default.clone()),
                light: light.map(|l| lookup(&lights, l.light, "lights").copied()).transpose()?,
                camera,
                skin: None,
                morph_weights: morph_weights(source, json, index)?,
                visible: visible.unwrap_or(true),
            })
        };
        pending.extend(json.children.iter().rev().map(|&child| (child, Some(nodes.len()))));
        nodes.push(within("nodes", index, read())?);
    }
    if let Some(index) =
        places.iter().position(Option::is_none).filter(|_| document.scenes.is_empty())
    {
        return Err(broken!("nodes[{index}] is its own ancestor, or lies below one that is"));
    }
    Ok(Hierarchy { nodes, places })
}

/// One for each morph target: the node's own, or else its mesh's, or else zeros.
fn morph_weights(source: &Source, node: &schema::Node, index: usize) -> Result<Vec<f32>> {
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

/// A file with no scene shows all of its nodes.
fn roots(source: &Source) -> Result<Vec<usize>> {
    let document = source.document;
    if let Some(wanted) = source.loading.scene {
        return Ok(named_scene(&document.scenes, wanted)?.nodes.clone());
    }
    if document.scene.is_some() || !document.scenes.is_empty() {
        return Ok(lookup(&document.scenes, document.scene.unwrap_or(0), "scenes")?.nodes.clone());
    }
    let mut is_root = vec![true; document.nodes.len()];
    for &child in document.nodes.iter().flat_map(|node| &node.children) {
        is_root.get_mut(child).into_iter().for_each(|is_root| *is_root = false);
    }
    Ok((0..is_root.len()).filter(|&node| is_root[node]).collect())
}

/// A name wins over an index.
fn named_scene<'a>(scenes: &'a [schema::Scene], wanted: &str) -> Result<&'a schema::Scene> {
    let by_name = scenes.iter().find(|scene| scene.name.as_deref() == Some(wanted));
    by_name.or_else(|| scenes.get(wanted.parse::<usize>().ok()?)).ok_or_else(|| {
        let entry = |(index, scene): (usize, &schema::Scene)| {
            scene.name.as_ref().map_or(index.to_string(), |name| format!("{index} {name:?}"))
        };
        let known: Vec<_> = scenes.iter().enumerate().map(entry).collect();
        Fault::no_such_scene(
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

pub(super) fn cameras(document: &Document) -> Result<Vec<NamedLens>> {
    each("cameras", &document.cameras, |camera| {
        let lens = match (&camera.perspective, &camera.orthographic) {
            (Some(lens), _) => Lens::perspective(lens.yfov, lens.znear),
            (_, Some(lens)) => Lens::orthographic(lens.ymag, lens.znear, lens.zfar),
            _ => return Err("it is neither perspective nor orthographic".into()),
        };
        Ok(NamedLens { name: camera.name.clone(), lens })
    })
}

fn light(json: &schema::Light) -> Result<Light> {
    let kind = match json.kind.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot {
            inner_angle: json.spot.inner_cone_angle.unwrap_or(0.0),
            outer_angle: json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4),
        },
        other => return Err(broken!("{other:?} is not a type of light")),
    };
    Ok(Light {
        kind,
        color: json.color.map_or(Vec3::ONE, Vec3::from),
        intensity: json.intensity.unwrap_or(1.0),
        range: json.range.filter(|&range| range > 0.0),
    })
}
