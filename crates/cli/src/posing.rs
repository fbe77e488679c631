//! The options for the model: its material variant, its up axis and its animation.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;

use pyrolith::assets::Animation;
use pyrolith::glam::Quat;
use pyrolith::scene::{AnimationPlayer, ModelInstance, Name};
use pyrolith::{Document, Entity, Scene, Transform};

use crate::arguments::ModelOptions;
use crate::error::{Error, Result};
use crate::values::UpAxis;

/// Puts the scene in the variant that was asked for, and stands it upright.
pub fn arrange(scene: &mut Scene, options: &ModelOptions, path: &Path) -> Result<()> {
    if let Some(wanted) = &options.variant {
        let root = scene.roots().first().copied().unwrap_or_else(|| only_root(scene));
        let model = scene.get::<ModelInstance>(root).map(|instance| instance.model().get());
        let model = model.filter(|_| !Document::is_scene_file(path));
        let model =
            model.ok_or(Error::Usage("--variant is for glTF files. Leave it out".into()))?;
        let names: Vec<_> = model.variants().iter().map(|name| Some(name.as_str())).collect();
        let model =
            model.with_variant(find("variant", wanted, &names, path)?).expect("it was just found");
        let (name, place) = (scene.cloned::<Name>(root), scene.transform(root).unwrap_or_default());
        *scene = Scene::new();
        let root = scene.spawn_model(model, place).root();
        name.map(|name| scene.insert(root, name));
    }
    if options.up_axis == UpAxis::Z {
        for root in scene.roots() {
            _ = scene.update_transform(root, |own| *own = own.turned(z_to_y()));
        }
    }
    Ok(())
}

/// How a model was turned as its file was opened. A scene file's own coordinates have that in them.
pub fn front_rotation(scene: &Scene, path: &Path) -> Quat {
    let models =
        if Document::is_scene_file(path) { Vec::new() } else { crate::staged_scene::models(scene) };
    models.first().map_or(Quat::IDENTITY, |model| model.front_rotation())
}

/// What stands a model upright whose +Z points up.
pub fn z_to_y() -> Quat {
    Quat::from_rotation_x(-FRAC_PI_2)
}

/// An entity at the origin that all others lie below. One is added if there is none.
pub fn only_root(scene: &mut Scene) -> Entity {
    let roots = scene.roots();
    if let [root] = roots[..]
        && scene.transform(root) == Some(Transform::IDENTITY)
    {
        return root;
    }
    let root = scene.spawn(Transform::IDENTITY).id();
    roots.into_iter().for_each(|child| _ = scene.set_parent(child, Some(root)));
    root
}

/// What a command does with animations.
#[derive(Clone, Copy, PartialEq)]
pub enum Playback {
    /// It poses a model only if an animation or a time was asked for.
    Still,
    /// It steps through time, so each model is posed: where a scene has saved it, or else at its start.
    Frames,
    /// It plays them, unless a time was asked for. A model file needs no asking.
    Window,
}

/// Gives a player to each model that has the animation. Returns whether anything is posed.
pub fn animate(
    scene: &mut Scene,
    options: &ModelOptions,
    path: &Path,
    playback: Playback,
) -> Result<bool> {
    let is_chosen = options.animation.is_some() || options.time.is_some();
    let (is_asked, plays) =
        (is_chosen || playback == Playback::Frames, playback == Playback::Window);
    if !is_asked && (!plays || Document::is_scene_file(path)) {
        return Ok(false);
    }
    let (mut is_posed, mut error) = (false, None);
    for root in scene.entities_with::<ModelInstance>() {
        let model = scene
            .get::<ModelInstance>(root)
            .map(|instance| instance.model().get())
            .unwrap_or_default();
        let names: Vec<_> = model.animations().iter().map(Animation::name).collect();
        let clip = match &options.animation {
            Some(wanted) => {
                find("animation", wanted, &names, path).map_err(|cause| error = Some(cause)).ok()
            }
            None => (!names.is_empty())
                .then(|| scene.get::<AnimationPlayer>(root).map_or(0, |player| player.clip)),
        };
        let Some(clip) = clip else { continue };
        let saved = scene.cloned::<AnimationPlayer>(root).filter(|_| !is_chosen);
        let mut player =
            saved.unwrap_or(AnimationPlayer::paused_at(clip, options.time.unwrap_or(0.0)));
        player.is_paused = !plays || options.time.is_some();
        is_posed |= scene.insert(root, player).is_ok();
    }
    scene.update(0.0);
    match &options.animation {
        _ if is_posed => {}
        Some(wanted) => {
            return error.map_or_else(|| find("animation", wanted, &[], path).map(|_| false), Err);
        }
        None if is_asked => tracing::warn!("{path:?} has no animation, so --time does nothing"),
        None => {}
    }
    Ok(is_posed)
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
        Error::Other(format!("{path:?} has no {kind} {wanted:?}. It has: {known}"))
    })
}
