//! Cameras, with OpenCV's conventions.

use numpy::PyArray2;
use pyo3::prelude::*;
use pyrolith::assets::{Bounds, Lens, Projection};
use pyrolith::glam::{DAffine3, DVec3, Vec3};
use pyrolith::{Orbit, Transform};
use pyrolith_batch::dataset::{Space, has_same_aspect};

use crate::arrays::{self, ArrayLike, vector};
use crate::errors::{Result, value_error, warn};
use crate::scene::{Scene, SceneState};
use crate::survey;

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone, Copy)]
pub struct Camera {
    camera: pyrolith::Camera,
    /// Its position in double precision, which survey coordinates need.
    eye: DVec3,
    /// If it frames a scene: the tangent of half the horizontal field of view that this takes.
    least_slope: Option<f32>,
}

impl Camera {
    /// That of a scene whose origin lies at `offset`.
    pub fn in_scene(camera: pyrolith::Camera, offset: DVec3) -> Self {
        Self { camera, eye: camera.position.as_dvec3() + offset, least_slope: None }
    }

    /// What takes a picture of `size` in a scene.
    pub fn placed(&self, state: &SceneState, size: [u32; 2]) -> Result<pyrolith::Camera> {
        let mut camera = self.for_size(size)?;
        camera.position = (state.origin.to_local(self.eye) - state.offset()).as_vec3();
        Ok(camera)
    }

    fn for_size(&self, size @ [width, height]: [u32; 2]) -> Result<pyrolith::Camera> {
        match (self.camera.lens.projection, self.least_slope) {
            (Projection::Pinhole { size: own, .. }, _) if !has_same_aspect(own, size) => {
                Err(value_error(format!(
                    "the camera is calibrated for {}x{} pixels, and {width}x{height} would stretch its picture. Give a size of the same aspect",
                    own[0], own[1]
                )))
            }
            (Projection::Perspective { fov_y, .. }, Some(slope)) => {
                let needed = 2.0 * (slope * height as f32 / width as f32).atan();
                // The size that it was made for must not change it by rounding.
                Ok(if needed > fov_y * 1.0001 {
                    self.camera.with_fov_y(needed)
                } else {
                    self.camera
                })
            }
            _ => Ok(self.camera),
        }
    }

    fn checked(camera: pyrolith::Camera, eye: DVec3) -> Result<Self> {
        if !(camera.lens.is_valid() && eye.as_vec3().is_finite() && camera.rotation.is_finite()) {
            return Err(pyrolith::render::Error::InvalidCamera.into());
        }
        Ok(Self { camera, eye, least_slope: None })
    }
}

/// How far to the side `bounds` reach for each unit of depth, with the margin of an orbit.
fn horizontal_slope(camera: &pyrolith::Camera, bounds: Bounds) -> f32 {
    let seen =
        bounds.corners().map(|corner| camera.rotation.inverse() * (corner - camera.position));
    Orbit::MARGIN * seen.map(|corner| corner.x.abs() / -corner.z).into_iter().fold(0.0, f32::max)
}

#[pymethods]
impl Camera {
    #[staticmethod]
    #[pyo3(signature = (eye, target, *, up = [0.0, 1.0, 0.0], fov = 45.0))]
    fn looking_at(eye: [f64; 3], target: [f64; 3], up: [f32; 3], fov: f32) -> Result<Self> {
        let (eye, up) = (survey::point("eye", eye)?, vector("up", up)?);
        let ahead = (survey::point("target", target)? - eye).as_vec3();
        if ahead == Vec3::ZERO {
            return Err(value_error("the eye is at the target. Move one of them"));
        }
        let mut camera =
            pyrolith::Camera::looking_at(Vec3::ZERO, ahead).with_fov_y(fov.to_radians());
        camera.rotation = Transform::IDENTITY.looking_at(ahead, up.normalize_or(Vec3::Y)).rotation;
        Self::checked(camera, eye)
    }

    #[staticmethod]
    #[pyo3(signature = (scene, azimuth = 30.0, elevation = 20.0, *, distance = None, fov = 45.0, size = [512, 512]))]
    fn orbit(
        py: Python,
        scene: &Scene,
        azimuth: f32,
        elevation: f32,
        distance: Option<f32>,
        fov: f32,
        size: [u32; 2],
    ) -> Result<Self> {
        let mut orbit = Orbit::default();
        [orbit.azimuth, orbit.elevation, orbit.fov_y] =
            [azimuth, elevation, fov].map(f32::to_radians);
        orbit.distance = distance;
        let (framing, offset) =
            scene.0.read_centered(py, |own| Ok((own.framing(), own.offset())))?;
        framing.warning.map(|warning| warn(py, &format!("the scene: {warning}"))).transpose()?;
        let bounds = framing.bounds;
        let camera = pyrolith::Camera::orbiting(bounds, orbit, size);
        let frames = distance.is_none() && !bounds.is_empty();
        let least_slope =
            frames.then(|| horizontal_slope(&camera, bounds)).filter(|own| own.is_finite());
        Ok(Self { least_slope, ..Self::checked(camera, camera.position.as_dvec3() + offset)? })
    }

    #[staticmethod]
    #[pyo3(signature = (intrinsics, world_from_camera, size, *, near = 1e-4))]
    fn opencv(
        intrinsics: ArrayLike<f32>,
        world_from_camera: ArrayLike<f64>,
        size: [u32; 2],
        near: f32,
    ) -> Result<Self> {
        let [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]] =
            arrays::rows("intrinsics", intrinsics.as_array())?[..]
        else {
            return Err(value_error("intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]"));
        };
        let placed =
            Space::swap_opengl_opencv(arrays::transform("world_from_camera", &world_from_camera)?);
        let pose = Space::default()
            .pose(placed)
            .ok_or_else(|| value_error("world_from_camera must not mirror or skew"))?;
        let axes = [0, 1, 2].map(|axis| placed.matrix3.col(axis).length());
        if axes.iter().any(|length| (length - 1.0).abs() > 0.01) {
            return Err(value_error(format!(
                "world_from_camera must not scale, and its axes are {axes:.3?} long. Divide each by its length"
            )));
        }
        let camera = pyrolith::Camera::new(pose, Lens::perspective(1.0, near));
        Self::checked(camera.with_intrinsics([fx, fy, cx, cy], size), placed.translation)
    }

    fn intrinsics<'py>(
        &self,
        py: Python<'py>,
        size: [u32; 2],
    ) -> Result<Option<Bound<'py, PyArray2<f64>>>> {
        let intrinsics = self.for_size(size)?.intrinsics(size).map(|own| own.map(f64::from));
        Ok(intrinsics.map(|[fx, fy, cx, cy]| {
            arrays::matrix(py, &[[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]])
        }))
    }

    #[getter]
    fn world_from_camera<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        let placed =
            DAffine3 { translation: self.eye, ..Space::default().world_from_camera(&self.camera) };
        arrays::matrix(py, &Space::rows(Space::swap_opengl_opencv(placed)))
    }

    fn __repr__(&self) -> String {
        format!("<Camera at {}, looking along {}>", self.eye, self.camera.forward())
    }
}
