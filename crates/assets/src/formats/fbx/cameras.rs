//! Cameras' lenses, in metres.

use ufbx::ApertureMode;

use super::math::affine;
use crate::Lens;

const MILLIMETRES_PER_INCH: f64 = 25.4;
/// The near distance of a camera that has none, in metres.
const DEFAULT_NEAR: f32 = 1e-3;

/// Whether a camera is one of the viewports that MotionBuilder and old exporters put in every file.
pub(super) fn is_viewport(node: &ufbx::Node) -> bool {
    node.element.name.starts_with("Producer ")
}

pub(super) fn lens(camera: &ufbx::Camera, node: &ufbx::Node, metres_per_unit: f64) -> Lens {
    let metres = |length: f64| (length * metres_per_unit) as f32;
    let near = if camera.near_plane > 0.0 { metres(camera.near_plane) } else { DEFAULT_NEAR };
    if camera.projection_mode == ufbx::ProjectionMode::Perspective {
        return Lens::perspective(camera.field_of_view_deg.y.to_radians() as f32, near);
    }
    let scale = affine(&node.node_to_world).matrix3.y_axis.length();
    let half_height = metres(scale * camera.orthographic_size.y / 2.0);
    Lens::orthographic(half_height, near, metres(camera.far_plane))
}

/// The vertical field of view in radians, when the camera's properties have other values.
pub(super) fn fov_y(camera: &ufbx::Camera, property: impl Fn(&str) -> f64) -> f32 {
    let tangent_of = |name| (property(name).to_radians() / 2.0).tan();
    let tangent = match camera.aperture_mode {
        ApertureMode::HorizontalAndVertical => tangent_of("FieldOfViewY"),
        ApertureMode::Horizontal => tangent_of("FieldOfView") / camera.aspect_ratio,
        ApertureMode::Vertical => tangent_of("FieldOfView"),
        ApertureMode::FocalLength => {
            MILLIMETRES_PER_INCH * camera.aperture_size_inch.y / (2.0 * property("FocalLength"))
        }
    };
    2.0 * tangent.atan() as f32
}
