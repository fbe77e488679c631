//! Reads the files of one scene, each once.

use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;
use std::path::PathBuf;

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyrolith::assets::LoadOptions;
use pyrolith::glam::{DVec3, Quat};
use pyrolith::scene::FramingWarning;
use pyrolith::{Assets, Entity, Handle, Model, Transform};

use crate::errors::{Result, value_error};
use crate::scene::SceneState;
use crate::survey::Anchor;

#[derive(FromPyObject)]
pub enum AssetRoots {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl From<AssetRoots> for Vec<PathBuf> {
    fn from(roots: AssetRoots) -> Self {
        match roots {
            AssetRoots::One(root) => vec![root],
            AssetRoots::Several(roots) => roots,
        }
    }
}

/// A cache for each bound, since that decides what a model is made of.
pub struct AssetCaches {
    /// The scene's, which hold for each load that names none.
    roots: Vec<PathBuf>,
    by_roots: Mutex<HashMap<Vec<PathBuf>, Assets>>,
}

impl AssetCaches {
    pub fn new(roots: Option<AssetRoots>) -> Self {
        Self { roots: roots.map(Vec::from).unwrap_or_default(), by_roots: Mutex::default() }
    }

    pub fn get(&self, roots: Option<AssetRoots>) -> Assets {
        let roots = roots.map_or_else(|| self.roots.clone(), Vec::from);
        let options = roots.iter().fold(LoadOptions::default(), LoadOptions::asset_root);
        self.by_roots.lock().entry(roots).or_insert_with(|| Assets::with_options(options)).clone()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum UpAxis {
    Y,
    Z,
}

impl UpAxis {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "y" => Ok(Self::Y),
            "z" => Ok(Self::Z),
            _ => Err(value_error("up_axis must be \"y\" or \"z\"")),
        }
    }
}

/// The component that keeps a model in its cache for as long as a copy of it is in the scene.
struct Original(#[expect(dead_code, reason = "it is only held")] Handle<Model>);

/// Adds a copy of a model below a new entity, which is left at the origin for the caller to place.
/// Also returns what is surprising about how it was normalized.
pub fn spawn(
    state: &mut SceneState,
    model: Handle<Model>,
    up: UpAxis,
    normalize: bool,
) -> Result<(Entity, Option<FramingWarning>)> {
    let front = model.get().front_rotation();
    let origin = front.as_dquat() * model.get().origin();
    let (pivot, upright) = match up {
        UpAxis::Y => (origin, front),
        UpAxis::Z => {
            (DVec3::new(origin.x, origin.z, -origin.y), Quat::from_rotation_x(-FRAC_PI_2) * front)
        }
    };
    let (scene, place) = (&mut state.document.scene, Transform::IDENTITY.with_rotation(upright));
    let [root, fitted] = [(); 2].map(|()| scene.spawn(Transform::IDENTITY).id());
    // Normalizing and posing change materials. Geometry and images stay shared.
    let copy =
        scene.spawn_model_at_its_origin(model.get().with_own_materials().into(), place).root();
    scene.insert(copy, Original(model))?;
    scene.set_parent(copy, Some(fitted))?;
    scene.set_parent(fitted, Some(root))?;
    let framing = normalize.then(|| scene.framing_of(fitted));
    framing.map(|framing| scene.normalize(fitted, framing.bounds)).transpose()?;
    let pivot =
        if normalize || pivot == DVec3::ZERO { DVec3::ZERO } else { pivot - state.origin.zero };
    state.place(root, Anchor { position: DVec3::ZERO, pivot }, Transform::IDENTITY)?;
    Ok((root, framing.and_then(|framing| framing.warning)))
}
