//! Python's `Environment`.

use std::f32::consts::{PI, TAU};
use std::path::PathBuf;

use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use pyrolith::assets::srgb;
use pyrolith::glam::{Vec2, Vec3, Vec4};
use pyrolith::{Handle, HdrImage};
use pyrolith_staging::settings::warn_if_stretched;

use crate::arrays::{ArrayLike, rgba};
use crate::errors::{Result, value_error};
use crate::fork_guard::{detached, detached_with_warnings};

/// A panorama that is turned gets at least so many rows, so that its horizon stays level.
const LEAST_TURNED_HEIGHT: u32 = 64;

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone)]
pub struct Environment {
    pub panorama: Handle<HdrImage>,
    #[pyo3(get, name = "_is_z_up")]
    is_z_up: bool,
}

#[pymethods]
impl Environment {
    #[new]
    fn new(py: Python, panorama: &Bound<PyAny>) -> Result<Self> {
        if let Ok(path) = panorama.extract::<PathBuf>() {
            return detached_with_warnings(py, || {
                let image = HdrImage::load(&path)?;
                warn_if_stretched(&path, &image);
                Ok(Self { panorama: image.into(), is_z_up: false })
            });
        }
        let panorama = py.import("numpy")?.call_method1("asarray", (panorama,))?;
        if panorama.extract::<PyReadonlyArrayDyn<u16>>().is_ok() {
            return Err(value_error(
                "a panorama of uint16 could be sRGB or linear. Convert it to floats of linear light",
            ));
        }
        let (size, values) = match panorama.extract::<PyReadonlyArrayDyn<u8>>() {
            Ok(bytes) => {
                let linear = bytes.as_array().mapv(|byte| srgb::decode(f32::from(byte) / 255.0));
                rgba(linear.view(), 1.0)?
            }
            Err(_) => rgba(panorama.extract::<ArrayLike<f32>>()?.as_array(), 1.0)?,
        };
        if !values.iter().all(|value| (0.0..f32::MAX).contains(value)) {
            return Err(value_error("a panorama must be finite, and not below 0"));
        }
        let image = HdrImage::from_rgba(size, values);
        let image = image.ok_or_else(|| value_error("the panorama is too large"))?;
        Ok(Self { panorama: image.into(), is_z_up: false })
    }

    #[pyo3(name = "_z_up")]
    fn z_up(&self, py: Python) -> Result<Self> {
        if self.is_z_up {
            return Ok(self.clone());
        }
        detached(py, || Ok(Self { panorama: turned(&self.panorama.get()).into(), is_z_up: true }))
    }
}

/// A panorama turned about X, so that its top moves from +Y to +Z.
fn turned(panorama: &HdrImage) -> HdrImage {
    let height = panorama.size()[1].max(LEAST_TURNED_HEIGHT);
    let step = PI / height as f32;
    HdrImage::from_fn([2 * height, height], |x, y| {
        let (sin, cos) = ((x as f32 + 0.5) * step - PI).sin_cos();
        let (ring, up) = ((y as f32 + 0.5) * step).sin_cos();
        radiance(panorama, Vec3::new(ring * cos, ring * sin, -up)).into()
    })
}

/// The bilinear sample of a panorama in a unit direction.
fn radiance(panorama: &HdrImage, direction: Vec3) -> Vec4 {
    let [width, height] = panorama.size().map(|side| side as f32);
    let uv = Vec2::new(direction.z.atan2(direction.x) / TAU + 0.5, direction.y.acos() / PI);
    let place = uv * Vec2::new(width, height) - 0.5;
    let (corner, share) = (place.floor(), place - place.floor());
    let row = |y: f32| {
        let y = y.clamp(0.0, height - 1.0) as u32;
        let pixel = |x: f32| Vec4::from(panorama.pixel(x.rem_euclid(width) as u32, y));
        pixel(corner.x).lerp(pixel(corner.x + 1.0), share.x)
    };
    row(corner.y).lerp(row(corner.y + 1.0), share.y)
}
