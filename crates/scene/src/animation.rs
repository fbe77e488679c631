//! Applies the poses of a model's animations to its entities.

use pyrolith_assets::NodePose;

use crate::properties::State;
use crate::{Entity, MorphWeights, Property, Scene};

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
    /// Sets only the properties that differ between each entity's old and new pose, so overrides of
    /// the others stay.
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
