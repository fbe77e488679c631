//! Turns the description of a camera into a camera: a look-at, a camera of the file, or an orbit.

use glam::{DVec3, Vec3};
use pyrolith_assets::{Bounds, Transform};
use pyrolith_scene::{Camera, Orbit, Scene};

use crate::{DefaultView, Error, FileCamera, Result, Space};

/// The description of a camera. What is left out comes from the scene, or from [`Orbit::default`].
#[derive(Clone, Debug, Default)]
pub struct CameraRig {
    /// The position. It overrides a camera of the file and the orbit.
    pub eye: Option<DVec3>,
    /// The point to look at. The default is the centre of the framed bounds.
    pub target: Option<DVec3>,
    /// The direction that is up in the picture, for a camera at `eye`.
    pub up: Option<DVec3>,
    /// The vertical field of view.
    pub fov_degrees: Option<f32>,
    /// OpenCV's `[fx, fy, cx, cy]`, in place of the field of view.
    pub intrinsics: Option<[f32; 4]>,
    /// The name or the index of a camera of the file. It overrides the orbit.
    pub file_camera: Option<String>,
    /// The orbit's angle about +Y.
    pub azimuth_degrees: Option<f32>,
    /// The orbit's angle above the horizon.
    pub elevation_degrees: Option<f32>,
    /// The orbit's radius. The default is just enough to see all of the framed bounds.
    pub distance: Option<f32>,
}

impl CameraRig {
    /// Whether the rig gives no pose, and so leaves the camera to the file.
    pub(crate) fn is_unplaced(&self) -> bool {
        self.eye.is_none()
            && self.target.is_none()
            && self.file_camera.is_none()
            && self.azimuth_degrees.is_none()
            && self.elevation_degrees.is_none()
            && self.distance.is_none()
    }

    /// Converts the rig's points and directions from the world of `space` to the scene's coordinates.
    pub(crate) fn in_scene(&self, space: &Space) -> Self {
        let scene_from_world = space.world_from_scene.inverse();
        Self {
            eye: self.eye.map(|eye| scene_from_world.transform_point3(eye)),
            target: self.target.map(|target| scene_from_world.transform_point3(target)),
            up: self.up.map(|up| scene_from_world.transform_vector3(up)),
            ..self.clone()
        }
    }

    /// The rig for view `index` of `count`, which are evenly spaced from this rig's azimuth.
    #[must_use]
    pub fn orbit_view(&self, index: usize, count: usize) -> Self {
        let first = self.azimuth_degrees.unwrap_or(Orbit::default().azimuth.to_degrees());
        Self { azimuth_degrees: Some(first + 360.0 * index as f32 / count as f32), ..self.clone() }
    }

    /// The camera for a picture of `size`. It is the first that the rig gives of: the eye, a camera of
    /// the file, an orbit around `bounds`, and the `default` view.
    pub(crate) fn camera(
        &self,
        scene: &Scene,
        bounds: Bounds,
        default: DefaultView,
        size: [u32; 2],
    ) -> Result<Camera> {
        let camera = if let Some(eye) = self.eye {
            let target = self.target_in(bounds);
            self.check_up(target - eye)?;
            look_at(eye, target, self.up, Some(bounds))?
        } else if let Some(wanted) = &self.file_camera {
            let view = FileCamera::find(scene, wanted)?.view(scene);
            view.ok_or(pyrolith_render::Error::InvalidCamera)?
        } else if self.is_unplaced()
            && let Some(camera) = default.camera(scene)
        {
            camera
        } else {
            self.orbit(bounds, size)
        };
        Ok(self.with_lens(camera, size))
    }

    /// Gives `camera` the rig's field of view or intrinsics, if it has either.
    #[must_use]
    pub fn with_lens(&self, mut camera: Camera, size: [u32; 2]) -> Camera {
        if let Some(degrees) = self.fov_degrees {
            camera = camera.with_fov_y(degrees.to_radians());
        }
        if let Some(intrinsics) = self.intrinsics {
            camera = camera.with_intrinsics(intrinsics, size);
        }
        camera
    }

    pub(crate) fn target_in(&self, bounds: Bounds) -> DVec3 {
        self.target.unwrap_or(bounds.center().as_dvec3())
    }

    /// The orbiting camera that frames `bounds` in a picture of `size`.
    pub(crate) fn orbit(&self, bounds: Bounds, mut size: [u32; 2]) -> Camera {
        let mut orbit = Orbit::default();
        orbit.azimuth = self.azimuth_degrees.map_or(orbit.azimuth, f32::to_radians);
        orbit.elevation = self.elevation_degrees.map_or(orbit.elevation, f32::to_radians);
        orbit.fov_y = self.fov_degrees.map_or(orbit.fov_y, f32::to_radians);
        orbit.distance = self.distance;
        if let Some([fx, fy, cx, cy]) = self.intrinsics {
            // The model must fit between the principal point and the nearer edges.
            let half_angle_tangent = |side: u32, focal: f32, center: f32| {
                let side = side as f32;
                (center + 0.5).min(side - center - 0.5).max(side / 10.0) / focal
            };
            let tan_x = half_angle_tangent(size[0], fx, cx);
            let tan_y = half_angle_tangent(size[1], fy, cy);
            orbit.fov_y = 2.0 * tan_y.atan();
            // Only the aspect of this size counts.
            size = [(tan_x / tan_y * 4096.0) as u32, 4096];
        }
        // The orbit frames a box that is centred on the target and still holds the model.
        let target = self.target_in(bounds).as_vec3();
        let half_size = bounds.size() / 2.0 + (bounds.center() - target).abs();
        Camera::orbiting(Bounds { min: target - half_size, max: target + half_size }, orbit, size)
    }

    /// Refuses an `up` that leaves the roll undefined. [`look_at`] alone would replace it.
    fn check_up(&self, view_direction: DVec3) -> Result<()> {
        if let (Some(up), Some(forward)) = (self.up, view_direction.try_normalize())
            && up.cross(forward).try_normalize().is_none()
        {
            let message = "--up is zero or along the view. Give another";
            return Err(Error::InvalidArgument(message.into()));
        }
        Ok(())
    }
}

/// A camera at `eye` that looks at `target`. An `up` that is absent or zero is +Y, and a view straight
/// down along it has +X on its right.
///
/// The near plane is a small fraction of the distance to the target. Where the scene's `bounds` are
/// known, their size limits that distance, so that a far target does not clip a small model.
pub fn look_at(
    eye: DVec3,
    target: DVec3,
    up: Option<DVec3>,
    bounds: Option<Bounds>,
) -> Result<Camera> {
    let Some(forward) = (target - eye).try_normalize() else {
        return Err(Error::InvalidArgument("the eye is at the target. Move one of them".into()));
    };
    let forward = forward.as_vec3();
    let mut distance = eye.distance(target) as f32;
    if let Some(bounds) = bounds {
        let diagonal = bounds.size().length();
        distance = distance.min(if diagonal.is_normal() { diagonal } else { 1.0 });
    }
    let up = up.map_or(Vec3::Y, |up| up.normalize_or(DVec3::Y).as_vec3());
    let rotation = Transform::IDENTITY.looking_at(forward, up).rotation;
    let lens = Camera::looking_at(Vec3::ZERO, forward * distance).lens;
    Ok(Camera::new(Transform::at(eye.as_vec3()).with_rotation(rotation), lens))
}
