//! Applies a model's animations to its entities.

use pyrolith_assets::{Animation, Lens, Light, NodePose};

use crate::hierarchy::Placement;
use crate::{Component, Entity, ModelInstance, MorphWeights, Scene};

impl Scene {
    /// Poses a copy of a model as one of that model's animations has it at a time.
    ///
    /// What the animation does not drive stays as it is, and only what changes is logged. All
    /// copies of a model share its materials, so they all show an animated one alike.
    pub fn pose(&mut self, instance: &ModelInstance, animation: &Animation, seconds: f32) {
        let mut places = Vec::new();
        for track in animation.node_tracks() {
            let Some(&entity) = instance.nodes().get(track.node()) else { continue };
            let Some(before) = self.node_pose(entity) else { continue };
            let mut after = before.clone();
            track.apply(seconds, &mut after);
            if (after.transform, after.visible) != (before.transform, before.visible) {
                places.push((entity, after.transform, after.visible));
            }
            self.update(entity, before.light, after.light);
            self.update(entity, before.lens, after.lens);
            let [before, after] =
                [before, after].map(|pose| Some(MorphWeights(pose.morph_weights)));
            self.update(entity, before, after);
        }
        self.place_all(&places).expect("each entity was just read");
        animation.pose_materials(seconds);
    }

    fn node_pose(&self, entity: Entity) -> Option<NodePose> {
        let mut pose = NodePose::new(self.transform(entity)?);
        pose.visible = self.get::<Placement>(entity)?.shown;
        pose.light = self.get::<Light>(entity).map(|light| *light);
        pose.lens = self.get::<Lens>(entity).map(|lens| *lens);
        pose.morph_weights =
            self.get::<MorphWeights>(entity).map(|weights| weights.0.clone()).unwrap_or_default();
        Some(pose)
    }

    fn update<T: Component + PartialEq>(
        &mut self,
        entity: Entity,
        before: Option<T>,
        after: Option<T>,
    ) {
        if let Some(component) = after.filter(|after| Some(after) != before.as_ref()) {
            self.insert(entity, component).expect("the entity was just read");
        }
    }
}
