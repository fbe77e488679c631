//! Undoes the copies of vertices that clusters make, and brings each attribute within glTF's rules.

use std::hash::BuildHasher;

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec4};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Geometry, MorphTarget, Topology, Vertices};

/// The distinct vertices of a geometry, and the indices of its corners in the clusters' order.
pub(super) fn weld(geometry: &Geometry) -> (Vertices, Vec<u32>) {
    let vertices = geometry.vertices();
    let (distinct, new_indices) = distinct_vertices(vertices);
    // A line or a point is stored as two triangles, of which the first has all of its corners.
    let (corners, step): (&[usize], _) = match geometry.topology() {
        Topology::Points => (&[0], 2),
        Topology::Lines => (&[0, 2], 2),
        Topology::Triangles => (&[0, 1, 2], 1),
    };
    let mut indices = Vec::new();
    for cluster in geometry.clusters() {
        let new_indices = &new_indices[cluster.vertices()];
        for triangle in geometry.local_triangles()[cluster.triangles()].iter().step_by(step) {
            indices.extend(corners.iter().map(|&i| new_indices[usize::from(triangle[i])]));
        }
    }
    let mut welded = vertices.gather(&distinct);
    conform(&mut welded);
    (welded, indices)
}

/// The first of each set of equal vertices, and for each vertex the index of its set.
fn distinct_vertices(vertices: &Vertices) -> (Vec<u32>, Vec<u32>) {
    let count = vertices.positions.len();
    let columns = columns(vertices);
    let row = |vertex: usize| {
        columns.iter().map(move |&(bytes, stride)| &bytes[vertex * stride..][..stride])
    };
    let mut by_hash = FxHashMap::<u64, u32>::default();
    let mut distinct = Vec::new();
    let new_index = |vertex: usize| {
        let hash = row(vertex).fold(0, |hash, bytes| FxBuildHasher.hash_one((hash, bytes)));
        let known = *by_hash.entry(hash).or_insert(distinct.len() as u32);
        match distinct.get(known as usize) {
            Some(&first) if row(first as usize).eq(row(vertex)) => known,
            _ => {
                distinct.push(vertex as u32);
                distinct.len() as u32 - 1
            }
        }
    };
    let new_indices = (0..count).map(new_index).collect();
    (distinct, new_indices)
}

/// The bytes and the stride of each attribute that is there.
fn columns(vertices: &Vertices) -> Vec<(&[u8], usize)> {
    fn column<T: Pod>(values: &[T]) -> (&[u8], usize) {
        (bytemuck::cast_slice(values), size_of::<T>())
    }
    let Vertices {
        positions,
        normals,
        tangents,
        uv_sets,
        colors,
        joint_sets,
        weight_sets,
        morph_targets,
    } = vertices;
    let mut columns = vec![column(positions), column(normals), column(tangents), column(colors)];
    columns.extend(uv_sets.iter().map(|set| column(set)));
    columns.extend(joint_sets.iter().map(|set| column(set)));
    columns.extend(weight_sets.iter().map(|set| column(set)));
    for MorphTarget { positions, normals, tangents, colors, uv_sets } in morph_targets {
        columns.extend([column(positions), column(normals), column(tangents), column(colors)]);
        columns.extend(uv_sets.iter().map(|set| column(set)));
    }
    columns.retain(|(bytes, _)| !bytes.is_empty());
    columns
}

/// The renderer reads all of these values as they become here, so the picture stays the same.
fn conform(vertices: &mut Vertices) {
    for normal in &mut vertices.normals {
        *normal = unit(*normal).unwrap_or(Vec3::Z);
    }
    for (tangent, normal) in vertices.tangents.iter_mut().zip(&vertices.normals) {
        let direction = unit(tangent.truncate()).unwrap_or(normal.any_orthonormal_vector());
        *tangent = direction.extend(if tangent.w < 0.0 { -1.0 } else { 1.0 });
    }
    for uv in vertices.uv_sets.iter_mut().flatten().filter(|uv| !uv.is_finite()) {
        *uv = Vec2::ZERO;
    }
    for color in &mut vertices.colors {
        *color = Vec4::select(color.is_nan_mask(), Vec4::ZERO, color.clamp(Vec4::ZERO, Vec4::ONE));
    }
    merge_repeated_joints(vertices);
}

/// A direction of unit length. One that has it already keeps its bits.
fn unit(direction: Vec3) -> Option<Vec3> {
    if direction.is_normalized() {
        return Some(direction);
    }
    direction.as_dvec3().try_normalize().map(|direction| direction.as_vec3())
}

/// glTF lets a vertex give a weight to each joint only once.
fn merge_repeated_joints(vertices: &mut Vertices) {
    let Vertices { joint_sets, weight_sets, positions, .. } = vertices;
    // For each joint, the last vertex that has used it, and in which of its influences.
    let mut uses = Vec::new();
    for vertex in 0..positions.len() {
        for (set, lane) in (0..4 * joint_sets.len()).map(|index| (index / 4, index % 4)) {
            let joint = usize::from(joint_sets[set][vertex][lane]);
            let weight = weight_sets[set][vertex][lane];
            uses.resize(uses.len().max(joint + 1), None);
            match uses[joint] {
                _ if weight == 0.0 => {}
                Some((user, first_set, first_lane)) if user == vertex => {
                    let set_of_first: &mut Vec<Vec4> = &mut weight_sets[first_set];
                    set_of_first[vertex][first_lane] += weight;
                    weight_sets[set][vertex][lane] = 0.0;
                    joint_sets[set][vertex][lane] = 0;
                }
                _ => uses[joint] = Some((vertex, set, lane)),
            }
        }
    }
}
