//! How a model stands and is posed: its up axis, its size, its variant, its animation and its joints.

use std::fmt;
use std::path::Path;

use pyrolith_assets::{Animation, Model};
use pyrolith_scene::{AnimationPlayer, Document, JointError, ModelInstance, Scene};

use crate::{Error, Result, UpAxis};

/// Chooses one of a file's animations or variants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// By its position in the file.
    Index(usize),
    /// By its name. A number that is no item's name counts as an index.
    Name(String),
}

impl Selector {
    /// Finds the item among `names`. The error says that `owner` has no such `kind` of item.
    pub(crate) fn find(&self, names: &[Option<&str>], owner: &str, kind: &str) -> Result<usize> {
        let index = match self {
            Self::Index(index) => Some(*index),
            Self::Name(wanted) => {
                names.iter().position(|&name| name == Some(wanted)).or(wanted.parse().ok())
            }
        };
        if let Some(index) = index.filter(|&index| index < names.len()) {
            return Ok(index);
        }
        let mut known = Vec::new();
        for (index, name) in names.iter().enumerate() {
            known.push(match name {
                Some(name) => format!("{index} {name:?}"),
                None => index.to_string(),
            });
        }
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        Err(Error::NotFound(format!("{owner} has no {kind} {self}. It has: {known}")))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Name(name) => write!(f, "{name:?}"),
        }
    }
}

/// The index of one of a model's animations. An error calls the model `owner`.
pub fn find_animation(model: &Model, wanted: &Selector, owner: &str) -> Result<usize> {
    let names: Vec<_> = model.animations().iter().map(Animation::name).collect();
    wanted.find(&names, owner, "animation")
}

/// What the caller does with animations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Playback {
    /// One picture. A model is posed only if an animation or a time is given.
    #[default]
    Still,
    /// A sequence that steps through time. Each model starts at its saved time, or else at 0.
    Frames,
    /// A window. It plays a model file's animation, unless a time is given.
    Window,
}

/// How the contents of a file are stood up, sized and posed.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// The file's axis that points up, if the user has named one.
    pub up_axis: Option<UpAxis>,
    /// Whether to centre the model and scale its longest side to 1.
    pub normalize: bool,
    /// The variant, which [`open_document`](crate::open_document) applies.
    pub variant: Option<Selector>,
    /// The animation. The default is the saved one, or else the first.
    pub animation: Option<Selector>,
    /// The time of the pose, in seconds.
    pub time: Option<f32>,
    /// Values for the joints of robots, by name. They apply on top of the animation.
    pub joints: Vec<(String, Vec<f64>)>,
}

impl Placement {
    /// Whether an animation or a time was given.
    pub fn has_pose(&self) -> bool {
        self.animation.is_some() || self.time.is_some()
    }

    /// Applies the animation and the joints. Returns whether any model is posed. `path` is the file
    /// that the scene came from.
    pub fn pose(&self, scene: &mut Scene, path: &Path, playback: Playback) -> Result<bool> {
        let is_animated = self.animate(scene, path, playback)?;
        if self.joints.is_empty() {
            return Ok(is_animated);
        }
        self.set_joints(scene).map_err(|error| Error::NotFound(format!("{path:?}: {error}")))?;
        Ok(true)
    }

    /// Sets each joint on every robot that has it. A name that none has is an error.
    fn set_joints(&self, scene: &mut Scene) -> Result<(), JointError> {
        let robots = scene.robots();
        let first = *robots.first().ok_or(JointError::NoJoints)?;
        let has = |scene: &Scene, robot, name: &str| scene.joint(robot, name).is_some();
        let is_unknown = |name: &str| !robots.iter().any(|&robot| has(scene, robot, name));
        if let Some((name, value)) = self.joints.iter().find(|(name, _)| is_unknown(name)) {
            return scene.set_joints(first, [(name, value)]);
        }
        for robot in robots {
            let own = self.joints.iter().filter(|(name, _)| has(scene, robot, name));
            scene.set_joints(robot, Vec::from_iter(own.cloned()))?;
        }
        Ok(())
    }

    /// Gives a player to each model that has the animation. Returns whether there is any.
    fn animate(&self, scene: &mut Scene, path: &Path, playback: Playback) -> Result<bool> {
        let needs_pose = self.has_pose() || playback == Playback::Frames;
        let plays = playback == Playback::Window;
        // A scene file has saved which of its models play, and a robot's keyframes are mere poses.
        if !needs_pose && (!plays || Document::is_scene_file(path) || !scene.robots().is_empty()) {
            return Ok(false);
        }
        let owner = format!("{path:?}");
        let mut is_posed = false;
        let mut not_found = None;
        for root in scene.entities_with::<ModelInstance>() {
            let Some(model) = scene.get::<ModelInstance>(root).map(|copy| copy.model().get())
            else {
                continue;
            };
            let saved = scene.cloned::<AnimationPlayer>(root);
            let clip = match &self.animation {
                Some(wanted) => match find_animation(&model, wanted, &owner) {
                    Ok(clip) => clip,
                    Err(error) => {
                        not_found = Some(error);
                        continue;
                    }
                },
                None if model.animations().is_empty() => continue,
                None => saved.as_ref().map_or(0, |player| player.clip),
            };
            let mut player = match saved {
                Some(saved) if !self.has_pose() => saved,
                _ => AnimationPlayer::paused_at(clip, self.time.unwrap_or(0.0)),
            };
            player.is_paused = !plays || self.time.is_some();
            scene.insert(root, player)?;
            is_posed = true;
        }
        scene.update(0.0);
        if is_posed {
            return Ok(true);
        }
        if let Some(error) = not_found {
            return Err(error);
        }
        if let Some(wanted) = &self.animation {
            // The scene has no models, so this search fails.
            wanted.find(&[], &owner, "animation")?;
        }
        if needs_pose {
            tracing::warn!("{path:?} has no animation, so --time does nothing");
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_wins_over_an_index() {
        let names = [Some("1"), None];
        let find = |selector: Selector| selector.find(&names, "it", "clip");
        assert_eq!(find(Selector::Name("1".into())).unwrap(), 0);
        assert_eq!(find(Selector::Index(1)).unwrap(), 1);
        let error = find(Selector::Name("2".into())).unwrap_err().to_string();
        assert_eq!(error, r#"it has no clip "2". It has: 0 "1", 1"#);
    }
}
