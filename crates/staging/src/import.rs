//! Brings models into a scene: a whole file as a document, or one more model beside others.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use pyrolith_assets::internal::{ModelExt, composes_variants};
use pyrolith_assets::{Assets, Handle, Model, Source, Transform};
use pyrolith_scene::internal::{DocumentExt, SceneExt};
use pyrolith_scene::{Document, Entity, Framing, Metering, ModelInstance, Name, Scene};

use crate::{Axes, Error, Result, Selector, UpAxis};

/// Opens a model or scene file, as [`Document::open`] does, in a `variant`.
/// `path` is the file as the user has named it.
pub fn open_document(
    path: &Path,
    source: Source,
    assets: &Assets,
    variant: Option<&Selector>,
) -> Result<Document> {
    let Some(variant) = variant else { return Ok(Document::open(source, assets)?) };
    if Document::is_scene_file(path) {
        return Err(Error::InvalidArgument(
            "--variant is for glTF and USD files. Leave it out".into(),
        ));
    }
    Ok(Document::of_model(load_variant(path, source, assets, variant)?, path))
}

/// Loads a model in one of its variants. A USD file takes several, between commas, each as
/// `set=variant` or by the variant's name alone.
pub fn load_variant(
    path: &Path,
    source: Source,
    assets: &Assets,
    variant: &Selector,
) -> Result<Handle<Model>> {
    let owner = format!("{path:?}");
    if !composes_variants(path) {
        let model = assets.load_latest(source)?.get();
        let names: Vec<_> = model.variants().iter().map(|name| Some(name.as_str())).collect();
        let index = variant.find(&names, &owner, "variant")?;
        return Ok(model.with_variant(index).expect("the index was just found").into());
    }
    let wanted = match variant {
        Selector::Index(index) => index.to_string(),
        Selector::Name(names) => names.clone(),
    };
    // One choice can bring in other sets, so each name is looked for among those that are there by then.
    let composed = |chosen: &[String]| match chosen {
        [] => assets.load_latest(source.clone()),
        _ => assets.load_latest(source.clone().with_variant(chosen.join(","))),
    };
    let mut chosen = Vec::new();
    for name in wanted.split(',').map(str::trim) {
        if name.contains('=') {
            chosen.push(name.to_owned());
        } else {
            chosen.push(qualified_variant(composed(&chosen)?.get().variants(), name, &owner)?);
        }
    }
    Ok(composed(&chosen)?)
}

/// The `set=variant` among `choices` that a variant's own name or an index means.
fn qualified_variant(choices: &[String], name: &str, owner: &str) -> Result<String> {
    let is_named = |choice: &&String| choice.split_once('=').is_some_and(|(_, own)| own == name);
    match choices.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        [] => {
            let names: Vec<_> = choices.iter().map(|choice| Some(choice.as_str())).collect();
            Ok(choices[Selector::Name(name.into()).find(&names, owner, "variant")?].clone())
        }
        ref several => Err(Error::NotFound(format!(
            "{owner} has the variant {name:?} in several sets. Choose one of {several:?}"
        ))),
    }
}

/// The result of [`add_model`].
#[derive(Clone, Copy, Debug)]
pub struct AddedModel {
    /// A new entity above the copy. It is at the origin, for the caller to place.
    pub root: Entity,
    /// The point of the upright model that lies at `root`. It is zero unless the model has survey
    /// coordinates and was not normalized.
    pub origin: DVec3,
    /// The framing of the model if it was normalized. It is rounded as a [`StagedScene`](crate::StagedScene)'s
    /// bounds are, which framing the normalized model anew would not be.
    pub framing: Option<Framing>,
}

/// Adds an upright copy of the model from `path` to a document. The rest of the scene stays in place,
/// so cameras use the scene's axes, with +Y up, and not the file's.
pub fn add_model(
    document: &mut Document,
    handle: &Handle<Model>,
    path: &Path,
    up_axis: Option<UpAxis>,
    normalize: bool,
) -> Result<AddedModel> {
    let model = handle.get();
    let axes = Axes::of_model(&model, up_axis);
    // A file's lights come in any units, so they need metering unless an exposure was chosen.
    let settings = &mut document.settings;
    let has_lights = model.nodes().iter().any(|node| node.light.is_some());
    if has_lights && settings.exposure == 0.0 && settings.metering == Metering::Off {
        settings.metering = Metering::WhenNeeded;
    }

    let scene = &mut document.scene;
    let root = scene.spawn(Transform::IDENTITY).id();
    let normalizer = scene.spawn(Transform::IDENTITY).id();
    let front = model.front_rotation();
    let upright = Transform::IDENTITY.with_rotation(axes.turn * front);
    let copy = scene.spawn_model_at_its_origin(handle.clone(), upright).root();
    scene.set_parent(copy, Some(normalizer))?;
    scene.set_parent(normalizer, Some(root))?;
    scene.insert(root, Name(model.root_name(path)))?;
    if !normalize {
        let origin = axes.turn_matrix() * (front.as_dquat() * model.origin());
        return Ok(AddedModel { root, origin, framing: None });
    }
    let mut framing = scene.framing_of(normalizer);
    let normalizing = scene.normalize(normalizer, framing.bounds)?.matrix();
    framing.bounds = framing.bounds.transformed(&normalizing);
    framing.drawn = framing.drawn.transformed(&normalizing);
    Ok(AddedModel { root, origin: DVec3::ZERO, framing: Some(framing) })
}

/// Each model of a scene once, in the order of its first copy.
pub fn distinct_models(scene: &Scene) -> Vec<Arc<Model>> {
    let mut seen = HashSet::new();
    let mut models = Vec::new();
    for root in scene.entities_with::<ModelInstance>() {
        if let Some(copy) = scene.get::<ModelInstance>(root)
            && seen.insert(copy.model().id())
        {
            models.push(copy.model().get());
        }
    }
    models
}
