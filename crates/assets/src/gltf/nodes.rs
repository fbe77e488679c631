//! The node hierarchy, with its cameras and lights.

use std::f32::consts::FRAC_PI_4;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use super::schema::{self, Document};
use super::{Result, Source, each, lookup, within};
use crate::{Lens, Light, LightKind, Mesh, Node, Transform};

/// The default scene's nodes, parents first and otherwise in the file's order.
pub(super) fn flatten(source: &Source, meshes: &[Mesh]) -> Result<Vec<Node>> {
    let document = source.document;
    let lights = each("lights", &document.extensions.lights.lights, light)?;
    let mut pending: Vec<_> = roots(document)?.into_iter().rev().map(|root| (root, None)).collect();
    let mut visited = vec![false; document.nodes.len()];
    let mut nodes = Vec::with_capacity(document.nodes.len());
    while let Some((index, parent)) = pending.pop() {
        let json = lookup(&document.nodes, index, "nodes")?;
        if std::mem::replace(&mut visited[index], true) {
            return Err(format!("nodes[{index}] is its own ancestor, or has two parents"));
        }
        let read = || {
            let light = json.extensions.as_ref().and_then(|extensions| extensions.light.as_ref());
            json.camera.map(|i| lookup(&document.cameras, i, "cameras")).transpose()?;
            Ok(Node {
                name: json.name.clone(),
                parent,
                transform: transform(source, json, index)?,
                mesh: json.mesh.map(|i| lookup(meshes, i, "meshes").cloned()).transpose()?,
                light: light.map(|l| lookup(&lights, l.light, "lights").copied()).transpose()?,
                camera: json.camera,
            })
        };
        pending.extend(json.children.iter().rev().map(|&child| (child, Some(nodes.len()))));
        nodes.push(within("nodes", index, read())?);
    }
    Ok(nodes)
}

/// A file with no scene shows all of its nodes.
fn roots(document: &Document) -> Result<Vec<usize>> {
    if document.scene.is_some() || !document.scenes.is_empty() {
        return Ok(lookup(&document.scenes, document.scene.unwrap_or(0), "scenes")?.nodes.clone());
    }
    let mut is_root = vec![true; document.nodes.len()];
    for &child in document.nodes.iter().flat_map(|node| &node.children) {
        is_root.get_mut(child).into_iter().for_each(|is_root| *is_root = false);
    }
    Ok((0..is_root.len()).filter(|&node| is_root[node]).collect())
}

fn transform(source: &Source, node: &schema::Node, index: usize) -> Result<Transform> {
    let transform = match &node.matrix {
        Some(columns) => {
            let matrix = Affine3A::from_mat4(Mat4::from_cols_array(columns));
            let transform = Transform::from_matrix(&matrix);
            let tolerance = 1e-3 * transform.scale.abs().max_element();
            if !transform.matrix().abs_diff_eq(matrix, tolerance) {
                source.warn(format!(
                    "nodes[{index}]: glTF forbids its matrix's shear; it was dropped"
                ));
            }
            transform
        }
        None => Transform {
            translation: node.translation.into(),
            rotation: Quat::from_vec4(
                node.rotation.map_or(Vec4::W, Vec4::from).normalize_or(Vec4::W),
            ),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from),
        },
    };
    let finite = transform.matrix().is_finite();
    finite.then_some(transform).ok_or_else(|| "its transform is not finite".into())
}

pub(super) fn cameras(document: &Document) -> Result<Vec<(Option<String>, Lens)>> {
    each("cameras", &document.cameras, |camera| {
        let lens = match (&camera.perspective, &camera.orthographic) {
            (Some(lens), _) => Lens::perspective(lens.yfov, lens.znear),
            (_, Some(lens)) => Lens::orthographic(lens.ymag, lens.znear, lens.zfar),
            _ => return Err("it is neither perspective nor orthographic".into()),
        };
        Ok((camera.name.clone(), lens))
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
        other => return Err(format!("{other:?} is not a type of light")),
    };
    Ok(Light {
        kind,
        color: json.color.map_or(Vec3::ONE, Vec3::from),
        intensity: json.intensity.unwrap_or(1.0),
        range: json.range.filter(|&range| range > 0.0),
    })
}
