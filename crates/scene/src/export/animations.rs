//! Joins the clips of all copies of models, since a glTF file plays one animation at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyrolith_assets::internal::{ExportClip, ExportCopy};

use super::entities::Exporter;
use crate::AnimationPlayer;
use crate::model_instance::ModelBinding;
use crate::normalize::UnitScale;
use crate::player::AppliedPose;

impl Exporter<'_> {
    pub fn add_animations(&mut self) {
        let animated = self.copies.iter().filter(|copy| !copy.model.animations().is_empty());
        let animated: Vec<_> = animated.collect();
        let mut clips = clips_by_name(&animated);
        // A viewer plays the first animation, so that one has what each copy plays.
        let leading = animated.iter().map(|copy| self.leading_clip(copy));
        let parts: Vec<_> = leading.enumerate().collect();
        match clips.iter().position(|clip| clip.parts == parts) {
            Some(index) => clips[..=index].rotate_right(1),
            None if parts.is_empty() => {}
            None => clips.insert(0, ExportClip { name: Some("Scene".into()), parts }),
        }
        self.export.copies = animated.iter().map(|copy| self.describe(copy)).collect();
        self.export.clips = clips;
    }

    /// The clip that a copy is playing, or else its first. A paused player only holds a pose.
    fn leading_clip(&self, copy: &ModelBinding) -> usize {
        match self.scene.get::<AnimationPlayer>(copy.instance.root) {
            Some(player) if !player.is_paused && player.clip < copy.model.animations().len() => {
                player.clip
            }
            _ => 0,
        }
    }

    fn describe(&self, copy: &ModelBinding) -> ExportCopy {
        let (scene, root, clips) = (self.scene, copy.instance.root, copy.model.animations());
        let entities = copy.instance.nodes();
        let instance = scene.instance_materials(root);
        let own_materials = clips
            .iter()
            .flat_map(|clip| clip.materials())
            .filter_map(|shared| Some((shared.id(), instance.as_ref()?.get(shared)?.id())));
        let posed_by = scene.get::<AppliedPose>(root).and_then(|applied| {
            let (shown, _) = applied.dominant_clip(clips)?;
            clips.iter().position(|clip| std::ptr::eq(clip, shown))
        });
        let any_node = entities.iter().find(|&&entity| scene.contains(entity));
        ExportCopy {
            model: Arc::clone(&copy.model),
            nodes: entities.iter().map(|entity| self.nodes.get(entity).copied()).collect(),
            materials: own_materials.collect(),
            posed_by,
            // The first node of a model is one of its roots.
            shift: if entities.is_empty() { glam::Vec3::ZERO } else { copy.shift(scene, 0) },
            unit: scene.cloned::<UnitScale>(root).map_or(1.0, |unit| unit.0),
            lens_scale: any_node.map_or(1.0, |&entity| scene.lens_scale(entity)),
        }
    }
}

/// An animation for each name. Clips that one model calls alike, or does not name, stay apart.
fn clips_by_name(copies: &[&ModelBinding]) -> Vec<ExportClip> {
    let mut clips = Vec::new();
    let mut indices = BTreeMap::new();
    for (copy, binding) in copies.iter().enumerate() {
        let mut counts = BTreeMap::<_, usize>::new();
        for (clip, animation) in binding.model.animations().iter().enumerate() {
            let name = animation.name();
            let count = counts.entry(name).or_default();
            *count += 1;
            let index = *indices.entry((name, *count)).or_insert_with(|| {
                clips.push(ExportClip { name: name.map(String::from), parts: Vec::new() });
                clips.len() - 1
            });
            clips[index].parts.push((copy, clip));
        }
    }
    clips
}
