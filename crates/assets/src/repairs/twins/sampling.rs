//! Tells from a sample of its corners whether a geometry may have twins.

use super::corners::{SAMPLING, Sample, Winding, corners, covered_corners};
use crate::{Bounds, Geometry, Handle};

/// Up to this many triangles are all searched. With more, a sample of the vertices is searched
/// first.
const FEW_TRIANGLES: usize = 2048;
const MAX_SAMPLE_STRIDE: usize = 64;
/// The sample also has each triangle whose sides are about this share of the whole, or more.
const LARGE: f32 = 1.0 / 48.0;
/// Fewer covered corners than this share of a sample are the folds that any scan has.
const FOLD_SHARE: f32 = 1.0 / 32.0;
/// A corner of a face that is there twice counts as this many, since few folds are so exact.
const EXACT_WEIGHT: f32 = 8.0;

/// The geometries that are worth searching in full, which would slow the load of an ordinary file.
pub(super) fn candidates(handles: &[Handle<Geometry>], winding: Winding) -> Vec<Handle<Geometry>> {
    let geometries: Vec<_> = handles.iter().map(Handle::get).collect();
    let triangles: usize = geometries.iter().map(|geometry| geometry.triangle_count()).sum();
    if triangles <= FEW_TRIANGLES {
        return handles.to_vec();
    }
    let bounds =
        geometries.iter().map(|geometry| geometry.bounds()).fold(Bounds::EMPTY, Bounds::union);
    let stride = triangles.div_ceil(FEW_TRIANGLES).next_power_of_two().min(MAX_SAMPLE_STRIDE);
    let sample = Sample { mask: stride as u64 - 1, large_side: LARGE * bounds.size().length() };
    let sampled = corners(&geometries, sample, winding);
    // A geometry's score is above 0 once it has more than folds, or any large twin.
    let mut scores = vec![0.0; handles.len()];
    for corner in sampled.iter() {
        scores[corner.geometry as usize] -= FOLD_SHARE;
    }
    let covered = covered_corners(&geometries, &sampled, SAMPLING);
    for same_face in covered.chunk_by(|a, b| a.key == b.key) {
        for corner in same_face {
            let [_, next, previous] = corner.edges(&geometries);
            scores[corner.geometry as usize] += match same_face.len() {
                _ if sample.is_large(next, previous) => f32::INFINITY,
                1 => 1.0,
                _ => EXACT_WEIGHT,
            };
        }
    }
    let is_doubled = covered.len() as f32 > FOLD_SHARE * sampled.len() as f32;
    let scored = handles.iter().zip(scores);
    scored
        .filter(|&(_, score)| score > 0.0 || is_doubled)
        .map(|(handle, _)| handle.clone())
        .collect()
}
