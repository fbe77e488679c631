//! Cameras, with OpenCV's conventions.

use numpy::PyArray2;
use pyo3::prelude::*;
use pyrolith::assets::Lens;
use pyrolith::glam::{DAffine3, DVec3};
use pyrolith_staging::{CameraRig, ResizableCamera, Space, look_at};

use crate::arrays::{self, ArrayLike};
use crate::errors::{Result, value_error, warn};
use crate::scene::Scene;
use crate::scene_state::SceneState;
use crate::survey;

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone, Copy)]
pub struct Camera {
    view: ResizableCamera,
    /// The position in Python's coordinates, in the double precision that survey coordinates need.
    eye: DVec3,
}

impl Camera {
    /// Wraps a camera of a scene whose origin lies at `offset` in Python's coordinates.
    pub fn from_scene(camera: pyrolith::Camera, offset: DVec3) -> Result<Self> {
        Ok(Self::with_offset(ResizableCamera::new(camera)?, offset))
    }

    /// The camera in a scene's own coordinates, for a picture of `size`.
    pub fn in_scene(&self, state: &SceneState, size: [u32; 2]) -> Result<pyrolith::Camera> {
        let mut camera = self.view.for_size(size)?;
        camera.position = (state.origin.to_local(self.eye) - state.offset()).as_vec3();
        Ok(camera)
    }

    /// A camera for each rig's orbit around a scene.
    pub fn orbits(
        py: Python,
        scene: &Scene,
        rigs: &[CameraRig],
        size: [u32; 2],
    ) -> Result<Vec<Self>> {
        let (framing, offset) =
            scene.shared.read_centered(py, |state| Ok((state.framing(), state.offset())))?;
        if let Some(warning) = framing.warning {
            warn(py, &format!("the scene: {warning}"))?;
        }
        let orbit =
            |rig| Ok(Self::with_offset(ResizableCamera::orbit(rig, framing.bounds, size)?, offset));
        rigs.iter().map(orbit).collect()
    }

    fn with_offset(view: ResizableCamera, offset: DVec3) -> Self {
        Self { view, eye: view.camera.position.as_dvec3() + offset }
    }
}

#[pymethods]
impl Camera {
    #[staticmethod]
    #[pyo3(signature = (eye, target, *, up = None, fov = None))]
    fn looking_at(
        eye: [f64; 3],
        target: [f64; 3],
        up: Option<[f64; 3]>,
        fov: Option<f32>,
    ) -> Result<Self> {
        let eye = survey::point("eye", eye)?;
        let target = survey::point("target", target)?;
        let up = up.map(|up| survey::point("up", up)).transpose()?;
        let mut camera = look_at(eye, target, up, None)?;
        if let Some(degrees) = fov {
            camera = camera.with_fov_y(degrees.to_radians());
        }
        Ok(Self { view: ResizableCamera::new(camera)?, eye })
    }

    #[staticmethod]
    #[pyo3(signature = (scene, azimuth = None, elevation = None, *, distance = None, fov = None, size = [512, 512]))]
    fn orbit(
        py: Python,
        scene: &Scene,
        azimuth: Option<f32>,
        elevation: Option<f32>,
        distance: Option<f32>,
        fov: Option<f32>,
        size: [u32; 2],
    ) -> Result<Self> {
        Ok(Self::orbits(py, scene, &[orbit_rig(azimuth, elevation, distance, fov)], size)?[0])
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
        let opengl_pose =
            Space::swap_opengl_opencv(arrays::transform("world_from_camera", &world_from_camera)?);
        let pose = Space::default()
            .pose(opengl_pose)
            .ok_or_else(|| value_error("world_from_camera must not mirror or skew"))?;
        let axes = [0, 1, 2].map(|axis| opengl_pose.matrix3.col(axis).length());
        if axes.iter().any(|length| (length - 1.0).abs() > 0.01) {
            return Err(value_error(format!(
                "world_from_camera must not scale, and its axes are {axes:.3?} long. Divide each by its length"
            )));
        }
        let camera = pyrolith::Camera::new(pose, Lens::perspective(1.0, near))
            .with_intrinsics([fx, fy, cx, cy], size);
        Ok(Self { view: ResizableCamera::new(camera)?, eye: opengl_pose.translation })
    }

    fn intrinsics<'py>(
        &self,
        py: Python<'py>,
        size: [u32; 2],
    ) -> Result<Option<Bound<'py, PyArray2<f64>>>> {
        let Some(intrinsics) = self.view.for_size(size)?.intrinsics(size) else { return Ok(None) };
        let [fx, fy, cx, cy] = intrinsics.map(f64::from);
        Ok(Some(arrays::matrix(py, &[[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]])))
    }

    #[getter]
    fn world_from_camera<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        let in_scene = Space::default().world_from_camera(&self.view.camera);
        let opengl_pose = DAffine3 { translation: self.eye, ..in_scene };
        arrays::matrix(py, &Space::rows(Space::swap_opengl_opencv(opengl_pose)))
    }

    fn __repr__(&self) -> String {
        format!("<Camera at {}, looking along {}>", self.eye, self.view.camera.forward())
    }
}

/// Cameras that are evenly spaced around a scene, as `pyrolith batch --views` places them.
///
/// The keywords and their defaults are those of `Camera.orbit`, and `azimuth` is the first camera's.
#[pyfunction]
#[pyo3(signature = (scene, views, *, azimuth = None, elevation = None, distance = None, fov = None, size = [512, 512]))]
#[expect(clippy::too_many_arguments, reason = "they are keywords")]
pub fn orbit(
    py: Python,
    scene: &Scene,
    views: usize,
    azimuth: Option<f32>,
    elevation: Option<f32>,
    distance: Option<f32>,
    fov: Option<f32>,
    size: [u32; 2],
) -> Result<Vec<Camera>> {
    if views > pyrolith_staging::MAX_FRAMES as usize {
        return Err(value_error(format!("views must be at most {}", pyrolith_staging::MAX_FRAMES)));
    }
    let first = orbit_rig(azimuth, elevation, distance, fov);
    let rigs: Vec<_> = (0..views).map(|index| first.orbit_view(index, views)).collect();
    Camera::orbits(py, scene, &rigs, size)
}

fn orbit_rig(
    azimuth_degrees: Option<f32>,
    elevation_degrees: Option<f32>,
    distance: Option<f32>,
    fov_degrees: Option<f32>,
) -> CameraRig {
    CameraRig { azimuth_degrees, elevation_degrees, distance, fov_degrees, ..CameraRig::default() }
}
