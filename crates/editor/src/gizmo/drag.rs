//! Turns a drag of a gizmo's handle into a transform.

use std::f32::consts::{PI, TAU};

use egui::Pos2;
use pyrolith::glam::{Affine3A, Vec3};
use pyrolith::{Entity, Transform};

use super::handles::{GizmoFrame, LENGTH};
use super::{GizmoHandle, Tool};
use crate::viewport::ScreenProjection;

/// A scale of zero could never be dragged back.
const MIN_SCALE_FACTOR: f32 = 1e-3;

pub(super) struct Drag {
    pub entity: Entity,
    pub tool: Tool,
    pub handle: GizmoHandle,
    /// This and the next three fields are as they were when the drag began.
    frame: GizmoFrame,
    local: Transform,
    world_from_parent: Affine3A,
    start: Pos2,
    /// The angle dragged so far, clockwise on the screen.
    turned: f32,
}

impl Drag {
    pub fn new(
        entity: Entity,
        tool: Tool,
        handle: GizmoHandle,
        frame: GizmoFrame,
        (local, world_from_parent): (Transform, Affine3A),
        start: Pos2,
    ) -> Self {
        Self { entity, tool, handle, frame, local, world_from_parent, start, turned: 0.0 }
    }

    /// The transform for the pointer's position, or `None` past the horizon of the handle's line or
    /// plane.
    pub fn follow(
        &mut self,
        view: &ScreenProjection,
        pointer: Pos2,
        step: Option<f32>,
    ) -> Option<Transform> {
        let snap = |value: f32| step.map_or(value, |step| (value / step).round() * step);
        let GizmoFrame { center, axes } = self.frame;
        let mut new = self.local;
        let parent_from_world = self.world_from_parent.inverse();
        match (self.tool, self.handle) {
            _ if pointer == self.start => {}
            (Tool::Move, _) => {
                let offset = axes.transpose()
                    * (self.point_under_pointer(view, pointer)?
                        - self.point_under_pointer(view, self.start)?);
                new.translation += parent_from_world.transform_vector3(axes * offset.map(snap));
            }
            (Tool::Rotate, GizmoHandle::Axis(axis)) => {
                let pivot = view.to_screen(center)?;
                let axis = axes.col(axis);
                let angle = (pointer - pivot).angle() - (self.start - pivot).angle();
                self.turned += (angle - self.turned + PI).rem_euclid(TAU) - PI;
                let sense = axis.dot(view.ray(pivot).direction).signum();
                let angle = snap(self.turned.to_degrees()).to_radians() * sense;
                let turn = Affine3A::from_axis_angle(axis.try_normalize()?, angle);
                new = turned(new, parent_from_world * turn * self.world_from_parent);
            }
            (_, GizmoHandle::Axis(axis)) => {
                let [now, then] = [pointer, self.start].map(|at| {
                    Some((self.point_under_pointer(view, at)? - center).dot(axes.col(axis)))
                });
                new.scale[axis] *= (1.0 + snap(now? / then? - 1.0)).max(MIN_SCALE_FACTOR);
            }
            _ => {
                let way = pointer - self.start;
                new.scale *=
                    (1.0 + snap(((way.x - way.y) / LENGTH).exp2() - 1.0)).max(MIN_SCALE_FACTOR);
            }
        }
        Some(new)
    }

    /// The point of the handle's line or plane that lies under a position of the pointer.
    fn point_under_pointer(&self, view: &ScreenProjection, pointer: Pos2) -> Option<Vec3> {
        let GizmoFrame { center, axes } = self.frame;
        let ray = view.ray(pointer);
        let view_direction = view.ray(view.to_screen(center)?).direction;
        let normal = match self.handle {
            GizmoHandle::Axis(axis) => view_direction.reject_from(axes.col(axis)),
            GizmoHandle::Plane(axis) => axes.col(axis),
            GizmoHandle::Center => view.camera.forward(),
        };
        let distance = (center - ray.origin).dot(normal) / ray.direction.dot(normal);
        let point = (distance.is_finite() && distance > 0.0).then(|| ray.at(distance))?;
        Some(match self.handle {
            GizmoHandle::Axis(axis) => center + (point - center).project_onto(axes.col(axis)),
            _ => point,
        })
    }
}

/// Applies a world-space rotation, given in the parent's space. Below a non-uniform scale it also
/// shears.
fn turned(local: Transform, turn: Affine3A) -> Transform {
    let decomposed = Transform::from_matrix(&turn);
    if decomposed.scale.abs_diff_eq(Vec3::ONE, 1e-4)
        && decomposed.shear.abs_diff_eq(Vec3::ZERO, 1e-4)
    {
        return local.with_rotation((decomposed.rotation * local.rotation).normalize());
    }
    Transform { translation: local.translation, ..Transform::from_matrix(&(turn * local.matrix())) }
}

#[cfg(test)]
mod tests {
    use egui::{Rect, pos2};
    use pyrolith::glam::{Mat3, Quat};
    use pyrolith::{Camera, Scene};

    use super::*;

    /// Drags from one point of the world to another, below a parent that is turned and scaled.
    fn dragged_below(
        scale: [f32; 3],
        tool: Tool,
        handle: GizmoHandle,
        [from, to]: [Vec3; 2],
        step: Option<f32>,
    ) -> Affine3A {
        let camera = Camera::looking_at([0.0, 0.0, 9.0], Vec3::ZERO);
        let view = ScreenProjection {
            camera,
            area: Rect::from_min_max(pos2(50.0, 20.0), pos2(850.0, 620.0)),
        };
        let parent = Transform::IDENTITY
            .with_rotation(Quat::from_rotation_y(1.0))
            .with_scale(scale)
            .matrix();
        let places = (Transform::from_matrix(&parent.inverse()), parent);
        let (entity, frame) = (
            Scene::new().spawn(Transform::IDENTITY).id(),
            GizmoFrame { center: Vec3::ZERO, axes: Mat3::IDENTITY },
        );
        let mut drag =
            Drag::new(entity, tool, handle, frame, places, view.to_screen(from).unwrap());
        parent * drag.follow(&view, view.to_screen(to).unwrap(), step).unwrap().matrix()
    }

    #[test]
    fn what_is_held_follows_the_pointer_along_its_grip_and_snaps() {
        [[2.0; 3], [-2.0, 2.0, 2.0], [6.0, 3.0, 0.2]].into_iter().for_each(assert_follows);
    }

    fn assert_follows(scale: [f32; 3]) {
        let dragged = |tool, handle, way, step| dragged_below(scale, tool, handle, way, step);
        let way = [Vec3::X, Vec3::new(2.1, 0.7, 0.0)];
        for (found, expected) in [
            (
                dragged(Tool::Move, GizmoHandle::Axis(0), way, None),
                Affine3A::from_translation(Vec3::X * 1.1),
            ),
            (
                dragged(Tool::Move, GizmoHandle::Plane(2), way, Some(0.5)),
                Affine3A::from_translation(Vec3::new(1.0, 0.5, 0.0)),
            ),
            (
                dragged(Tool::Rotate, GizmoHandle::Axis(2), way, Some(15.0)),
                Affine3A::from_rotation_z(PI / 12.0),
            ),
            (
                dragged(Tool::Scale, GizmoHandle::Axis(0), way, None),
                Affine3A::from_scale(Vec3::new(2.1, 1.0, 1.0)),
            ),
        ] {
            assert!(found.abs_diff_eq(expected, 1e-4), "{found} is not {expected}");
        }
    }
}
