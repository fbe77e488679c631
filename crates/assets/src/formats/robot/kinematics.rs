//! Assembles a model whose nodes are moved by joints.

use glam::{DAffine3, DVec3};

use crate::formats::{ModelBuilder, UpAxis};
use crate::internal::ModelExt;
use crate::joint::Pose;
use crate::loading::{LoadContext, Result, broken};
use crate::{Joint, JointKind, Model, Node};

pub(super) fn new_builder<'a>(loading: &'a LoadContext<'a>) -> ModelBuilder<'a> {
    ModelBuilder::new(loading, UpAxis::Z.rotation(), 1.0)
}

impl Pose {
    pub(super) fn matrix(self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.position)
    }
}

impl Joint {
    /// A joint through the origin of a node that lies at `pose` before it has moved.
    pub(super) fn new(name: String, kind: JointKind, pose: Pose, axis: DVec3) -> Self {
        let [x, y, z, w] = pose.rotation.to_array();
        let (frame, rest) = match kind {
            JointKind::Free => {
                (Pose::default(), [&pose.position.to_array()[..], &[w, x, y, z]].concat())
            }
            JointKind::Ball => (pose, vec![1.0, 0.0, 0.0, 0.0]),
            _ => (pose, vec![0.0; kind.value_count()]),
        };
        let (range, mimic, anchor) = (None, None, DVec3::ZERO);
        Self { name, node: 0, kind, range, rest, mimic, frame, axis, anchor, reference: 0.0 }
    }
}

impl ModelBuilder<'_> {
    /// Adds a node at a pose. Its quaternion keeps its sign, by which a joint counts turns.
    pub(super) fn add_posed(&mut self, node: Node, pose: Pose) -> Result<usize> {
        let index = self.add_node_at(node, pose.matrix())?;
        if pose.matrix().as_affine3a().is_finite() {
            self.model.nodes[index].transform = pose.transform();
        }
        Ok(index)
    }

    /// Adds a joint, and the node that it moves.
    pub(super) fn add_jointed(&mut self, node: Node, joint: Joint) -> Result<usize> {
        let pose = joint.pose(&joint.rest).filter(|_| joint.accepts(&joint.rest));
        let pose = pose.ok_or_else(|| broken!("the joint {:?} lies too far out", joint.name))?;
        let node = self.add_posed(node, pose)?;
        self.model.joints.push(Joint { node, ..joint });
        Ok(node)
    }

    /// As [`finish`](Self::finish). If that moves the nodes' pivots, the joints follow.
    pub(super) fn finish_robot(self) -> Model {
        let mut model = self.finish();
        let mut joints = std::mem::take(&mut model.joints);
        for joint in &mut joints {
            let parent = model.nodes[joint.node].parent.unwrap_or(Self::ROOT);
            joint.frame.position -= model.node_pivot(parent);
            joint.anchor -= model.node_pivot(joint.node);
        }
        Model { joints, ..model }
    }
}
