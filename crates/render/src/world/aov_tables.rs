//! The tables, with a row for each instance, that only ground truth needs.

use bytemuck::Zeroable;
use glam::Quat;
use pyrolith_gpu::{Buffer, Device, Result};
use pyrolith_scene::{Billboard, Label, Scene, Snapshot};

use super::instances::rows;
use super::{Deformations, RenderWorld};
use crate::resident::ResidentAssets;
use crate::shaders::Motion;

/// Where each instance is in the scene's next pose.
pub(crate) struct NextPose {
    pub motions: Vec<Motion>,
    /// The skinning that makes the vertices which `motions` refer to.
    pub deformations: Deformations,
    /// The buffers of those vertices.
    buffers: Vec<Buffer>,
}

impl RenderWorld {
    /// The id and the class of each instance.
    pub fn label_rows(&self, labels: &[Label]) -> Vec<[u32; 2]> {
        let mut rows = vec![[0; 2]; self.instances.table.rows().len()];
        for label in labels {
            rows[self.instances.slots_of(label.entity)].fill([label.id, label.class]);
        }
        rows
    }

    /// Poses the labelled entities as `snapshot` has them. One that it lacks stays where it is.
    /// Billboards face a camera with this `rotation`.
    pub fn next_pose(
        &self,
        scene: &Scene,
        labels: &[Label],
        snapshot: Option<&Snapshot>,
        rotation: Quat,
        assets: &ResidentAssets,
        device: &Device,
    ) -> Result<NextPose> {
        let mut next = NextPose {
            motions: vec![Motion::zeroed(); self.instances.table.rows().len()],
            deformations: Deformations::default(),
            buffers: Vec::new(),
        };
        for &Label { entity, .. } in labels {
            let later = snapshot.and_then(|snapshot| snapshot.entity_pose(entity).cloned());
            let pose = later.or_else(|| scene.entity_pose(entity)).unwrap_or_default();
            for slot in self.instances.slots_of(entity) {
                let motion = &mut next.motions[slot];
                let mut world = pose.world;
                if let Some(posed) = self.instances.posed.get(&(slot as u32))
                    && let Some((anchor, buffer)) = posed.queue_other_pose(
                        device,
                        pose.clone(),
                        &assets.geometries,
                        &mut next.deformations,
                    )?
                {
                    world = anchor;
                    motion.vertices = buffer.address();
                    next.buffers.push(buffer);
                }
                if let Some(billboard) = scene.cloned::<Billboard>(entity) {
                    world = billboard.facing(&world, rotation.normalize());
                }
                motion.world_from_local = rows(&world);
            }
        }
        Ok(next)
    }
}
