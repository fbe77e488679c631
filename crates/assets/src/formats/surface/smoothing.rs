//! Normals for smoothing groups.

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::WeldedMesh;

/// The angle-weighted normals at a vertex sum to less than this where each face has a reversed
/// twin. The margin allows for a bent quad whose twin was cut along the other diagonal.
const CANCELLED: f32 = 0.2;

/// A position and a smoothing group.
type VertexKey = [u32; 2];

/// Gives each vertex the mean normal of the faces that share its position and its smoothing group,
/// in any of the meshes. No smoothing group has the number 0.
pub(crate) fn smooth(meshes: &mut [&mut WeldedMesh], position_count: usize) {
    meshes.par_iter_mut().for_each(|mesh| sum_faces(mesh));
    // Most positions are in one group, which needs no hashing.
    let mut first_groups =
        vec![(0, Vec3::ZERO); if meshes.is_empty() { 0 } else { position_count }];
    let mut other_groups = FxHashMap::<_, Vec3>::default();
    for mesh in meshes.iter() {
        for (&[position, group], &sum) in mesh.sources.iter().zip(&mesh.vertices.normals) {
            match &mut first_groups[position as usize] {
                first if first.0 == 0 || first.0 == group => *first = (group, first.1 + sum),
                _ => *other_groups.entry([position, group]).or_default() += sum,
            }
        }
    }
    let total = |source: &VertexKey| match first_groups[source[0] as usize] {
        (group, sum) if group == source[1] => sum,
        _ => other_groups.get(source).copied().unwrap_or_default(),
    };
    let finish = |mesh: &mut &mut WeldedMesh| {
        let mut cancelled = FxHashMap::default();
        let sources = std::mem::take(&mut mesh.sources);
        for ((vertex, source), normal) in (0..).zip(sources).zip(&mut mesh.vertices.normals) {
            let sum = total(&source);
            if sum.length_squared() < CANCELLED * CANCELLED {
                cancelled.insert(vertex, source);
            }
            *normal = sum.normalize_or(normal.normalize_or(Vec3::Z));
        }
        cancelled
    };
    let cancelled: Vec<_> = meshes.par_iter_mut().map(finish).collect();
    let doubled = meshes.iter_mut().zip(cancelled).filter(|(_, vertices)| !vertices.is_empty());
    smooth_each_side(doubled.map(|(mesh, vertices)| (&mut **mesh, vertices)).collect());
}

/// Smooths the two sides of a doubled surface separately. Each mesh comes with the vertices whose
/// normals have cancelled.
fn smooth_each_side(meshes: Vec<(&mut WeldedMesh, FxHashMap<u32, VertexKey>)>) {
    /// The cosine below which a face is too steep to tell which side it is on.
    const STEEP: f32 = 0.1;
    let mut axes = FxHashMap::<VertexKey, Vec3>::default();
    for (mesh, cancelled) in &meshes {
        for_each_corner(
            mesh,
            |vertex| cancelled.contains_key(&vertex),
            |corner, normal, angle| {
                let axis = axes.entry(cancelled[&mesh.indices[corner]]).or_default();
                let cosine = axis.normalize_or(normal).dot(normal);
                *axis += normal * if cosine.abs() < STEEP { 0.0 } else { angle.copysign(cosine) };
            },
        );
    }
    meshes.into_par_iter().for_each(|(mesh, cancelled)| {
        let mut copies = Vec::new();
        let mut places = FxHashMap::default();
        let mut indices = mesh.indices.clone();
        for_each_corner(
            mesh,
            |vertex| cancelled.contains_key(&vertex),
            |corner, face_normal, _| {
                let vertex = mesh.indices[corner];
                let axis = axes[&cancelled[&vertex]].normalize_or(Vec3::Z);
                let cosine = axis.dot(face_normal);
                let normal = if cosine.abs() < STEEP {
                    face_normal.normalize_or(axis)
                } else {
                    axis * cosine.signum()
                };
                indices[corner] = *places
                    .entry((vertex, normal.to_array().map(f32::to_bits)))
                    .or_insert_with(|| {
                        copies.push((vertex, normal));
                        (mesh.vertices.positions.len() + copies.len() - 1) as u32
                    });
            },
        );
        mesh.vertices.append_copies(&copies);
        mesh.indices = indices;
    });
}

fn sum_faces(mesh: &mut WeldedMesh) {
    let mut sums = vec![Vec3::ZERO; mesh.vertices.positions.len()];
    for_each_corner(
        mesh,
        |_| true,
        |corner, normal, angle| sums[mesh.indices[corner] as usize] += normal * angle,
    );
    mesh.vertices.normals = sums;
}

/// Visits the corners at the wanted vertices, each with its face's normal and its angle. Weighting
/// by the angle makes normals independent of the triangulation: Thürmer and Wüthrich, "Computing
/// Vertex Normals from Polygonal Facets", 1998.
#[inline]
fn for_each_corner(
    mesh: &WeldedMesh,
    is_wanted: impl Fn(u32) -> bool,
    mut visit: impl FnMut(usize, Vec3, f32),
) {
    for (first, triangle) in (0..).step_by(3).zip(mesh.indices.as_chunks::<3>().0) {
        if !triangle.iter().any(|&vertex| is_wanted(vertex)) {
            continue;
        }
        let corners = triangle.map(|vertex| mesh.vertices.positions[vertex as usize]);
        let edges = [0, 1, 2].map(|i| (corners[(i + 1) % 3] - corners[i]).normalize_or_zero());
        let normal = edges[0].cross(edges[1]).normalize_or_zero();
        for i in (0..3).filter(|&i| is_wanted(triangle[i])) {
            let cosine = -edges[i].dot(edges[(i + 2) % 3]);
            visit(first + i, normal, cosine.clamp(-1.0, 1.0).acos());
        }
    }
}
