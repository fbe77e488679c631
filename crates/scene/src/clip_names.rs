//! Keeps a player on its clips when their model is exported in another order.

use std::collections::BTreeMap;

use crate::model_instance::ModelBinding;
use crate::{AnimationPlayer, Entity, Scene};

/// The names of clips, by the indices that a player holds.
pub(crate) type ClipNames = BTreeMap<usize, String>;

impl ModelBinding {
    /// The names of the clips that the copy's player uses. A clip with no unique name is left out.
    pub fn clip_names(&self, scene: &Scene) -> ClipNames {
        let Some(mut player) = scene.cloned::<AnimationPlayer>(self.instance.root) else {
            return ClipNames::new();
        };
        player.clips_mut().filter_map(|index| Some((*index, self.clip_name(*index)?))).collect()
    }

    fn clip_name(&self, index: usize) -> Option<String> {
        let clips = self.model.animations();
        let Some(clip) = clips.get(index) else { return self.missing_clips.get(&index).cloned() };
        let namesakes = clips.iter().filter(|other| other.name() == clip.name()).count();
        if namesakes == 1 { clip.name().map(String::from) } else { None }
    }

    /// The new index of the clip that was called `name` at the index `earlier`. A clip that the
    /// model lacks gets an index past the end, and its name is kept.
    fn place_clip(&mut self, earlier: usize, name: String) -> usize {
        let clips = self.model.animations();
        if let Some(index) = clips.iter().position(|clip| clip.name() == Some(&name)) {
            return index;
        }
        let mut past_the_end = earlier.max(clips.len())..=usize::MAX;
        let index =
            past_the_end.find(|index| !self.missing_clips.contains_key(index)).unwrap_or(earlier);
        self.missing_clips.insert(index, name);
        index
    }
}

impl Scene {
    /// Moves the indices of a copy's player from the model of `old` to that of `new`.
    pub(crate) fn remap_clips(&mut self, old: &ModelBinding, new: &mut ModelBinding) {
        new.missing_clips.clear();
        let names = old.clip_names(self).into_iter();
        let moved: BTreeMap<_, _> =
            names.map(|(earlier, name)| (earlier, new.place_clip(earlier, name))).collect();
        if let Some(mut player) = self.get_mut::<AnimationPlayer>(new.instance.root) {
            for index in player.clips_mut() {
                *index = *moved.get(index).unwrap_or(index);
            }
        }
    }

    /// A warning for each clip that the player at `root` uses and its loaded model lacks.
    pub(crate) fn missing_clip_warnings(&self, root: Entity) -> Vec<String> {
        let Some(binding) = self.get::<ModelBinding>(root) else { return Vec::new() };
        let Some(path) = binding.loaded_path() else { return Vec::new() };
        let warning = |name| {
            format!(
                "{path:?} has no clip {name:?}, so that is not played. Give the clip its name again"
            )
        };
        binding.missing_clips.values().map(warning).collect()
    }
}
