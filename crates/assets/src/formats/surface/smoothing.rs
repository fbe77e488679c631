//! Normals for smoothing groups.

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Welded;

/// Gives each vertex the mean normal of the faces that share its position and its group, in any of
/// the pieces. No group is 0.
pub(crate) fn smooth(pieces: &mut [&mut Welded], position_count: usize) {
    pieces.par_iter_mut().for_each(|piece| sum_faces(piece));
    // Most positions are in one group, which needs no hashing.
    let mut first_groups =
        vec![(0, Vec3::ZERO); if pieces.is_empty() { 0 } else { position_count }];
    let mut other_groups = FxHashMap::<_, Vec3>::default();
    for piece in pieces.iter() {
        for (&[position, group], &sum) in piece.sources.iter().zip(&piece.vertices.normals) {
            match &mut first_groups[position as usize] {
                first if first.0 == 0 || first.0 == group => *first = (group, first.1 + sum),
                _ => *other_groups.entry([position, group]).or_default() += sum,
            }
        }
    }
    pieces.par_iter_mut().for_each(|piece| {
        let sources = std::mem::take(&mut piece.sources);
        for (source, normal) in sources.iter().zip(&mut piece.vertices.normals) {
            let (group, sum) = first_groups[source[0] as usize];
            let sum = if group == source[1] { sum } else { other_groups[source] };
            *normal = sum.normalize_or(normal.normalize_or(Vec3::Z));
        }
    });
}

/// Each face counts by its angle, so that how a polygon was cut does not matter: Thürmer and
/// Wüthrich, "Computing Vertex Normals from Polygonal Facets", 1998.
fn sum_faces(piece: &mut Welded) {
    let mut sums = vec![Vec3::ZERO; piece.vertices.positions.len()];
    for triangle in piece.indices.as_chunks::<3>().0 {
        let corners = triangle.map(|vertex| piece.vertices.positions[vertex as usize]);
        let edges = [0, 1, 2].map(|i| (corners[(i + 1) % 3] - corners[i]).normalize_or_zero());
        let normal = edges[0].cross(edges[1]).normalize_or_zero();
        for (i, &vertex) in triangle.iter().enumerate() {
            let cosine = -edges[i].dot(edges[(i + 2) % 3]);
            sums[vertex as usize] += normal * cosine.clamp(-1.0, 1.0).acos();
        }
    }
    piece.vertices.normals = sums;
}
