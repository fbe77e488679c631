//! The joints of a robot, as a dictionary of Python's.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use pyrolith::scene::JointError;
use pyrolith::{Entity, Scene};

use crate::arrays::{self, ArrayLike};
use crate::errors::{Result, value_error};
use crate::scene_state::SharedScene;

/// The robot that `entity` is part of, or else the only one below it or in the whole scene.
fn robot_of(scene: &Scene, entity: Option<Entity>) -> Result<Option<Entity>> {
    let mut robots = scene.robots();
    if let Some(entity) = entity {
        if !scene.contains(entity) {
            return Err(pyrolith::scene::Error::NoSuchEntity(entity).into());
        }
        if let Some(root) = scene.model_root(entity).filter(|root| robots.contains(root)) {
            return Ok(Some(root));
        }
        robots.retain(|&root| scene.lineage(root).any(|above| above == entity));
    }
    match robots[..] {
        [] | [_] => Ok(robots.pop()),
        _ => Err(value_error(format!(
            "there are {} robots, so use the entity of one of them",
            robots.len()
        ))),
    }
}

pub fn get<'py>(
    py: Python<'py>,
    scene: &SharedScene,
    entity: Option<Entity>,
) -> Result<Bound<'py, PyDict>> {
    let joints = scene.read(py, |state| {
        let scene = &state.document.scene;
        Ok(robot_of(scene, entity)?.map(|root| scene.joints(root)).unwrap_or_default())
    })?;
    let by_name = PyDict::new(py);
    for (joint, value) in joints {
        match value[..] {
            [number] => by_name.set_item(joint.name, number)?,
            _ => by_name.set_item(joint.name, arrays::list(py, &value)?)?,
        }
    }
    Ok(by_name)
}

pub fn set(scene: &SharedScene, entity: Option<Entity>, values: &Bound<PyMapping>) -> Result<()> {
    let mut by_name = Vec::<(String, Vec<f64>)>::new();
    for item in values.items()? {
        let (name, value): (String, ArrayLike<f64>) = item.extract()?;
        by_name.push((name, value.as_array().iter().copied().collect()));
    }
    scene.edit(values.py(), |scene| {
        let root = robot_of(scene, entity)?.ok_or_else(|| value_error(JointError::NoJoints))?;
        scene.set_joints(root, by_name).map_err(value_error)
    })
}
