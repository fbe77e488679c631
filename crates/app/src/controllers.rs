//! The orbit and fly camera controllers. Drags are measured in picture heights, with y down.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec2, Vec3};
use pyrolith_assets::{Bounds, Projection};
use pyrolith_scene::{Camera, Scene};

use crate::{Context, Game, Input, Key, MouseButton, Outcome};

const ZOOM_PER_STEP: f32 = 0.85;
const SPRINT: f32 = 4.0;
/// How near the view may come to straight up or down, in radians. Yaw has no meaning at the poles.
const POLE_MARGIN: f32 = 0.01;

/// Orbits the camera about a pivot in front of it. As a [`Game`], the controller is a model viewer.
///
/// The left button orbits. Another button, or Shift with the left, pans. The wheel zooms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OrbitController {
    /// The axis that the camera turns about.
    pub up: Vec3,
    /// The distance from the camera to the pivot. `None` puts the pivot level with the scene's
    /// centre.
    pub distance: Option<f32>,
}

impl Default for OrbitController {
    fn default() -> Self {
        Self { up: Vec3::Y, distance: None }
    }
}

impl OrbitController {
    /// Moves the context's camera according to the context's input.
    pub fn steer(&mut self, context: &mut Context) {
        let Context { camera, input, scene, .. } = context;
        let [left, others] = drags(input);
        let (turn, pan) = if input.shift() { (Vec2::ZERO, left + others) } else { (left, others) };
        if turn != Vec2::ZERO || pan != Vec2::ZERO || input.wheel() != 0.0 {
            let distance = self.distance.unwrap_or_else(|| distance_to_center(camera, scene));
            self.distance = Some(self.moved(camera, distance, turn, pan, input.wheel()));
        }
    }

    /// Backs the camera away from the centre of `bounds`, which becomes the pivot, until all of
    /// `bounds` is in view.
    pub fn frame(&mut self, camera: &mut Camera, bounds: Bounds, aspect: f32) {
        let radius = bounds.size().length() / 2.0;
        let radius = if radius.is_normal() { radius } else { 0.5 };
        let distance = match &mut camera.lens.projection {
            Projection::Orthographic { half_height, far, .. } => {
                *half_height = radius / aspect.min(1.0);
                *far = far.max(4.0 * radius);
                2.0 * radius
            }
            _ => radius / (camera.half_height_at(1.0) * aspect.min(1.0)).atan().sin(),
        };
        camera.position = bounds.center() - camera.forward() * distance;
        camera.lens.near = camera.lens.near.min(distance / 100.0);
        self.distance = Some(distance);
    }

    /// Orbits, pans and zooms the camera, and returns its new distance. The point at the pivot
    /// stays under the cursor while panning.
    fn moved(
        &self,
        camera: &mut Camera,
        mut distance: f32,
        drag: Vec2,
        pan: Vec2,
        steps: f32,
    ) -> f32 {
        let shift =
            camera.rotation * Vec3::new(-pan.x, pan.y, 0.0) * 2.0 * camera.half_height_at(distance);
        let pivot = camera.position + camera.forward() * distance + shift;
        turn(camera, self.up, drag);
        let factor = ZOOM_PER_STEP.powf(steps.clamp(-10.0, 10.0));
        match &mut camera.lens.projection {
            Projection::Orthographic { half_height, .. } => {
                *half_height = (*half_height * factor).clamp(1e-12, 1e12)
            }
            _ => distance = (distance * factor).max(2.0 * camera.lens.near).min(1e12),
        }
        camera.position = pivot - camera.forward() * distance;
        distance
    }
}

impl Game for OrbitController {
    fn update(&mut self, context: &mut Context) -> Outcome {
        self.steer(context);
        Ok(())
    }
}

/// Moves the camera as in a first-person game.
///
/// W, A, S, D, Q and E fly, and Shift flies faster. The mouse turns the camera while the cursor is
/// captured or a button is down, and the wheel changes its speed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FlyController {
    /// The axis that the camera turns about.
    pub up: Vec3,
    /// The speed in units a second. `None` crosses the scene in eight seconds.
    pub speed: Option<f32>,
}

impl Default for FlyController {
    fn default() -> Self {
        Self { up: Vec3::Y, speed: None }
    }
}

impl FlyController {
    /// Moves the context's camera according to the context's input.
    pub fn steer(&mut self, context: &mut Context) {
        let input = &context.input;
        let drag = if context.is_cursor_captured() {
            input.motion() / input.view_size().y
        } else {
            drags(input).iter().sum()
        };
        if input.wheel() != 0.0 {
            self.speed = Some(
                self.speed_in(&context.scene)
                    / ZOOM_PER_STEP.powf(input.wheel().clamp(-10.0, 10.0)),
            );
        }
        turn(&mut context.camera, self.up, drag / 2.0);
        self.fly(context);
    }

