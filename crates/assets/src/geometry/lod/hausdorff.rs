//! The one-sided Hausdorff distance from a surface's original vertices to its simplified triangles.

use glam::Vec3A;

/// The greatest distance from any of `points` to the nearest of `triangles`, or `least` if that is more.
pub(super) fn hausdorff_distance(
    points: impl Iterator<Item = Vec3A>,
    triangles: &[[Vec3A; 3]],
    least: f32,
) -> f32 {
    let boxes: Vec<_> =
        triangles.iter().map(|&[a, b, c]| [a.min(b).min(c), a.max(b).max(c)]).collect();
    let mut hausdorff_distance = least * least;
    let mut start = 0;
    for point in points {
        let mut nearest = f32::INFINITY;
        // Each point lies near the last, so a triangle that is near enough is usually found at
        // once.
        for index in (start..triangles.len()).chain((0..start).rev()) {
            let [low, high] = boxes[index];
            if point.distance_squared(point.max(low).min(high)) < nearest {
                nearest = nearest.min(distance_squared(point, triangles[index]));
                if nearest <= hausdorff_distance {
                    start = index.saturating_sub(8);
                    break;
                }
            }
        }
        hausdorff_distance = hausdorff_distance.max(nearest);
    }
    hausdorff_distance.sqrt()
}

fn distance_squared(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> f32 {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let edges = [[a, b], [b, c], [c, a]];
    if edges.iter().all(|[from, to]| (to - from).cross(point - from).dot(normal) > 0.0) {
        return (point - a).dot(normal).powi(2);
    }
    let to_edge = |[from, to]: [Vec3A; 2]| {
        let along =
            (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        point.distance_squared(from.lerp(to, along.clamp(0.0, 1.0)))
    };
    edges.map(to_edge).into_iter().fold(f32::INFINITY, f32::min)
}
