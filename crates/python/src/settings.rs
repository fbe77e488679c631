//! Translates the keywords for light and picture into a patch of settings.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyrolith::Settings;
use pyrolith::assets::srgb;
use pyrolith_staging::settings::{ENVIRONMENTS, Kind, Setting, Value};
use pyrolith_staging::{SettingsPatch, Syntax};

use crate::environment::Environment;
use crate::errors::{Result, value_error};

pub fn patch(keywords: &Bound<PyDict>) -> Result<SettingsPatch> {
    let mut patch = SettingsPatch::new(Syntax::Python);
    for (keyword, object) in keywords {
        let keyword: String = keyword.extract()?;
        let Some(setting) = Setting::by_keyword(&keyword) else {
            let message = format!("unexpected keyword argument {keyword:?}");
            return Err(PyTypeError::new_err(message).into());
        };
        patch.set(&keyword, value(&setting.kind, &object)?)?;
    }
    Ok(patch)
}

/// Refuses wrong keywords, as a render of a new scene would.
#[pyfunction]
pub fn check_settings(keywords: &Bound<PyDict>) -> Result<()> {
    Ok(patch(keywords)?.apply(&mut Settings::default())?)
}

/// Converts an object to the type that a setting takes. The patch then checks its range.
fn value(kind: &Kind, object: &Bound<PyAny>) -> Result<Value> {
    Ok(match kind {
        Kind::Switch(_) | Kind::Flag(_) => Value::Bool(object.extract()?),
        Kind::Optional(..) if object.is_none() => Value::None,
        Kind::Integer(..) | Kind::Number(..) | Kind::Optional(..) => {
            Value::Number(object.extract()?)
        }
        Kind::Direction(_) => Value::Pair(object.extract()?),
        Kind::Color(_) => Value::Color(color(object)?),
        Kind::Choice(_) => Value::Name(object.extract()?),
        Kind::Exposure | Kind::PointSize => match object.extract() {
            Ok(name) => Value::Name(name),
            Err(_) => Value::Number(object.extract()?),
        },
        Kind::Background => match object.extract() {
            Ok(name) => Value::Name(name),
            Err(_) => Value::Color(color(object)?),
        },
        Kind::Environment => environment(object)?,
    })
}

fn color(object: &Bound<PyAny>) -> Result<[u8; 3]> {
    if let Ok(linear) = object.extract::<[f32; 3]>()
        && linear.iter().all(|value| (0.0..=1.0).contains(value))
    {
        return Ok(linear.map(|value| (srgb::encode(value) * 255.0).round() as u8));
    }
    object.extract().map_err(|_| {
        value_error(
            "a colour must be three linear numbers from 0 to 1, or three sRGB integers up to 255",
        )
    })
}

/// What the keyword `environment` would make of an object.
pub fn scene_environment(object: &Bound<PyAny>) -> Result<pyrolith::scene::Environment> {
    let (mut patch, mut settings) = (SettingsPatch::new(Syntax::Python), Settings::default());
    patch.set("environment", environment(object)?)?;
    patch.apply(&mut settings)?;
    Ok(settings.environment)
}

fn environment(object: &Bound<PyAny>) -> Result<Value> {
    if object.is_none() {
        Ok(Value::None)
    } else if let Ok(Environment { panorama, .. }) = object.extract() {
        Ok(Value::Panorama(panorama))
    } else if let Ok(name) = object.extract::<String>()
        && ENVIRONMENTS.iter().any(|choice| choice.name == name)
    {
        Ok(Value::Name(name))
    } else {
        // The patch's own message would not tell a user who passed a path what to do.
        Err(value_error(
            "environment must be \"studio\", \"sky\", None, or an Environment made of a file or an array",
        ))
    }
}
