//! Whether a camera has anything in its view.

use std::ops::ControlFlow::{Break, Continue};

use glam::{UVec2, Vec2, Vec3};
use pyrolith_assets::{Bounds, Projection};

use super::volumes::{Level, Volumes};
use crate::{Camera, Scene};

/// What spans less of a picture than this, in both directions, is only a speck.
const LEAST_SPAN: f32 = 0.04;

impl Scene {
    /// Whether a picture of `size` pixels from `camera` would show more than a speck.
    pub fn is_seen_by(&self, camera: &Camera, size: [u32; 2]) -> bool {
        let size = UVec2::from(size).as_vec2();
        let (film, to_view) = (camera.lens.film(size), camera.rotation.inverse());
        let far = match camera.lens.projection {
            Projection::Orthographic { far, .. } => Some(far),
            _ => None,
        };
        // A place in the picture from 0 to 1, as x and y over w, and its depth.
        let project = |point: Vec3| {
            let seen = to_view * (point - camera.position);
            let w = if far.is_some() { 1.0 } else { -seen.z };
            ((Vec2::new(seen.x, -seen.y) / film.pixel + film.axis * w) / size, w, -seen.z)
        };
        let mut covered = Bounds::EMPTY;
        let walked = Volumes { scene: self, entities: None }.walk(1, |volume| {
            let corners = volume.bounds.corners().map(project);
            let outside = |&(place, w, depth): &(Vec2, f32, f32)| {
                let beyond = [depth < camera.lens.near, far.is_some_and(|far| depth > far)];
                let aside =
                    place.cmplt(Vec2::ZERO).bitmask() | place.cmpgt(Vec2::splat(w)).bitmask() << 2;
                aside | u32::from(beyond[0]) << 4 | u32::from(beyond[1]) << 5
            };
            let is_in_view = corners.iter().map(outside).fold(!0, |all, own| all & own) == 0;
            if !is_in_view || volume.level != Level::Element {
                return Continue(is_in_view);
            }
            let ray = if far.is_some() {
                camera.forward()
            } else {
                volume.bounds.center() - camera.position
            };
            if !volume.is_double_sided && volume.area_vector.dot(ray) > 0.0 {
                return Continue(false);
            }
            if corners.iter().any(|&(_, w, _)| w <= 0.0) {
                return Break(());
            }
            let places =
                corners.map(|(place, w, _)| (place / w).clamp(Vec2::ZERO, Vec2::ONE).extend(0.0));
            covered = covered.union(Bounds::of(places));
            if covered.size().max_element() >= LEAST_SPAN { Break(()) } else { Continue(false) }
        });
        walked.is_break()
    }
}
