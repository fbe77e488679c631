//! Morphs and skins the instances whose pose changed, each into a geometry of its own.

use pyrolith_graph::{Dispatch, Graph};

use crate::shaders::{Deform, Joint, MAX_WORKGROUPS, Morph, Pose};
use crate::world::SceneBindings;

/// The poses that are still to be applied.
#[derive(Default)]
pub(crate) struct Deformations {
    poses: Vec<Pose>,
    joints: Vec<Joint>,
    morphs: Vec<Morph>,
    group_count: u32,
}

impl Deformations {
    /// Fills in the places and counts of `pose`.
    pub fn push(&mut self, pose: Pose, joints: &[Joint], morphs: &[Morph]) {
        self.poses.push(Pose {
            first_joint: self.joints.len() as u32,
            joint_count: joints.len() as u32,
            first_morph: self.morphs.len() as u32,
            morph_count: morphs.len() as u32,
            first_group: self.group_count,
            ..pose
        });
        self.joints.extend(joints);
        self.morphs.extend(morphs);
        self.group_count += pose.rest.cluster_count;
    }

    pub fn is_empty(&self) -> bool {
        self.group_count == 0
    }

    pub fn add_to(self, graph: &mut Graph, scene: SceneBindings) {
        if self.is_empty() {
            return;
        }
        let (pose_count, group_count) = (self.poses.len() as u32, self.group_count);
        let poses = graph.upload("poses", &self.poses);
        let joints = graph.upload("joints", &self.joints);
        let morphs = graph.upload("morphs", &self.morphs);
        let each_cluster = Dispatch::groups([group_count.min(MAX_WORKGROUPS), 1, 1]);
        graph.compute_shader("deform", each_cluster, move |pass| {
            scene.write_geometries(pass);
            Deform {
                poses: pass.read(poses),
                joints: pass.read(joints),
                morphs: pass.read(morphs),
                pose_count,
                group_count,
            }
        });
    }
}
