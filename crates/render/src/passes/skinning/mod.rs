//! Morphs and skins the instances whose pose changed, each into a geometry of its own.

use pyrolith_graph::Dispatch;

use crate::frame::FrameContext;
use crate::shaders::{Deform, MAX_WORKGROUPS};
use crate::world::Deformations;

pub(crate) fn deform(frame: &mut FrameContext, deformations: &Deformations) {
    if deformations.is_empty() {
        return;
    }
    let pose_count = deformations.poses.len() as u32;
    let group_count = deformations.cluster_count;
    let poses = frame.graph.upload("poses", &deformations.poses);
    let joints = frame.graph.upload("joints", &deformations.joints);
    let morphs = frame.graph.upload("morphs", &deformations.morphs);
    let geometries = frame.scene.geometries;
    let each_cluster = Dispatch::groups([group_count.min(MAX_WORKGROUPS), 1, 1]);
    frame.graph.compute_shader("deform", each_cluster, move |pass| {
        // The table stands for the posed vertices and clusters that its rows refer to.
        pass.write(geometries);
        Deform {
            poses: pass.read(poses),
            joints: pass.read(joints),
            morphs: pass.read(morphs),
            pose_count,
            group_count,
        }
    });
}
