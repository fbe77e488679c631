//! Cameras, and placing them around a subject.

use glam::{EulerRot, Quat, UVec2, Vec2, Vec3};
use pyrolith_assets::{Bounds, Lens, Projection, Transform};
use serde::{Deserialize, Serialize};

use crate::{Entity, Scene};

/// Reversed depth is precise with any near plane, so the plane can be too close to clip anything.
const NEAR_PER_DISTANCE: f32 = 1e-4;

/// A lens at a place in the world. It looks along its −Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Camera {
    /// The camera's position in the world.
    pub position: Vec3,
    /// The camera's orientation in the world.
    pub rotation: Quat,
    /// The camera's projection and near plane.
    pub lens: Lens,
}

/// A direction from which to look at something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orbit {
    /// The angle about +Y, in radians. At 0 the camera looks along −Z.
    pub azimuth: f32,
    /// The angle above the horizon, in radians.
    pub elevation: f32,
    /// The distance from the centre, or `None` for the least that fits the whole subject.
    pub distance: Option<f32>,
    /// The vertical field of view, in radians.
    pub fov_y: f32,
}

impl Orbit {
    /// The ratio of the view's size to its subject's.
    pub const MARGIN: f32 = 1.06;
}

impl Default for Orbit {
    /// From 30° around and 20° above, with a field of view of 45°.
    fn default() -> Self {
        let [azimuth, elevation, fov_y] = [30f32, 20.0, 45.0].map(f32::to_radians);
        Self { azimuth, elevation, distance: None, fov_y }
    }
}

impl Camera {
    /// A camera at the position and rotation of `pose`.
    pub fn new(pose: Transform, lens: Lens) -> Self {
        Self { position: pose.translation, rotation: pose.rotation, lens }
    }

    /// Whether it can be rendered: its lens is valid, and its pose is finite.
    pub fn is_valid(&self) -> bool {
        self.lens.is_valid() && self.position.is_finite() && self.rotation.is_finite()
    }

    /// A camera with a vertical field of view of 45° and +Y up.
    pub fn looking_at(eye: impl Into<Vec3>, target: impl Into<Vec3>) -> Self {
        let eye = eye.into();
        let target = target.into();
        let lens =
            Lens::perspective(Orbit::default().fov_y, eye.distance(target) * NEAR_PER_DISTANCE);
        Self::new(Transform::at(eye).looking_at(target, Vec3::Y), lens)
    }

    /// A camera that looks at the centre of `bounds`, for an image of `size` pixels.
    pub fn orbiting(bounds: Bounds, orbit: Orbit, size: [u32; 2]) -> Self {
        let rotation = Quat::from_euler(EulerRot::YXZ, orbit.azimuth, -orbit.elevation, 0.0);
        let slopes = Vec2::new(size[0] as f32 / size[1] as f32, 1.0) * (orbit.fov_y / 2.0).tan();
        let needed = bounds.corners().map(|corner| {
            let seen = rotation.inverse() * (corner - bounds.center());
            seen.z + (seen.truncate().abs() * Orbit::MARGIN / slopes).max_element()
        });
        let fitting = Some(needed.into_iter().fold(0.0, f32::max)).filter(|d| d.is_normal());
        let distance = orbit.distance.or(fitting).unwrap_or(1.0);
        let lens = Lens::perspective(orbit.fov_y, distance * NEAR_PER_DISTANCE);
        Self { position: bounds.center() + rotation * Vec3::Z * distance, rotation, lens }
    }

    /// Changes the camera to a perspective camera with this vertical field of view, in radians.
    #[must_use]
    pub fn with_fov_y(mut self, fov_y: f32) -> Self {
        self.lens = Lens::perspective(fov_y, self.lens.near);
        self
    }

    /// Changes the camera to a pinhole camera with OpenCV's `[fx, fy, cx, cy]`, for an image of `size` pixels.
    #[must_use]
    pub fn with_intrinsics(mut self, [fx, fy, cx, cy]: [f32; 4], size: [u32; 2]) -> Self {
        self.lens = Lens::pinhole(Vec2::new(fx, fy), Vec2::new(cx, cy), size, self.lens.near);
        self
    }

    /// OpenCV's `[fx, fy, cx, cy]` for an image of `size` pixels, unless the camera is
    /// orthographic.
    pub fn intrinsics(&self, size: [u32; 2]) -> Option<[f32; 4]> {
        let film = self.lens.film(UVec2::from(size).as_vec2());
        let (focal, principal) = match self.lens.projection {
            Projection::Orthographic { .. } => return None,
            Projection::Pinhole { focal, principal, size: measured, .. } if measured == size => {
                (focal, principal)
            }
            _ => (film.pixel.recip(), film.axis - 0.5),
        };
        Some([focal.x, focal.y, principal.x, principal.y])
    }

    /// A camera at `pose` whose near plane suits a view of `bounds`.
    pub fn viewing(pose: Transform, bounds: Bounds) -> Self {
        let lengths = [bounds.size().length(), pose.translation.distance(bounds.center())];
        let scale = lengths.into_iter().filter(|length| length.is_normal()).reduce(f32::min);
        Self::new(
            pose,
            Lens::perspective(Orbit::default().fov_y, scale.unwrap_or(1.0) * NEAR_PER_DISTANCE),
        )
    }

    /// The direction in which the camera looks.
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }
}

impl Scene {
    /// The camera of an entity that has a [`Lens`]. The entity's scale is ignored, as glTF asks.
    /// But a model's own camera scales with the whole copy, so that its picture stays the same.
    pub fn camera(&self, entity: Entity) -> Option<Camera> {
        let world = self.world_transform(entity)?;
        let [up, back] = [Vec3::Y, Vec3::Z].map(|axis| world.transform_vector3(axis));
        let rotation = Transform::IDENTITY.looking_at(-back, up).rotation;
        let lens = self.get::<Lens>(entity)?.scaled(self.lens_scale(entity));
        Some(Camera { position: world.translation.into(), rotation, lens })
    }

    /// The scale of the copy that `entity` is a node of, or else 1.
    pub(crate) fn lens_scale(&self, entity: Entity) -> f32 {
        let is_node = self.id(entity).is_some_and(|id| id.node.is_some());
        let root = if is_node { self.model_root(entity) } else { None };
        let Some(world) = root.and_then(|root| self.world_transform(root)) else { return 1.0 };
        let scale = world.matrix3.as_dmat3().determinant().abs().cbrt() as f32;
        // The rounding error of a pure rotation must not change the lens.
        if scale.is_normal() && (scale - 1.0).abs() > 1e-5 { scale } else { 1.0 }
    }
}
