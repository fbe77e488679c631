//! Tables beside the instances that only ground truth needs.

use bytemuck::Zeroable;
use glam::Quat;
use pyrolith_gpu::{Buffer, Result};
use pyrolith_scene::{Billboard, Label, Scene, Snapshot};

use super::Mirror;
use super::instances::rows;
use crate::deform::Deformations;
use crate::shaders::Motion;

/// Where each instance is in another pose of the scene.
pub(crate) struct Elsewhere {
    pub rows: Vec<Motion>,
    /// They make the vertices that the rows refer to, in these buffers.
    pub deformations: Deformations,
    pub buffers: Vec<Buffer>,
}

impl Mirror {
    pub fn has_billboards(&self) -> bool {
        !self.instances.billboards.is_empty()
    }

    /// The id and the class of each instance.
    pub fn label_rows(&self, labels: &[Label]) -> Vec<[u32; 2]> {
        let mut rows = vec![[0; 2]; self.instances.table.rows().len()];
        for label in labels {
            rows[self.instances.slots_of(label.entity)].fill([label.id, label.class]);
        }
        rows
    }

    /// What `snapshot` lacks stays where it is. Billboards face a camera that is turned by `rotation`.
    pub fn elsewhere(
        &self,
        scene: &Scene,
        labels: &[Label],
        snapshot: Option<&Snapshot>,
        rotation: Quat,
    ) -> Result<Elsewhere> {
        let mut found = Elsewhere {
            rows: vec![Motion::zeroed(); self.instances.table.rows().len()],
            deformations: Deformations::default(),
            buffers: Vec::new(),
        };
        for &Label { entity, .. } in labels {
            let later = snapshot.and_then(|snapshot| snapshot.entity_pose(entity).cloned());
            let stance = later.or_else(|| scene.entity_pose(entity)).unwrap_or_default();
            for slot in self.instances.slots_of(entity) {
                let (mut world, row) = (stance.world, &mut found.rows[slot]);
                if let Some(posed) = self.instances.posed.get(&(slot as u32))
                    && let Some((anchor, buffer)) = posed.stand_aside(
                        &self.device,
                        stance.clone(),
                        &self.geometries,
                        &mut found.deformations,
                    )?
                {
                    (world, row.vertices) = (anchor, buffer.address());
                    found.buffers.push(buffer);
                }
                let billboard = scene.cloned::<Billboard>(entity);
                row.world_from_local =
                    rows(&billboard.map_or(world, |own| own.facing(&world, rotation.normalize())));
            }
        }
        Ok(found)
    }
}
