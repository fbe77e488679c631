//! Tells whether a camera sees anything, by rasterizing the scene into a coarse grid.

use std::ops::ControlFlow::{Break, Continue};

use glam::{Mat3, UVec2, Vec2, Vec3, Vec3Swizzles};
use pyrolith_assets::{Bounds, Projection};

use super::bvh::{Level, SceneBvh};
use crate::{Camera, Scene};

/// The number of cells along each side of the grid.
const SIDE: u32 = 128;
/// Anything that covers fewer cells than this, a quarter of a percent, is only a speck.
const MIN_CELLS: usize = 41;

/// The covered cells. The list stops growing once there are enough.
#[derive(Default)]
struct Coverage(Vec<UVec2>);

impl Coverage {
    /// Marks the cell that holds `place`, which is measured in cells.
    fn mark(&mut self, place: Vec2) {
        let is_inside = place.min_element() >= 0.0 && place.max_element() < SIDE as f32;
        if is_inside && self.0.len() < MIN_CELLS && !self.0.contains(&place.as_uvec2()) {
            self.0.push(place.as_uvec2());
        }
    }

    /// Rasterizes a triangle. Its corners are homogeneous, so that those behind the eye need no
    /// clipping. `is_in_range` tests the depth at the given barycentric coordinates.
    fn fill(&mut self, corners: [Vec3; 3], within: Bounds, is_in_range: impl Fn(Vec3) -> bool) {
        let to_weights = Mat3::from_cols(corners[0], corners[1], corners[2]).inverse();
        let [first, last] = [within.min, within.max]
            .map(|corner| corner.xy().as_uvec2().min(UVec2::splat(SIDE - 1)));
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let center = UVec2::new(x, y).as_vec2() + 0.5;
                let weights = to_weights * center.extend(1.0);
                if weights.cmpge(Vec3::ZERO).all() && is_in_range(weights / weights.element_sum()) {
                    self.mark(center);
                }
            }
        }
    }
}

impl Scene {
    /// Whether a picture of `size` pixels from `camera` would show more than a speck.
    pub fn is_seen_by(&self, camera: &Camera, size: [u32; 2]) -> bool {
        let size = UVec2::from(size).as_vec2();
        let film = camera.lens.film(size);
        let to_view = camera.rotation.inverse();
        let (near, far) = match camera.lens.projection {
            Projection::Orthographic { far, .. } => (camera.lens.near, far),
            _ => (camera.lens.near, f32::INFINITY),
        };
        let is_parallel = camera.lens.is_orthographic();
        // This gives a point's homogeneous position in cells, and its depth.
        let project = |point: Vec3| {
            let seen = to_view * (point - camera.position);
            let w = if is_parallel { 1.0 } else { -seen.z };
            let place = (Vec2::new(seen.x, -seen.y) / film.pixel + film.axis * w) / size;
            ((place * SIDE as f32).extend(w), -seen.z)
        };
        let outcode = |&(place, depth): &(Vec3, f32)| {
            let sides = [
                place.xy().cmplt(Vec2::ZERO),
                place.xy().cmpgt(Vec2::splat(SIDE as f32 * place.z)),
            ];
            sides[0].bitmask()
                | sides[1].bitmask() << 2
                | u32::from(depth < near) << 4
                | u32::from(depth > far) << 5
        };
        let mut coverage = Coverage::default();
        let volumes = SceneBvh { scene: self, entities: None, subjects: &Default::default() };
        let walked = volumes.walk(1, |volume| {
            let box_corners = volume.bounds.corners().map(project);
            let ray =
                if is_parallel { camera.forward() } else { volume.corners[0] - camera.position };
            if box_corners.iter().map(outcode).fold(!0, |all, code| all & code) != 0
                || (!volume.is_double_sided && volume.area_vector.dot(ray) > 0.0)
            {
                return Continue(false);
            }
            let within = if box_corners.iter().all(|(place, _)| place.z > 0.0) {
                Bounds::of(box_corners.map(|(place, _)| place / place.z))
            } else {
                Bounds { min: Vec3::ZERO, max: Vec3::splat(SIDE as f32) }
            };
            let corners = volume.corners.map(project);
            if within.size().max_element() <= 1.0 {
                coverage.mark(within.center().xy());
            } else if volume.level != Level::Element {
                return Continue(true);
            } else if volume.triangles > 0 {
                let depths = Vec3::from(corners.map(|(_, depth)| depth));
                coverage.fill(corners.map(|(place, _)| place), within, |weights| {
                    (near..=far).contains(&weights.dot(depths))
                });
            } else {
                let [start, middle, end] = volume.corners;
                let end = if end == start { middle } else { end };
                let points =
                    (0..=SIDE).map(|step| project(start.lerp(end, step as f32 / SIDE as f32)));
                for (place, _) in points.filter(|point| outcode(point) == 0) {
                    coverage.mark(place.xy() / place.z);
                }
            }
            if coverage.0.len() == MIN_CELLS { Break(()) } else { Continue(false) }
        });
        walked.is_break()
    }
}
