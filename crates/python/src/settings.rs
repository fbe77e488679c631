//! The keywords that change how a scene is lit and shown.

use std::path::PathBuf;

use numpy::PyReadonlyArrayDyn;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyrolith::assets::srgb;
use pyrolith::render::{self, Background, Integrator, Metering};
use pyrolith::{Handle, HdrImage, Settings};
use serde::de::DeserializeOwned;

use crate::arrays::{ArrayLike, rgba};
use crate::errors::{Result, value_error};
use crate::fork_guard::detached;

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone)]
pub struct Environment(Handle<HdrImage>);

#[pymethods]
impl Environment {
    #[new]
    fn new(py: Python, panorama: &Bound<PyAny>) -> Result<Self> {
        if let Ok(path) = panorama.extract::<PathBuf>() {
            return detached(py, || Ok(Self(HdrImage::load(path)?.into())));
        }
        let panorama = py.import("numpy")?.call_method1("asarray", (panorama,))?;
        if panorama.extract::<PyReadonlyArrayDyn<u16>>().is_ok() {
            return Err(value_error(
                "a panorama of uint16 could be sRGB or linear. Convert it to floats of linear light",
            ));
        }
        let (size, values) = match panorama.extract::<PyReadonlyArrayDyn<u8>>() {
            Ok(bytes) => rgba(
                bytes.as_array().mapv(|byte| srgb::decode(f32::from(byte) / 255.0)).view(),
                1.0,
            )?,
            Err(_) => rgba(panorama.extract::<ArrayLike<f32>>()?.as_array(), 1.0)?,
        };
        let is_light = values.iter().all(|value| (0.0..f32::MAX).contains(value));
        let image = HdrImage::from_rgba(size, values).filter(|_| is_light);
        Ok(Self(
            image.ok_or_else(|| value_error("a panorama must be finite, and not below 0"))?.into(),
        ))
    }
}

/// A variant of an enum, by the name that scene files give it.
pub fn enum_by_name<T: DeserializeOwned>(keyword: &str, name: &str) -> Result<T> {
    serde_json::from_value(name.into()).map_err(|error| value_error(format!("{keyword}: {error}")))
}

pub fn apply(keywords: &Bound<PyDict>, settings: &mut Settings) -> Result<()> {
    // The keywords that the rasterizer would ignore.
    let mut for_paths = Vec::new();
    for (keyword, value) in keywords {
        let keyword: String = keyword.extract()?;
        let within = |least: f32, most: f32| {
            let number =
                Some(value.extract::<f32>()?).filter(|number| (least..=most).contains(number));
            number
                .ok_or_else(|| value_error(format!("{keyword} must be from {least:?} to {most:?}")))
        };
        let optional = |least, most| (!value.is_none()).then(|| within(least, most)).transpose();
        match keyword.as_str() {
            "samples" => {
                [settings.samples, settings.path.samples] = [within(1.0, 65536.0)? as u32; 2]
            }
            "integrator" => {
                settings.integrator = enum_by_name(&keyword, &value.extract::<String>()?)?
            }
            "bounces" => settings.path.bounces = within(0.0, 1024.0)? as u32,
            "noise_seed" => settings.path.seed = value.extract()?,
            "clamp" => settings.path.clamp = optional(f32::MIN_POSITIVE, f32::MAX)?,
            "aperture" => settings.path.aperture = within(0.0, f32::MAX)?,
            "focus_distance" => {
                settings.path.focus_distance = optional(f32::MIN_POSITIVE, f32::MAX)?
            }
            "denoise" => settings.path.denoise = value.extract()?,
            "exposure" => {
                (settings.exposure, settings.metering) = match value.extract::<String>().as_deref()
                {
                    Ok("auto") => (0.0, Metering::Auto),
                    Ok(_) => {
                        return Err(value_error("exposure must be a number of stops, or \"auto\""));
                    }
                    Err(_) => (within(-64.0, 64.0)?, Metering::Off),
                }
            }
            "tonemap" => settings.tone_map = enum_by_name(&keyword, &value.extract::<String>()?)?,
            "shadows" => settings.shadows = value.extract()?,
            "shadow_distance" => settings.shadow_distance = optional(f32::MIN_POSITIVE, f32::MAX)?,
            "ao" => settings.ambient_occlusion = value.extract()?,
            "bloom" => settings.bloom = value.extract()?,
            "dither" => settings.dither = value.extract()?,
            "lod" => settings.level_of_detail = value.extract()?,
            "ground" => settings.ground = optional(f32::MIN, f32::MAX)?,
            "background" => settings.background = background(&value)?,
            "environment" => settings.environment = environment(&value)?,
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "unexpected keyword argument {keyword:?}"
                ))
                .into());
            }
        }
        let asks_for_paths = match keyword.as_str() {
            "bounces" | "noise_seed" => true,
            "clamp" | "aperture" | "focus_distance" | "denoise" => value.is_truthy()?,
            _ => false,
        };
        for_paths.extend(asks_for_paths.then_some(keyword));
    }
    if settings.integrator != Integrator::Path && !for_paths.is_empty() {
        return Err(value_error(format!(
            "only the path tracer has {}. Add integrator=\"path\"",
            for_paths.join(" and ")
        )));
    }
    if settings.path.aperture == 0.0
        && for_paths.iter().any(|own| own == "focus_distance")
        && !keywords.contains("aperture")?
    {
        return Err(value_error("with no aperture all is in focus. Give one with focus_distance"));
    }
    Ok(())
}

/// Refuses wrong keywords, as a render of a new scene would.
#[pyfunction]
pub fn check_settings(keywords: &Bound<PyDict>) -> Result<()> {
    apply(keywords, &mut Settings::default())
}

fn background(value: &Bound<PyAny>) -> Result<Background> {
    if let Ok(name) = value.extract::<String>() {
        return enum_by_name("background", &name);
    }
    match (value.extract::<[f32; 3]>(), value.extract::<[u8; 3]>()) {
        (Ok(linear), _) if linear.iter().all(|own| (0.0..=1.0).contains(own)) => {
            Ok(Background::Color(linear.map(|own| (srgb::encode(own) * 255.0).round() as u8)))
        }
        (_, Ok(bytes)) => Ok(Background::Color(bytes)),
        _ => Err(value_error(
            "a background colour must be three linear numbers from 0 to 1, or three sRGB integers up to 255",
        )),
    }
}

fn environment(value: &Bound<PyAny>) -> Result<render::Environment> {
    match value.extract::<Environment>() {
        Ok(panorama) => Ok(render::Environment::Panorama(panorama.0)),
        Err(_) if value.is_none() => Ok(render::Environment::None),
        Err(_) if value.extract::<String>().is_ok_and(|name| name == "studio") => {
            Ok(render::Environment::Studio)
        }
        Err(_) => Err(value_error(
            "environment must be \"studio\", None, or an Environment made of a file or an array",
        )),
    }
}
