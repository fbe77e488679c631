//! The cameras of many worlds.

use pyrolith_scene::{Entity, Orbit};

use super::array::{Poses, ShapedArray};
use super::{QuaternionOrder, WorldArray, Worlds, invalid};
use crate::Result;

/// Reversed depth is precise with any near plane, so the plane can be too close to clip anything.
const DEFAULT_NEAR: f32 = 1e-4;

/// The same number of perspective cameras in each of many [`Worlds`]. Each looks along
/// its −Z, with +Y up. A camera whose pose or intrinsics are not finite sees nothing.
#[derive(Clone, Debug)]
pub struct WorldCameras {
    poses: WorldArray,
    per_world: usize,
    order: QuaternionOrder,
    fov_y: f32,
    near: f32,
    far: f32,
    headlight: Option<Entity>,
    intrinsics: Option<WorldArray>,
    mounts: Option<Vec<Option<Entity>>>,
    next_poses: Option<WorldArray>,
    next_body_poses: Option<WorldArray>,
}

impl WorldCameras {
    /// `poses` is `[world, camera, 7]`: a position, and then a quaternion. The field of view is 45°.
    pub fn new(poses: impl Into<WorldArray>, per_world: usize, order: QuaternionOrder) -> Self {
        Self {
            poses: poses.into(),
            per_world,
            order,
            fov_y: Orbit::default().fov_y,
            near: DEFAULT_NEAR,
            far: f32::INFINITY,
            headlight: None,
            intrinsics: None,
            mounts: None,
            next_poses: None,
            next_body_poses: None,
        }
    }

    /// Gives all of them this vertical field of view, in radians.
    #[must_use]
    pub fn with_fov(self, fov_y: f32) -> Self {
        Self { fov_y, ..self }
    }

    /// Clips what is nearer than this.
    #[must_use]
    pub fn with_near(self, near: f32) -> Self {
        Self { near, ..self }
    }

    /// Clips what is farther than this. At first nothing is.
    #[must_use]
    pub fn with_far(self, far: f32) -> Self {
        Self { far, ..self }
    }

    /// Has each camera carry one of the scene's lights in its own view, aimed along its axis. That light
    /// casts no shadows.
    #[must_use]
    pub fn with_headlight(self, light: Entity) -> Self {
        Self { headlight: Some(light), ..self }
    }

    /// Gives each its own lens, as `[world, camera, 4]`: fx, fy, cx and cy, in pixels of the size that is
    /// rendered. The centre of the top-left pixel is (0, 0).
    #[must_use]
    pub fn with_intrinsics(self, intrinsics: impl Into<WorldArray>) -> Self {
        Self { intrinsics: Some(intrinsics.into()), ..self }
    }

    /// Names the entity that carries each of a world's cameras, if any does. That camera's poses are then
    /// relative to the entity, whose scale does not count.
    #[must_use]
    pub fn mounted_on(self, mounts: &[Option<Entity>]) -> Self {
        Self { mounts: Some(mounts.to_vec()), ..self }
    }

    /// Measures [motion](crate::Channel::Motion) on the way to other poses.
    #[must_use]
    pub fn moving_to(self, next_poses: impl Into<WorldArray>) -> Self {
        Self { next_poses: Some(next_poses.into()), ..self }
    }

    /// Measures motion on the way to other [poses of the bodies](Worlds::set_poses) too, whose
    /// quaternions are in the cameras' order.
    #[must_use]
    pub fn with_bodies_moving_to(self, next_poses: impl Into<WorldArray>) -> Self {
        Self { next_body_poses: Some(next_poses.into()), ..self }
    }

    /// Checks them against `worlds`, for pictures of `size`.
    pub(crate) fn shaped(&self, worlds: &Worlds, size: [u32; 2]) -> Result<ShapedCameras> {
        let (count, bodies) = (worlds.count(), worlds.bodies().len());
        let Self { per_world, order, fov_y, near, far, headlight, .. } = *self;
        if per_world == 0 {
            return Err(invalid("cameras", "must have at least one camera for each world"));
        }
        if !(fov_y > 0.0 && fov_y < std::f32::consts::PI) {
            return Err(invalid("fov", "must be between 0 and 180 degrees"));
        }
        if !(near.is_normal() && near > 0.0) {
            return Err(invalid("near", "must be a distance above 0"));
        }
        if far.is_nan() || far <= near {
            return Err(invalid("far", "must be beyond the near plane"));
        }
        let poses = |argument, array: &Option<WorldArray>, columns| {
            array
                .clone()
                .map(|array| Poses::new(argument, array, [count, columns], order))
                .transpose()
        };
        let lenses = |array: WorldArray| array.floats("intrinsics", [count, per_world, 4]);
        let shaped = ShapedCameras {
            poses: Poses::new("cameras", self.poses.clone(), [count, per_world], order)?,
            next_poses: poses("next_cameras", &self.next_poses, per_world)?,
            next_body_poses: poses("next_poses", &self.next_body_poses, bodies)?,
            intrinsics: self.intrinsics.clone().map(lenses).transpose()?,
            mounts: self.mounts.clone().unwrap_or_else(|| vec![None; per_world]),
            per_world,
            fov_y,
            near,
            far,
            headlight,
            lens_size: size,
        };
        if shaped.mounts.len() != per_world {
            let problem = format!("must have an entry for each of a world's {per_world} cameras");
            return Err(invalid("mounts", problem));
        }
        Ok(shaped)
    }
}

/// Cameras whose arrays have been checked.
pub(crate) struct ShapedCameras {
    pub poses: Poses,
    pub next_poses: Option<Poses>,
    pub next_body_poses: Option<Poses>,
    pub intrinsics: Option<ShapedArray>,
    pub mounts: Vec<Option<Entity>>,
    pub per_world: usize,
    pub fov_y: f32,
    pub near: f32,
    pub far: f32,
    pub headlight: Option<Entity>,
    /// The size of the pictures that the intrinsics are for.
    pub lens_size: [u32; 2],
}

impl ShapedCameras {
    pub fn arrays(&self) -> impl Iterator<Item = (&'static str, &ShapedArray)> {
        let arrays = [
            ("cameras", Some(&self.poses.array)),
            ("next_cameras", self.next_poses.as_ref().map(|poses| &poses.array)),
            ("next_poses", self.next_body_poses.as_ref().map(|poses| &poses.array)),
            ("intrinsics", self.intrinsics.as_ref()),
        ];
        arrays.into_iter().filter_map(|(name, array)| Some((name, array?)))
    }
}
