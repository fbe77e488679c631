//! Finds a sky dome, a sky box or a studio's walls, by the solid angle that they subtend.

use std::f32::consts::TAU;
use std::ops::ControlFlow::{Break, Continue};

use glam::Vec3;
use pyrolith_assets::Bounds;

use super::backdrops::{Backdrop, DWARFING_RATIO};
use super::bvh::{BvhNode, Level, SceneBvh};

/// Walls that face the subject must subtend this solid angle above it, in steradians.
const WALLS: f32 = 0.5;
/// A shell that faces away from the subject must cover nearly the whole hemisphere.
const SHELL: f32 = 0.9 * TAU;
/// A camera needs this share of the scene's size as free room around the subject.
const CLEARANCE: f32 = 1.0 / 6.0;

/// The box around the small primitives in `window`, if the large ones only surround them.
pub(super) fn find(volumes: SceneBvh, window: Bounds) -> Option<(Backdrop, Bounds)> {
    let length = window.size().max_element();
    let around = super::padded(window);
    let largest = length / DWARFING_RATIO;
    let mut rest = Bounds::EMPTY;
    let mut rest_triangles = 0;
    let mut large_triangles = 0;
    let walked = volumes.walk(1, |volume| {
        if volume.extent() <= largest && around.contains(volume.bounds) {
            rest = rest.union(volume.bounds);
            rest_triangles += volume.triangles;
            return if rest.size().max_element() > largest { Break(()) } else { Continue(false) };
        }
        if volume.level == Level::Primitive {
            large_triangles += volume.triangles;
        }
        Continue(volume.level == Level::Mesh)
    });
    if walked.is_break() || rest.is_empty() {
        return None;
    }
    let Sky { facing, facing_away, distance } =
        Sky::above(rest.center(), volumes, around, largest)?;
    // A solid can enclose a leftover part, but nobody hides a part with more detail than the solid.
    let is_shell = facing_away > SHELL && rest_triangles > large_triangles;
    let backdrop =
        if distance > CLEARANCE * length { Backdrop::Surroundings } else { Backdrop::Wall };
    (facing > WALLS || is_shell).then_some((backdrop, rest))
}

/// How much of the hemisphere above a point the large primitives cover.
struct Sky {
    /// The solid angle of the triangles that turn their fronts to the point.
    facing: f32,
    /// The solid angle of the triangles that turn their backs to the point.
    facing_away: f32,
    /// No triangle is nearer than this.
    distance: f32,
}

impl Sky {
    /// Measures the cover, or gives `None` if triangles face both ways, as those of furniture or a
    /// thick wall do. Geometry outside `window` was left out earlier, and does not count again.
    fn above(point: Vec3, volumes: SceneBvh, window: Bounds, largest: f32) -> Option<Self> {
        let mut sky = Self { facing: 0.0, facing_away: 0.0, distance: f32::INFINITY };
        let walked = volumes.walk(1, |volume| {
            let is_whole = matches!(volume.level, Level::Mesh | Level::Primitive);
            if volume.triangles == 0
                || volume.bounds.max.y <= point.y
                || (is_whole && volume.extent() <= largest)
            {
                return Continue(false);
            }
            if volume.level == Level::Element && window.contains(volume.bounds) {
                sky.add(point, volume);
            }
            if sky.facing.min(sky.facing_away) > 0.0 { Break(()) } else { Continue(true) }
        });
        walked.is_continue().then_some(sky)
    }

    fn add(&mut self, point: Vec3, triangle: &BvhNode) {
        let height = triangle.area_vector.normalize_or_zero().dot(point - triangle.corners[0]);
        let side = if height > 0.0 { &mut self.facing } else { &mut self.facing_away };
        *side += solid_angle(triangle.corners.map(|corner| corner - point));
        let to_box = point.distance(point.clamp(triangle.bounds.min, triangle.bounds.max));
        self.distance = self.distance.min(to_box.max(height.abs()));
    }
}

/// The solid angle of a triangle seen from the origin, by Van Oosterom and Strackee's formula.
fn solid_angle(corners: [Vec3; 3]) -> f32 {
    let [a, b, c] = corners.map(Vec3::normalize_or_zero);
    2.0 * a.dot(b.cross(c)).abs().atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
}
