//! Where the gizmo's handles are on the screen, and how they look.

use std::f32::consts::TAU;

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, Vec2};
use pyrolith::glam::{Mat3, Vec3};

use super::{GizmoHandle, Tool};
use crate::viewport::ScreenProjection;

/// The length of an axis on the screen, in points.
pub(super) const LENGTH: f32 = 90.0;
const PICK_RADIUS: f32 = 9.0;
const COLORS: [Color32; 3] = [
    Color32::from_rgb(240, 70, 70),
    Color32::from_rgb(110, 210, 70),
    Color32::from_rgb(70, 130, 255),
];
const HOT: Color32 = Color32::from_rgb(255, 230, 90);

/// Where the gizmo is in the world.
#[derive(Clone, Copy)]
pub(super) struct GizmoFrame {
    pub center: Vec3,
    pub axes: Mat3,
}

/// Each handle as a polyline on the screen. An earlier handle wins where they overlap.
pub(super) struct HandleShapes {
    tool: Tool,
    all: Vec<(GizmoHandle, Vec<Pos2>)>,
}

impl HandleShapes {
    pub fn new(
        tool: Tool,
        GizmoFrame { center, axes }: GizmoFrame,
        view: &ScreenProjection,
    ) -> Self {
        let size = LENGTH * view.units_per_point(center);
        let mut all = Vec::new();
        let view_direction = view.to_screen(center).map_or(Vec3::ZERO, |at| view.ray(at).direction);
        let mut add = |handle, offsets: &[Vec3]| {
            let points: Option<_> = offsets
                .iter()
                .map(|&offset| view.to_screen(center + axes * offset * size))
                .collect();
            all.extend(points.map(|points| (handle, points)));
        };
        if tool != Tool::Rotate {
            add(GizmoHandle::Center, &[Vec3::ZERO; 2]);
        }
        for axis in 0..3 {
            let [along, u, v] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
            // An axis that points at the eye, or a plane that is seen edge on, cannot be dragged.
            let facing = axes.col(axis).dot(view_direction).abs();
            if tool == Tool::Rotate {
                let around = |step: u8| (f32::from(step) / 64.0 * TAU).sin_cos();
                add(
                    GizmoHandle::Axis(axis),
                    &Vec::from_iter((0..=64).map(around).map(|(sin, cos)| u * cos + v * sin)),
                );
            } else if facing < 0.99 {
                add(GizmoHandle::Axis(axis), &[along * 0.2, along]);
            }
            if tool == Tool::Move && facing > 0.25 {
                let corners = [[0.3, 0.3], [0.45, 0.3], [0.45, 0.45], [0.3, 0.45], [0.3, 0.3]];
                add(GizmoHandle::Plane(axis), &corners.map(|[a, b]| u * a + v * b));
            }
        }
        Self { tool, all }
    }

    pub fn nearest(&self, pointer: Pos2) -> Option<GizmoHandle> {
        let distance = |ends: &[Pos2]| {
            let along = ends[1] - ends[0];
            let share =
                ((pointer - ends[0]).dot(along) / along.length_sq().max(1e-6)).clamp(0.0, 1.0);
            pointer.distance(ends[0] + along * share)
        };
        let distances = self.all.iter().map(|(handle, points)| {
            (*handle, points.windows(2).map(distance).fold(f32::MAX, f32::min))
        });
        distances
            .filter(|&(_, distance)| distance <= PICK_RADIUS)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(handle, _)| handle)
    }

    pub fn paint(&self, painter: &Painter, hot: Option<GizmoHandle>) {
        for (handle, points) in &self.all {
            let color = match *handle {
                _ if hot == Some(*handle) => HOT,
                GizmoHandle::Axis(axis) | GizmoHandle::Plane(axis) => COLORS[axis],
                GizmoHandle::Center => Color32::WHITE,
            };
            let stroke = Stroke::new(2.5, color);
            let tip = points[points.len() - 1];
            let forward = (tip - points[0]).normalized();
            painter.add(match (handle, self.tool) {
                (GizmoHandle::Center, _) => Shape::circle_stroke(tip, 6.0, Stroke::new(1.5, color)),
                (GizmoHandle::Plane(_), _) => Shape::convex_polygon(
                    points[1..].to_vec(),
                    color.gamma_multiply(0.5),
                    Stroke::new(1.0, color),
                ),
                (_, Tool::Rotate) => Shape::line(points.clone(), stroke),
                (_, Tool::Scale) => Shape::Vec(vec![
                    Shape::line(points.clone(), stroke),
                    Shape::rect_filled(Rect::from_center_size(tip, Vec2::splat(10.0)), 1.0, color),
                ]),
                (_, Tool::Move) => {
                    let head = [
                        forward * 8.0,
                        forward.rot90() * -5.5 - forward * 7.0,
                        forward.rot90() * 5.5 - forward * 7.0,
                    ];
                    let head = Shape::convex_polygon(
                        head.map(|corner| tip + corner).into(),
                        color,
                        Stroke::NONE,
                    );
                    Shape::Vec(vec![Shape::line(points.clone(), stroke), head])
                }
            });
        }
    }
}
