//! The instances that are drawn, each with its geometry and material.

use pyrolith_assets::Geometry;
use pyrolith_gpu::Buffer;

use super::RenderWorld;
use crate::resident::ResidentAssets;
use crate::shaders::{Instance, Material, NONE};

pub(super) struct DrawnInstance<'a> {
    pub slot: u32,
    pub instance: &'a Instance,
    pub material: &'a Material,
    pub source: &'a Geometry,
    /// The buffer of the geometry at rest.
    pub buffer: &'a Buffer,
    pub vertices_offset: u64,
    /// A buffer that starts with its posed vertices, and how many poses that has held.
    pub pose: Option<(&'a Buffer, u64)>,
}

impl RenderWorld {
    /// The visible instances whose assets are ready, in the order of their slots.
    pub(super) fn drawn_instances<'a>(
        &'a self,
        assets: &'a ResidentAssets,
    ) -> impl Iterator<Item = DrawnInstance<'a>> {
        let shown = (0..).zip(self.instances.table.rows()).filter(|(_, row)| row.geometry != NONE);
        shown.filter_map(|(slot, instance)| {
            let (rest_slot, pose) = match self.instances.posed.get(&slot) {
                Some(posed) => (posed.rest_slot, Some(posed.applied()?)),
                None => (instance.geometry, None),
            };
            let geometry = &assets.geometries.get(rest_slot)?.resources;
            assets.materials.get(instance.material)?;
            let material = assets.materials.row(instance.material);
            let is_drawn =
                self.needs.covers(material) && assets.geometries.row(rest_slot).cluster_count > 0;
            is_drawn.then_some(DrawnInstance {
                slot,
                instance,
                material,
                source: &geometry.source,
                buffer: &geometry.buffer,
                vertices_offset: geometry.vertices_offset,
                pose,
            })
        })
    }
}
