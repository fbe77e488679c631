//! Applies the poses of a model's animations to its entities.

use pyrolith_assets::NodePose;

use crate::properties::PropertySet;
use crate::{Entity, MorphWeights, Property, Scene};

impl PropertySet {
    pub(crate) fn into_pose(self) -> NodePose {
        let mut pose = NodePose::new(self.transform);
        pose.visible = !self.is_hidden;
        pose.light = self.light;
        pose.lens = self.lens;
        pose.morph_weights = self.morph_weights.unwrap_or_default().0;
        pose
    }

    pub(crate) fn take_pose(&mut self, pose: NodePose) {
        self.transform = pose.transform;
        self.is_hidden = !pose.visible;
        self.light = pose.light;
        self.lens = pose.lens;
        self.morph_weights = MorphWeights::non_empty(pose.morph_weights);
    }
}

impl Scene {
    /// Sets only the properties that differ between each entity's old and new pose, so overrides of
    /// the others stay.
    pub(crate) fn change_poses(&mut self, changes: Vec<(Entity, NodePose, NodePose)>) {
        let mut places = Vec::new();
        for (entity, before, after) in changes {
            let Some(transform) = self.transform(entity) else { continue };
            let moves = after.transform != before.transform;
            let toggles = after.visible != before.visible;
            if moves || toggles {
                let is_shown = if toggles { after.visible } else { self.is_visible(entity) };
                places.push((entity, if moves { after.transform } else { transform }, is_shown));
            }
            let mut set = |property| {
                self.set_property(entity, property).expect("the entity was just read");
            };
            if after.light != before.light {
                set(Property::Light(after.light));
            }
            if after.lens != before.lens {
                set(Property::Lens(after.lens));
            }
            if after.morph_weights != before.morph_weights {
                set(Property::MorphWeights(MorphWeights::non_empty(after.morph_weights)));
            }
        }
        self.place_all(&places).expect("each entity was just read");
    }
}
