//! The keys of a `transforms.json` that describe a lens, and the size of its picture.

use glam::{UVec2, Vec2};
use pyrolith_assets::{Bounds, Lens};
use pyrolith_scene::Camera;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Nerfstudio's name for an orthographic camera. Its focal lengths are pixels for each unit.
const ORTHOGRAPHIC: &str = "ORTHOPHOTO";
const PINHOLES: [&str; 5] = ["PINHOLE", "SIMPLE_PINHOLE", "OPENCV", "RADIAL", "SIMPLE_RADIAL"];

macro_rules! lens_keys {
    (written { $($field:ident: $kind:ty),* } read { $($read:ident),* } refused { $($refused:ident),* }) => {
        /// The lens keys of a file or of one frame. A frame's keys override the file's.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub(super) struct LensKeys {
            $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<$kind>,)*
            $(#[serde(skip_serializing)] $read: Option<f32>,)*
            $(#[serde(skip_serializing)] $refused: Option<Box<Value>>,)*
        }

        impl LensKeys {
            fn or(&self, other: &Self) -> Self {
                Self {
                    $($field: self.$field.clone().or(other.$field.clone()),)*
                    $($read: self.$read.or(other.$read),)*
                    $($refused: self.$refused.clone().or(other.$refused.clone()),)*
                }
            }

            /// The first key that asks for a lens which cannot be rendered.
            fn refused_key(&self) -> Option<&'static str> {
                let keys = [$((stringify!($refused), &self.$refused)),*];
                keys.into_iter().find(|(_, value)| value.as_deref().is_some_and(is_set)).map(|(key, _)| key)
            }
        }
    };
}

lens_keys! {
    written {
        camera_model: String, camera_angle_x: f32, camera_angle_y: f32, fl_x: f32, fl_y: f32, cx: f32, cy: f32,
        w: Side, h: Side
    }
    read { x_fov, y_fov }
    refused {
        k1, k2, k3, k4, k5, k6, p1, p2, distortion_params, is_fisheye, latlong, equirectangular, orthographic,
        camera_type, rolling_shutter,
        ftheta_p0, ftheta_p1, ftheta_p2, ftheta_p3, ftheta_p4
    }
}

/// Whether a key's value differs from that of a plain pinhole.
fn is_set(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(is_set),
        Value::String(name) => name != "perspective",
        value => !value.is_null() && *value != false && value.as_f64() != Some(0.0),
    }
}

/// A width or a height. Instant NGP writes 800 as 800.0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "f64", into = "u32")]
struct Side(u32);

impl From<f64> for Side {
    fn from(side: f64) -> Self {
        Self(side as u32)
    }
}

impl From<Side> for u32 {
    fn from(side: Side) -> Self {
        side.0
    }
}

impl LensKeys {
    /// Completes a frame's keys with the file's. A frame's field of view overrides the file's focal
    /// lengths, which would otherwise win.
    pub fn inheriting(&self, file: &Self) -> Self {
        let frame = self.in_radians();
        let mut merged = frame.or(&file.in_radians());
        if frame.camera_angle_x.is_some() || frame.camera_angle_y.is_some() {
            merged.camera_angle_x = frame.camera_angle_x;
            merged.camera_angle_y = frame.camera_angle_y;
            merged.fl_x = frame.fl_x;
            merged.fl_y = frame.fl_y;
        }
        merged
    }

    /// Instant NGP's fields of view are in degrees.
    fn in_radians(&self) -> Self {
        Self {
            camera_angle_x: self.camera_angle_x.or(self.x_fov.map(f32::to_radians)),
            camera_angle_y: self.camera_angle_y.or(self.y_fov.map(f32::to_radians)),
            ..self.clone()
        }
    }

