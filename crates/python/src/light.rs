//! Python's `Light`.

use pyo3::prelude::*;

use crate::errors::{Result, value_error};

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone, Copy)]
pub struct Light(pub pyrolith::Light);

#[pymethods]
impl Light {
    #[staticmethod]
    #[pyo3(signature = (lux, color = [1.0; 3], *, angular_diameter = 0.0))]
    fn directional(lux: f32, color: [f32; 3], angular_diameter: f32) -> Result<Self> {
        if !(0.0..=90.0).contains(&angular_diameter) {
            return Err(value_error("a light's angular_diameter must be from 0 to 90 degrees"));
        }
        let sun = pyrolith::Light::directional(lux);
        light(sun.with_angular_diameter(angular_diameter.to_radians()), color)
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

    #[staticmethod]
    #[pyo3(signature = (candela, color = [1.0; 3], *, width, height))]
    fn rectangle(candela: f32, color: [f32; 3], width: f32, height: f32) -> Result<Self> {
        let (width, height) = (size("width", width)?, size("height", height)?);
        light(pyrolith::Light::rectangle(candela, width, height), color)
    }

    #[staticmethod]
    #[pyo3(signature = (candela, color = [1.0; 3], *, radius))]
    fn disc(candela: f32, color: [f32; 3], radius: f32) -> Result<Self> {
        light(pyrolith::Light::disc(candela, size("radius", radius)?), color)
    }

    #[staticmethod]
    #[pyo3(signature = (candela, color = [1.0; 3], *, radius))]
    fn sphere(candela: f32, color: [f32; 3], radius: f32) -> Result<Self> {
        light(pyrolith::Light::sphere(candela, size("radius", radius)?), color)
    }
}

fn size(name: &str, length: f32) -> Result<f32> {
    if !(length.is_finite() && length > 0.0) {
        return Err(value_error(format!("a light's {name} must be finite, and above 0")));
    }
    Ok(length)
}

fn light(light: pyrolith::Light, color: [f32; 3]) -> Result<Light> {
    if !color.iter().chain([&light.intensity]).all(|value| (0.0..f32::MAX).contains(value)) {
        return Err(value_error("a light's strength and colour must be finite, and not below 0"));
    }
    Ok(Light(light.with_color(color)))
}
