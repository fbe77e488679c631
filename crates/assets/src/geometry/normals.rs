//! Replaces normals that are zero or not finite with face normals.

use std::borrow::Cow;

use glam::Vec3;

use super::Vertices;

fn is_usable(normal: &Vec3) -> bool {
    normal.is_finite() && *normal != Vec3::ZERO
}

/// Removes the normals if none has a direction, and the tangents that depend on them.
pub(super) fn drop_if_all_degenerate(vertices: &mut Vertices) {
    if !vertices.normals.is_empty() && !vertices.normals.iter().any(is_usable) {
        vertices.normals = Vec::new();
        vertices.tangents = Vec::new();
        for target in &mut vertices.morph_targets {
            target.normals = Vec::new();
            target.tangents = Vec::new();
        }
    }
}

/// Gives each corner whose normal has no direction a vertex of its own, with its face's normal.
pub(super) fn replace_degenerate<'a>(
    vertices: &mut Vertices,
    triangles: &'a [[u32; 3]],
) -> Cow<'a, [[u32; 3]]> {
    drop_if_all_degenerate(vertices);
    if vertices.normals.iter().all(is_usable) {
        return triangles.into();
    }
    let mut triangles = triangles.to_vec();
    let mut copies = Vec::new();
    for triangle in &mut triangles {
        let [a, b, c] = triangle.map(|vertex| vertices.positions[vertex as usize].as_dvec3());
        let face_normal = (b - a).cross(c - a).normalize_or(Vec3::Z.into()).as_vec3();
        for vertex in triangle.iter_mut().filter(|i| !is_usable(&vertices.normals[**i as usize])) {
            copies.push((*vertex, face_normal));
            *vertex = (vertices.positions.len() + copies.len() - 1) as u32;
        }
    }
    vertices.append_copies(&copies);
    triangles.into()
}
