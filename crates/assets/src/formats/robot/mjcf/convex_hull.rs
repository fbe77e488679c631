//! The convex hull, which is the shape of a mesh that has vertices and no faces.

use std::collections::BTreeSet;

use glam::DVec3;

/// The time grows with the square of the number of points, which this bounds.
pub(super) const MAX_POINTS: usize = 2048;

/// The hull's triangles, facing outwards, unless the points lie in one plane. Each point in turn
/// replaces the faces that it sees by a cone to their outline.
pub(super) fn of(points: &[DVec3]) -> Option<Vec<[usize; 3]>> {
    let farthest = |distance: &dyn Fn(DVec3) -> f64| {
        (0..points.len()).max_by(|&a, &b| distance(points[a]).total_cmp(&distance(points[b])))
    };
    let height = |face: [usize; 3], point: DVec3| {
        let [a, b, c] = face.map(|index| points[index]);
        (b - a).cross(c - a).normalize_or_zero().dot(point - a)
    };
    let a = farthest(&|point| point.x)?;
    let b = farthest(&|point| point.distance(points[a]))?;
    let c = farthest(&|point| (point - points[a]).cross(points[b] - points[a]).length())?;
    let d = farthest(&|point| height([a, b, c], point).abs())?;
    // Points that are nearer to a face than this lie in it, but for rounding.
    let tolerance = 1e-9 * points[a].distance(points[b]);
    if height([a, b, c], points[d]).abs() <= tolerance {
        return None;
    }
    let mut faces = vec![[a, b, c], [c, b, a]];
    for index in [d].into_iter().chain(0..points.len()) {
        let seen = faces.extract_if(.., |face| height(*face, points[index]) > tolerance);
        let edges: BTreeSet<_> = seen.flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        let outline = edges.iter().filter(|&&(from, to)| !edges.contains(&(to, from)));
        faces.extend(outline.map(|&(from, to)| [from, to, index]));
        // By Euler's formula no hull has more, so rounding has torn this one.
        if faces.len() > 2 * points.len() {
            return None;
        }
    }
    Some(faces)
}
