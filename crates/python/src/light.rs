//! Python's `Light`.

use pyo3::prelude::*;

use crate::errors::{Result, value_error};

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone, Copy)]
pub struct Light(pub pyrolith::Light);

#[pymethods]
impl Light {
    #[staticmethod]
    #[pyo3(signature = (lux, color = [1.0; 3]))]
    fn directional(lux: f32, color: [f32; 3]) -> Result<Self> {
        light(pyrolith::Light::directional(lux), color)
    }

    #[staticmethod]
    #[pyo3(signature = (candela, color = [1.0; 3]))]
    fn point(candela: f32, color: [f32; 3]) -> Result<Self> {
        light(pyrolith::Light::point(candela), color)
    }

    #[staticmethod]
    #[pyo3(signature = (candela, color = [1.0; 3], *, inner_angle = 0.0, outer_angle = 45.0))]
    fn spot(candela: f32, color: [f32; 3], inner_angle: f32, outer_angle: f32) -> Result<Self> {
        if !(0.0 <= inner_angle && inner_angle < outer_angle && outer_angle <= 90.0) {
            return Err(value_error(
                "a spot's angles must grow from inner to outer, from 0 to 90 degrees",
            ));
        }
        light(
            pyrolith::Light::spot(candela, inner_angle.to_radians(), outer_angle.to_radians()),
            color,
        )
    }
}

fn light(light: pyrolith::Light, color: [f32; 3]) -> Result<Light> {
    if !color.iter().chain([&light.intensity]).all(|value| (0.0..f32::MAX).contains(value)) {
        return Err(value_error("a light's strength and colour must be finite, and not below 0"));
    }
    Ok(Light(light.with_color(color)))
}