    /// Refuses a lens that cannot be rendered. The error's text follows the name of a frame.
    pub fn check(&self) -> Result<(), String> {
        const REMEDY: &str = "Only pinholes and orthographic cameras can be rendered";
        let is_known = |model: &&str| PINHOLES.contains(model) || *model == ORTHOGRAPHIC;
        if let Some(model) = self.camera_model.as_deref().filter(|model| !is_known(model)) {
            return Err(format!("has the camera model {model:?}. {REMEDY}"));
        }
        if let Some(key) = self.refused_key() {
            return Err(format!(
                "has a lens with {key:?}. {REMEDY}: remove that key to get a pinhole"
            ));
        }
        if self.w.is_some() != self.h.is_some() {
            return Err("has only one of w and h. Give both, or neither".into());
        }
        let probe = Camera::looking_at([0.0, 0.0, 1.0], [0.0; 3]);
        let intrinsics = self.intrinsics([1; 2]);
        if intrinsics.is_some_and(|(k, size)| !probe.with_intrinsics(k, size).lens.is_valid()) {
            return Err("needs a focal length and a size above 0, and its angles in radians".into());
        }
        let has_focal_length = self.fl_x.is_some() || self.fl_y.is_some();
        let has_oblong_pixels =
            intrinsics.is_some_and(|([fx, fy, ..], _)| (fx / fy - 1.0).abs() > 1e-4);
        if self.is_orthographic() && (!has_focal_length || has_oblong_pixels) {
            return Err(format!(
                "is {ORTHOGRAPHIC}, and needs 1 over its pixels' size in both fl_x and fl_y"
            ));
        }
        Ok(())
    }

    fn is_orthographic(&self) -> bool {
        self.camera_model.as_deref() == Some(ORTHOGRAPHIC)
    }

    pub fn size(&self) -> Option<[u32; 2]> {
        Some([self.w?.0, self.h?.0])
    }

    /// OpenCV's intrinsics, and the size that they are for. `None` without a focal length.
    pub fn intrinsics(&self, rendered: [u32; 2]) -> Option<([f32; 4], [u32; 2])> {
        let size = self.size().unwrap_or(rendered);
        let [half_width, half_height] = size.map(|side| side as f32 / 2.0);
        let fx = self.fl_x.or(self.camera_angle_x.map(|angle| half_width / (angle / 2.0).tan()));
        let fy = self.fl_y.or(self.camera_angle_y.map(|angle| half_height / (angle / 2.0).tan()));
        let [cx, cy] = [self.cx.unwrap_or(half_width), self.cy.unwrap_or(half_height)];
        Some(([fx.or(fy)?, fy.or(fx)?, cx - 0.5, cy - 0.5], size))
    }

    /// Gives `camera` this lens, for a scene within `bounds`. `None` without a focal length.
    pub fn apply(&self, mut camera: Camera, rendered: [u32; 2], bounds: Bounds) -> Option<Camera> {
        let (intrinsics @ [_, pixels_per_unit, cx, cy], size) = self.intrinsics(rendered)?;
        if !self.is_orthographic() {
            return Some(camera.with_intrinsics(intrinsics, size));
        }
        // With parallel rays, a principal point off the centre is a step to the side.
        let half_size = UVec2::from(size).as_vec2() / 2.0;
        let offset = (half_size - Vec2::new(cx, cy) - 0.5) * Vec2::new(1.0, -1.0) / pixels_per_unit;
        camera.position += camera.rotation * offset.extend(0.0);
        let depth = camera.position.distance(bounds.center()) + bounds.size().length();
        camera.lens =
            Lens::orthographic(half_size.y / pixels_per_unit, 0.0, (2.0 * depth).max(f32::EPSILON));
        Some(camera)
    }

    pub fn of(camera: &Camera, size: [u32; 2]) -> Self {
        let film = camera.lens.film(UVec2::from(size).as_vec2());
        let parallel =
            [1.0 / film.pixel.x, 1.0 / film.pixel.y, film.axis.x - 0.5, film.axis.y - 0.5];
        let [fx, fy, cx, cy] = camera.intrinsics(size).unwrap_or(parallel);
        let is_orthographic = camera.lens.is_orthographic();
        let angle = |side: u32, focal: f32| {
            (!is_orthographic).then(|| 2.0 * (side as f32 / 2.0 / focal).atan())
        };
        Self {
            camera_model: is_orthographic.then(|| ORTHOGRAPHIC.into()),
            camera_angle_x: angle(size[0], fx),
            camera_angle_y: angle(size[1], fy),
            fl_x: Some(fx),
            fl_y: Some(fy),
            cx: Some(cx + 0.5),
            cy: Some(cy + 0.5),
            w: Some(Side(size[0])),
            h: Some(Side(size[1])),
            ..Self::default()
        }
    }
}