    /// Moves the camera by the keys alone.
    pub fn fly(&mut self, context: &mut Context) {
        let Context { camera, input, scene, time, .. } = context;
        let axes = [(Key::A, Key::D), (Key::Q, Key::E), (Key::W, Key::S)];
        let direction = Vec3::from(axes.map(|(less, more)| input.axis(less, more))).try_normalize();
        let is_shortcut = [Key::ControlLeft, Key::ControlRight]
            .iter()
            .any(|&key| input.held(key) || input.released(key));
        if let Some(direction) = direction
            && !is_shortcut
        {
            let speed = self.speed_in(scene) * if input.shift() { SPRINT } else { 1.0 };
            camera.position += camera.rotation * direction * speed * time.delta();
        }
    }

    fn speed_in(&mut self, scene: &Scene) -> f32 {
        *self.speed.get_or_insert_with(|| span(scene.framing().bounds) / 8.0)
    }
}

impl Game for FlyController {
    fn update(&mut self, context: &mut Context) -> Outcome {
        self.steer(context);
        Ok(())
    }
}

/// The drag of the left button, and the drag of the other buttons.
fn drags(input: &Input) -> [Vec2; 2] {
    let others = input.drag(MouseButton::Secondary) + input.drag(MouseButton::Middle);
    [input.drag(MouseButton::Primary), others].map(|drag| drag / input.view_size().y)
}

fn turn(camera: &mut Camera, up: Vec3, drag: Vec2) {
    if drag != Vec2::ZERO {
        let pitch = camera.forward().dot(up).clamp(-1.0, 1.0).asin();
        let limit = (FRAC_PI_2 - POLE_MARGIN).max(pitch.abs());
        let tilt = (pitch - drag.y * PI).clamp(-limit, limit) - pitch;
        let turned = Quat::from_axis_angle(up, -drag.x * PI) * camera.rotation;
        camera.rotation = (turned * Quat::from_rotation_x(tilt)).normalize();
    }
}

fn distance_to_center(camera: &Camera, scene: &Scene) -> f32 {
    let bounds = scene.framing().bounds;
    (bounds.center() - camera.position).dot(camera.forward()).max(span(bounds) / 20.0)
}

fn span(bounds: Bounds) -> f32 {
    let diagonal = bounds.size().length();
    if diagonal.is_normal() { diagonal } else { 8.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn camera() -> Camera {
        Camera::looking_at([0.0, 0.0, 4.0], Vec3::ZERO).with_fov_y(FRAC_PI_2)
    }

    #[test]
    fn orbiting_keeps_the_pivot_and_stops_at_the_pole() {
        let (orbit, mut camera) = (OrbitController::default(), camera());
        orbit.moved(&mut camera, 4.0, Vec2::new(0.5, 0.0), Vec2::ZERO, 0.0);
        assert!(camera.position.abs_diff_eq(Vec3::new(-4.0, 0.0, 0.0), 1e-5));
        orbit.moved(&mut camera, 4.0, Vec2::new(0.0, 5.0), Vec2::ZERO, 0.0);
        assert!((camera.position + 4.0 * camera.forward()).length() < 1e-5);
        assert!(camera.position.y > 3.99 && camera.position.x < 0.0);
    }

    #[test]
    fn a_level_drag_orbits_about_the_up_axis() {
        let (orbit, mut camera) = (OrbitController { up: Vec3::X, distance: None }, camera());
        orbit.moved(&mut camera, 4.0, Vec2::new(0.5, 0.0), Vec2::ZERO, 0.0);
        assert!(camera.position.abs_diff_eq(Vec3::new(0.0, 4.0, 0.0), 1e-5));
    }

    #[test]
    fn panning_zooming_and_framing_move_by_what_is_seen() {
        let (mut orbit, mut camera) = (OrbitController::default(), camera());
        orbit.moved(&mut camera, 4.0, Vec2::ZERO, Vec2::new(0.5, 0.0), 1.0);
        assert!(camera.position.abs_diff_eq(Vec3::new(-4.0, 0.0, 4.0 * ZOOM_PER_STEP), 1e-5));
        orbit.frame(&mut camera, Bounds { min: Vec3::ZERO, max: Vec3::X * 2.0 }, 1.0);
        assert!(camera.position.abs_diff_eq(Vec3::new(1.0, 0.0, 2f32.sqrt()), 1e-5));
    }
}
