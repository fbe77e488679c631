//! Moves a camera about a pivot in front of it.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec2, Vec3};
use pyrolith_assets::{Bounds, Projection};
use pyrolith_scene::Camera;

const ZOOM_PER_STEP: f32 = 0.85;
/// How near the view may come to straight up or down, where turning has no meaning.
const POLE_MARGIN: f32 = 0.01;

/// Drags are in heights of the window, with y down.
pub(crate) struct Controls {
    pub camera: Camera,
    /// The axis that orbiting turns about.
    up: Vec3,
    pivot_distance: f32,
    flying_speed: f32,
}

impl Controls {
    pub fn new(camera: Camera, up: Vec3, scene: Bounds) -> Self {
        let size = Some(scene.size().length()).filter(|size| size.is_normal()).unwrap_or(1.0);
        let pivot_distance =
            (scene.center() - camera.position).dot(camera.forward()).max(size / 20.0);
        Self { camera, up, pivot_distance, flying_speed: size / 8.0 }
    }

    pub fn orbit(&mut self, drag: Vec2) {
        let pivot = self.pivot();
        let pitch = self.camera.forward().dot(self.up).clamp(-1.0, 1.0).asin();
        let limit = (FRAC_PI_2 - POLE_MARGIN).max(pitch.abs());
        let tilt = (pitch - drag.y * PI).clamp(-limit, limit) - pitch;
        let turned = Quat::from_axis_angle(self.up, -drag.x * PI) * self.camera.rotation;
        self.camera.rotation = (turned * Quat::from_rotation_x(tilt)).normalize();
        self.camera.position = pivot - self.camera.forward() * self.pivot_distance;
    }

    /// What lies at the pivot stays under the cursor.
    pub fn pan(&mut self, drag: Vec2) {
        let half_height = match self.camera.lens.projection {
            Projection::Perspective { fov_y } => self.pivot_distance * (fov_y / 2.0).tan(),
            Projection::Orthographic { half_height, .. } => half_height,
            _ => self.pivot_distance,
        };
        self.camera.position +=
            self.camera.rotation * Vec3::new(-drag.x, drag.y, 0.0) * 2.0 * half_height;
    }

    pub fn zoom(&mut self, steps: f32) {
        let factor = ZOOM_PER_STEP.powf(steps.clamp(-10.0, 10.0));
        if let Projection::Orthographic { half_height, .. } = &mut self.camera.lens.projection {
            *half_height = (*half_height * factor).clamp(1e-12, 1e12);
        } else {
            let pivot = self.pivot();
            self.pivot_distance =
                (self.pivot_distance * factor).max(2.0 * self.camera.lens.near).min(1e12);
            self.camera.position = pivot - self.camera.forward() * self.pivot_distance;
        }
    }

    /// `velocity` is in the camera's axes, where 1 is the usual speed.
    pub fn fly(&mut self, velocity: Vec3, seconds: f32) {
        self.camera.position += self.camera.rotation * velocity * self.flying_speed * seconds;
    }

    fn pivot(&self) -> Vec3 {
        self.camera.position + self.camera.forward() * self.pivot_distance
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn controls() -> Controls {
        let camera = Camera::looking_at([0.0, 0.0, 4.0], Vec3::ZERO).with_fov(FRAC_PI_2);
        Controls::new(camera, Vec3::Y, Bounds { min: Vec3::NEG_ONE, max: Vec3::ONE })
    }

    #[test]
    fn orbiting_keeps_the_pivot_and_stops_at_the_pole() {
        let mut controls = controls();
        controls.orbit(Vec2::new(0.5, 0.0));
        assert!(controls.camera.position.abs_diff_eq(Vec3::new(-4.0, 0.0, 0.0), 1e-5));
        controls.orbit(Vec2::new(0.0, 5.0));
        assert!(controls.pivot().length() < 1e-5);
        assert!(controls.camera.position.y > 3.99 && controls.camera.position.x < 0.0);
    }

    #[test]
    fn a_level_drag_orbits_about_the_up_axis() {
        let mut controls = Controls { up: Vec3::X, ..controls() };
        controls.orbit(Vec2::new(0.5, 0.0));
        assert!(controls.camera.position.abs_diff_eq(Vec3::new(0.0, 4.0, 0.0), 1e-5));
    }

    #[test]
    fn panning_zooming_and_flying_move_by_what_is_seen() {
        let mut controls = controls();
        controls.pan(Vec2::new(0.5, 0.0));
        assert!(controls.pivot().abs_diff_eq(Vec3::new(-4.0, 0.0, 0.0), 1e-5));
        controls.zoom(1.0);
        assert!((controls.camera.position.z - 4.0 * ZOOM_PER_STEP).abs() < 1e-5);
        controls.fly(Vec3::NEG_Z, 8.0);
        assert!((controls.pivot().z + 12f32.sqrt()).abs() < 1e-5);
    }
}
