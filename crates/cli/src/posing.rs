//! Chooses a model's material variant and animation.

use std::path::Path;

use pyrolith::assets::Animation;
use pyrolith::scene::ModelInstance;
use pyrolith::{Model, Scene};

use crate::arguments::ModelOptions;
use crate::failure::{Failure, Result};

pub fn in_variant(model: Model, options: &ModelOptions, path: &Path) -> Result<Model> {
    let Some(wanted) = &options.variant else { return Ok(model) };
    let names: Vec<_> = model.variants().iter().map(|name| Some(name.as_str())).collect();
    Ok(model.with_variant(find("variant", wanted, &names, path)?).unwrap_or(model))
}

/// An animation, with the entities that it moves.
pub struct Clip {
    instance: ModelInstance,
    animation: Animation,
}

impl Clip {
    pub fn choose(
        model: &Model,
        instance: ModelInstance,
        options: &ModelOptions,
        path: &Path,
    ) -> Result<Option<Self>> {
        let names: Vec<_> = model.animations().iter().map(Animation::name).collect();
        let index =
            options.animation.as_ref().map(|wanted| find("animation", wanted, &names, path));
        let animation = model.animations().get(index.transpose()?.unwrap_or(0)).cloned();
        if animation.is_none() && options.time.is_some() {
            tracing::warn!("{path:?} has no animation, so --time does nothing");
        }
        Ok(animation.map(|animation| Self { instance, animation }))
    }

    pub fn pose(&self, scene: &mut Scene, seconds: f32) {
        scene.pose(&self.instance, &self.animation, seconds);
    }

    pub fn pose_looping(&self, scene: &mut Scene, seconds: f32) {
        self.pose(scene, seconds % self.animation.duration().max(f32::MIN_POSITIVE));
    }
}

/// A name wins over an index.
fn find(kind: &str, wanted: &str, names: &[Option<&str>], path: &Path) -> Result<usize> {
    let by_index = wanted.parse().ok().filter(|&index| index < names.len());
    names.iter().position(|&name| name == Some(wanted)).or(by_index).ok_or_else(|| {
        let entry = |(index, name): (usize, &Option<&str>)| match name {
            Some(name) => format!("{index} {name:?}"),
            None => index.to_string(),
        };
        let known: Vec<_> = names.iter().enumerate().map(entry).collect();
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        Failure::Other(format!("{path:?} has no {kind} {wanted:?}. It has: {known}"))
    })
}
