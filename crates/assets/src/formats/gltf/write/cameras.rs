//! Cameras. They state no aspect ratio, since a lens's width follows the picture's.

use glam::UVec2;
use serde_json::{Value, json};

use super::{ExportCamera, Warnings, values};
use crate::Projection;

pub(super) fn write(camera: &ExportCamera, warnings: &mut Warnings) -> Value {
    let near = camera.lens.near;
    let (kind, lens) = match camera.lens.projection {
        Projection::Perspective { fov_y } => ("perspective", json!({"yfov": fov_y, "znear": near})),
        Projection::Pinhole { focal, principal, size } => {
            let size = UVec2::from(size).as_vec2();
            let is_centred = (principal + 0.5).abs_diff_eq(size / 2.0, 0.01);
            if !is_centred || (focal.x / focal.y - 1.0).abs() > 1e-4 {
                warnings.add("glTF has no intrinsics, so a camera was centred, with square pixels");
            }
            let fov_y = 2.0 * (size.y / 2.0 / focal.y).atan();
            ("perspective", json!({"yfov": fov_y, "znear": near}))
        }
        Projection::Orthographic { half_height, far } => {
            if near < 0.0 {
                warnings.add("an orthographic camera no longer sees what lies behind it");
            }
            let (near, far) = (near.max(0.0), far.max(f32::MIN_POSITIVE));
            let lens =
                json!({"xmag": half_height, "ymag": half_height, "znear": near, "zfar": far});
            ("orthographic", lens)
        }
    };
    let mut json = values::named(camera.name.as_deref());
    json["type"] = kind.into();
    json[kind] = lens;
    json
}
