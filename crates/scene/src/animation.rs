//! Gives a model's entities the poses of its animations.

use pyrolith_assets::{Animation, NodePose};

use crate::properties::State;
use crate::{Entity, ModelInstance, MorphWeights, Property, Scene};

impl State {
    pub(crate) fn into_pose(self) -> NodePose {
        let mut pose = NodePose::new(self.transform);
        (pose.visible, pose.light, pose.lens) = (!self.is_hidden, self.light, self.lens);
        pose.morph_weights = self.morph_weights.unwrap_or_default().0;
        pose
    }

    pub(crate) fn take_pose(&mut self, pose: NodePose) {
        (self.transform, self.is_hidden) = (pose.transform, !pose.visible);
        (self.light, self.lens) = (pose.light, pose.lens);
        self.morph_weights = Some(MorphWeights(pose.morph_weights)).filter(|w| !w.0.is_empty());
    }
}

impl Scene {
    /// Poses a copy of a model as one of that model's animations has it at a time. To play one, use
    /// an [`AnimationPlayer`](crate::AnimationPlayer).
    ///
    /// What the animation does not drive stays as it is, and only what changes is logged. All
    /// copies of a model share its materials, so they all show an animated one alike.
    pub fn pose(&mut self, instance: &ModelInstance, animation: &Animation, seconds: f32) {
        let changes = animation.node_tracks().iter().filter_map(|track| {
            let entity = *instance.nodes().get(track.node())?;
            let before = State::of(self, entity).into_pose();
            let mut after = before.clone();
            track.apply(seconds, &mut after);
            Some((entity, before, after))
        });
        self.change_poses(changes.collect());
        animation.pose_materials(seconds);
    }

    /// Sets those properties of each entity that differ between a pose before and one after.
    pub(crate) fn change_poses(&mut self, changes: Vec<(Entity, NodePose, NodePose)>) {
        let mut places = Vec::new();
        for (entity, before, after) in changes {
            let Some(transform) = self.transform(entity) else { continue };
            let (moves, blinks) =
                (after.transform != before.transform, after.visible != before.visible);
            if moves || blinks {
                let is_shown = if blinks { after.visible } else { self.is_visible(entity) };
                places.push((entity, if moves { after.transform } else { transform }, is_shown));
            }
            let morphs = after.morph_weights != before.morph_weights;
            let others = [
                (after.light != before.light).then_some(Property::Light(after.light)),
                (after.lens != before.lens).then_some(Property::Lens(after.lens)),
                morphs.then_some(Property::MorphWeights(
                    Some(MorphWeights(after.morph_weights)).filter(|weights| !weights.0.is_empty()),
                )),
            ];
            for property in others.into_iter().flatten() {
                self.set_property(entity, property).expect("the entity was just read");
            }
        }
        self.place_all(&places).expect("each entity was just read");
    }
}
