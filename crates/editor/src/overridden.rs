//! Keeps the options that a scene is viewed with out of its file.

use std::path::Path;

use pyrolith::glam::Quat;
use pyrolith::scene::{FileError, Property};
use pyrolith::{Camera, Entity, Scene, Settings};

use crate::history::History;

/// A file's own values for what the editor was started with differently, as by a command's options.
/// They are saved in place of the shown values, unless the user has changed those.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overridden {
    /// The file's settings.
    pub settings: Settings,
    /// The file's properties of entities.
    pub properties: Vec<(Entity, Property)>,
    /// The rotation that was applied to the whole scene to show it.
    pub turn: Quat,
    /// The settings as they were first shown.
    pub(crate) shown: Option<Settings>,
}

impl Overridden {
    /// The values of a file with these settings.
    pub fn new(settings: Settings) -> Self {
        Self { settings, properties: Vec::new(), turn: Quat::IDENTITY, shown: None }
    }

    /// Saves the scene as it would be had the editor started from the file alone.
    pub(crate) fn save(
        &self,
        path: &Path,
        (scene, settings, camera): (&mut Scene, &Settings, &Camera),
        history: &History,
    ) -> Result<(), FileError> {
        let back = self.turn.inverse();
        let mut camera = *camera;
        let mut stored = Vec::new();
        if back != Quat::IDENTITY {
            camera.position = back * camera.position;
            camera.rotation = back * camera.rotation;
            let turned =
                |root| Some((root, Property::Transform(scene.transform(root)?.turned(back))));
            stored.extend(scene.roots().into_iter().filter_map(turned));
        }
        let is_untouched =
            |(entity, property): &&(Entity, Property)| !history.has_set(*entity, property);
        stored.extend(self.properties.iter().filter(is_untouched).cloned());
        let shown = exchange(scene, stored);
        let outcome = scene.save(path, &self.merged(settings), Some(&camera));
        exchange(scene, shown);
        outcome
    }

    /// The file's settings, with each that the user has changed since they were first shown.
    fn merged(&self, now: &Settings) -> Settings {
        let mut merged = self.settings.clone();
        if let Some(shown) = &self.shown {
            merged.copy_changes(shown, now);
        }
        merged
    }
}

/// Sets properties, and returns the old ones in the order that restores them.
fn exchange(scene: &mut Scene, properties: Vec<(Entity, Property)>) -> Vec<(Entity, Property)> {
    let set = |(entity, property)| Some((entity, scene.set_property(entity, property).ok()?));
    let mut earlier: Vec<_> = properties.into_iter().filter_map(set).collect();
    earlier.reverse();
    // A player that has changed poses its model again.
    scene.update(0.0);
    earlier
}
