//! Where a line meets a triangle.

use glam::{DVec3, Vec3};

/// A watertight line-triangle test. It gives the signed distance from `origin` in lengths of `direction`, and the
/// counter-clockwise side's normal. Two triangles compute the same signed volume for a shared edge, so no line slips
/// between them.
#[inline]
pub fn intersect_line(origin: Vec3, direction: Vec3, corners: [Vec3; 3]) -> Option<(f64, Vec3)> {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3() - origin.as_dvec3());
    let direction = direction.as_dvec3();
    let sides = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge.dot(direction)));
    let normal = (b - a).cross(c - a);
    let distance = a.dot(normal) / direction.dot(normal);
    let is_inside = sides.min_element() >= 0.0 || sides.max_element() <= 0.0;
    (is_inside && distance.is_finite()).then(|| (distance, normal.normalize().as_vec3()))
}
