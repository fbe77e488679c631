//! Python's `Environment`.

use std::path::PathBuf;

use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use pyrolith::assets::srgb;
use pyrolith::{Handle, HdrImage};
use pyrolith_staging::settings::warn_if_stretched;

use crate::arrays::{ArrayLike, rgba};
use crate::errors::{Result, value_error};
use crate::fork_guard::detached_with_warnings;

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone)]
pub struct Environment(pub Handle<HdrImage>);

#[pymethods]
impl Environment {
    #[new]
    fn new(py: Python, panorama: &Bound<PyAny>) -> Result<Self> {
        if let Ok(path) = panorama.extract::<PathBuf>() {
            return detached_with_warnings(py, || {
                let image = HdrImage::load(&path)?;
                warn_if_stretched(&path, &image);
                Ok(Self(image.into()))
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
        Ok(Self(image.ok_or_else(|| value_error("the panorama is too large"))?.into()))
    }
}
