//! Halves the triangles of one group of clusters.

use glam::{Vec2, Vec3A};
use meshopt::{SimplifyOptions, SimplifyVertex};
use rustc_hash::FxHashMap;

use super::adapter;
use super::hausdorff::hausdorff_distance;
use super::weld::VertexRemap;
use crate::Vertices;
use crate::geometry::clusters::{ClusterSet, cluster_triangles};

/// A group that keeps more of its triangles than this is not worth a level.
const MAX_KEPT_SHARE: f32 = 0.85;
/// A change of 1 in an attribute counts as a move by this many times the side of a triangle.
const NORMAL_WEIGHT: f32 = 0.8;
const COLOR_WEIGHT: f32 = 2.0;
/// The simplifier reports a mean error over the triangles that it merges, and the worst error is
/// about this much larger. Where long triangles span a curve it is larger still, so it is also
/// measured.
const WORST_PER_MEAN: f32 = 1.3;
/// The simplifier takes 32 numbers for a vertex.
const MAX_UV_SETS: usize = 12;

/// The new clusters and their error, or `None` if the group cannot be simplified enough.
pub(super) fn simplify_group<'a>(
    remap: &VertexRemap,
    is_locked: &[bool],
    triangles: impl Iterator<Item = &'a [u32; 3]>,
) -> Option<(ClusterSet, f32)> {
    let mut sources = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut number = |vertex: u32| {
        *numbers.entry(vertex).or_insert_with(|| {
            sources.push(vertex);
            sources.len() as u32 - 1
        })
    };
    let triangles: Vec<_> = triangles.map(|triangle| triangle.map(&mut number)).collect();
    let vertices = remap.vertices.gather(&sources);
    let (values, weights) = attributes(&vertices, &triangles);
    let rule = |&vertex: &u32| match remap.position_remap[vertex as usize] as usize {
        place if is_locked[place] => SimplifyVertex::Lock,
        place if remap.is_seam[place] => SimplifyVertex::Protect,
        _ => SimplifyVertex::None,
    };

    let mut error = 0.0;
    let corners = meshopt::simplify_with_attributes_and_locks(
        triangles.as_flattened(),
        &adapter(&vertices.positions),
        &values,
        &weights,
        size_of_val(&weights[..]),
        &sources.iter().map(rule).collect::<Vec<_>>(),
        triangles.len() / 2 * 3,
        f32::MAX,
        SimplifyOptions::LockBorder | SimplifyOptions::Permissive | SimplifyOptions::ErrorAbsolute,
        Some(&mut error),
    );
    let kept = corners.as_chunks().0;
    let is_useful =
        !kept.is_empty() && kept.len() as f32 <= MAX_KEPT_SHARE * triangles.len() as f32;
    (is_useful && error.is_finite()).then(|| {
        let mut cluster_set = cluster_triangles(&vertices.positions, kept);
        for vertex in cluster_set.source_vertices.iter_mut() {
            *vertex = sources[*vertex as usize];
        }
        let place = |vertex: u32| Vec3A::from(vertices.positions[vertex as usize]);
        let surface: Vec<_> = kept.iter().map(|triangle| triangle.map(place)).collect();
        (
            cluster_set,
            hausdorff_distance(
                (0..sources.len() as u32).map(place),
                &surface,
                error * WORST_PER_MEAN,
            ),
        )
    })
}

/// The interleaved attributes of the vertices, and the weight of each attribute.
fn attributes(vertices: &Vertices, triangles: &[[u32; 3]]) -> (Vec<f32>, Vec<f32>) {
    let uv_sets = &vertices.uv_sets[..vertices.uv_sets.len().min(MAX_UV_SETS)];
    let mut weights = Vec::new();
    if !vertices.normals.is_empty() {
        weights.extend([NORMAL_WEIGHT; 3]);
    }
    if !vertices.colors.is_empty() {
        weights.extend([COLOR_WEIGHT; 4]);
    }
    weights.extend(uv_sets.iter().flat_map(|set| [uv_weight(set, triangles); 2]));

    let mut values = Vec::with_capacity(weights.len() * vertices.positions.len());
    for vertex in 0..vertices.positions.len() {
        values.extend(vertices.normals.get(vertex).into_iter().flat_map(|n| n.to_array()));
        values.extend(vertices.colors.get(vertex).into_iter().flat_map(|c| c.to_array()));
        values.extend(uv_sets.iter().flat_map(|set| set[vertex].to_array()));
    }
    for value in values.iter_mut().filter(|value| !value.is_finite()) {
        *value = 0.0;
    }
    (values, weights)
}

/// One over a triangle's side in the texture, so that the error is how far the texture slides.
fn uv_weight(uvs: &[Vec2], triangles: &[[u32; 3]]) -> f32 {
    let squared_side = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| uvs[vertex as usize]);
        // This uses edge lengths, since the area is zero where a texture is only a ramp.
        (a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a)) / 8.0
    };
    let weight = (triangles.len() as f32 / triangles.iter().map(squared_side).sum::<f32>()).sqrt();
    if weight.is_finite() { weight } else { 0.0 }
}
