//! The instances that are drawn, each with all that it is made of.

use pyrolith_assets::Geometry;
use pyrolith_gpu::Buffer;

use super::RenderWorld;
use crate::shaders::{Instance, MATERIAL_IS_READY, Material, NONE};

pub(crate) struct DrawnInstance<'a> {
    pub slot: u32,
    pub instance: &'a Instance,
    pub material: &'a Material,
    pub source: &'a Geometry,
    /// That of the geometry at rest, and where its vertices start.
    pub buffer: &'a Buffer,
    pub vertices_at: u64,
    /// A buffer that starts with its posed vertices, and how many poses that has held.
    pub pose: Option<(&'a Buffer, u64)>,
}

impl RenderWorld {
    /// In the order of their slots.
    pub fn parts(&self) -> impl Iterator<Item = DrawnInstance<'_>> {
        let shown = (0..).zip(self.instances.table.rows()).filter(|(_, row)| row.geometry != NONE);
        shown.filter_map(|(slot, instance)| {
            let posed = self.instances.posed.get(&slot);
            let (row, _, mirrored) =
                self.geometries.uploaded(posed.map_or(instance.geometry, |own| own.rest))?;
            let (material, ..) = self.materials.uploaded(instance.material)?;
            let pose = match posed {
                Some(posed) => Some(posed.applied()?),
                None => None,
            };
            let (source, buffer, vertices_at) =
                (&*mirrored.source, &mirrored.buffer, mirrored.vertices_at);
            let is_drawn = material.flags & MATERIAL_IS_READY != 0 && row.cluster_count > 0;
            is_drawn.then_some(DrawnInstance {
                slot,
                instance,
                material,
                source,
                buffer,
                vertices_at,
                pose,
            })
        })
    }
}
