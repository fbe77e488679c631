//! An instance for each primitive of each entity that has a mesh.

use std::collections::BTreeMap;

use bytemuck::Zeroable;
use glam::{Affine3A, Mat4};
use pyrolith_assets::{Bounds, Mesh};
use pyrolith_gpu::{BufferAddress, Device, Result};
use pyrolith_scene::{Entity, MorphWeights, Scene, Skin};

use super::poses::Posed;
use super::table::Table;
use super::{Geometries, Materials, geometry};
use crate::deform::Deformations;
use crate::shaders::{Instance, Motion, NONE};

const VACANT: Instance = Instance {
    world_from_local: [[0.0; 4]; 3],
    geometry: NONE,
    material: NONE,
    signed_scale: 0.0,
    motion: NONE,
};

struct Record {
    entity: Entity,
    mesh: Mesh,
    is_posed: bool,
    /// The slots of each primitive's instance and geometry.
    slots: Vec<[u32; 2]>,
}

pub(super) struct Instances {
    pub table: Table<Instance>,
    /// Where the instances that the last change moved were before it.
    pub motions: Table<Motion>,
    /// By the entity's index.
    records: Vec<Option<Record>>,
    /// By the instance's slot.
    posed: BTreeMap<u32, Posed>,
}

impl Instances {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            table: Table::new(device, "instances")?,
            motions: Table::new(device, "motions")?,
            records: Vec::new(),
            posed: BTreeMap::new(),
        })
    }

    pub fn clear(&mut self, geometries: &mut Geometries, materials: &mut Materials) {
        for record in std::mem::take(&mut self.records).into_iter().flatten() {
            self.remove(record, geometries, materials);
        }
        self.table.replace_all(Vec::new());
    }

    /// Brings one entity up to date, but for its pose. Returns whether it uses other assets now.
    pub fn update(
        &mut self,
        scene: &Scene,
        entity: Entity,
        geometries: &mut Geometries,
        materials: &mut Materials,
    ) -> bool {
        let (index, mesh) = (entity.index(), scene.get::<Mesh>(entity));
        let is_posed =
            scene.get::<Skin>(entity).is_some() || scene.get::<MorphWeights>(entity).is_some();
        self.records.resize_with(self.records.len().max(index + 1), || None);
        let outdated = self.records[index].take_if(|record| match record.entity == entity {
            true => mesh.as_deref() != Some(&record.mesh) || is_posed != record.is_posed,
            // The index has passed from one entity to another.
            false => !scene.contains(record.entity),
        });
        let mut assets_changed = outdated.is_some();
        if let Some(record) = outdated {
            self.remove(record, geometries, materials);
        }
        let (Some(mesh), Some(world)) = (mesh, scene.world_transform(entity)) else {
            return assets_changed;
        };
        let record = self.records[index].take().unwrap_or_else(|| {
            assets_changed = true;
            let slots = mesh.primitives().iter().map(|primitive| {
                let geometry = geometries.acquire(&primitive.geometry);
                let material = materials.acquire(&primitive.material);
                let slot = self.table.insert(Instance { material, ..VACANT });
                if is_posed {
                    self.posed.insert(slot, Posed::new(entity, geometry, geometries));
                }
                [slot, geometry]
            });
            Record { entity, mesh: mesh.clone(), is_posed, slots: slots.collect() }
        });
        if !is_posed {
            for &[slot, geometry] in &record.slots {
                self.place(slot, scene.is_visible(entity).then_some(geometry), &world, None);
            }
        }
        self.records[index] = Some(record);
        assets_changed
    }

    /// Any change may have moved a joint, so this looks at every posed instance.
    pub fn update_poses(
        &mut self,
        device: &Device,
        scene: &Scene,
        geometries: &mut Geometries,
        deformations: &mut Deformations,
    ) -> Result<()> {
        let mut all = std::mem::take(&mut self.posed);
        let outcome = all.iter_mut().try_for_each(|(&slot, posed)| {
            let (world, earlier) = posed.update(device, scene, geometries, deformations)?;
            self.place(slot, scene.is_visible(posed.entity).then_some(posed.own), &world, earlier);
            Ok(())
        });
        self.posed = all;
        outcome
    }

    /// A box around all that is drawn, which need not be tight.
    pub fn bounds(&self, geometries: &Geometries) -> Bounds {
        let boxes = self.table.rows().iter().filter_map(|instance| {
            let own = geometry::bounds(geometries.table.rows().get(instance.geometry as usize)?);
            let [x, y, z] = instance.world_from_local;
            let world = Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose();
            Some(own.transformed(&Affine3A::from_mat4(world)))
        });
        boxes.fold(Bounds::EMPTY, Bounds::union)
    }

    fn place(
        &mut self,
        slot: u32,
        geometry: Option<u32>,
        world: &Affine3A,
        earlier_vertices: Option<BufferAddress>,
    ) {
        let before = self.table.rows()[slot as usize];
        let mut row = Instance {
            world_from_local: rows(world),
            geometry: geometry.unwrap_or(NONE),
            signed_scale: signed_scale(world),
            ..before
        };
        let moved = row.world_from_local != before.world_from_local || earlier_vertices.is_some();
        if moved && before.geometry != NONE {
            row.motion = self.motions.insert(Motion {
                world_from_local: before.world_from_local,
                vertices: earlier_vertices.unwrap_or_default(),
                instance: slot,
                padding: 0,
            });
        }
        if row != before {
            self.table.set(slot, row);
        }
    }

    fn remove(&mut self, record: Record, geometries: &mut Geometries, materials: &mut Materials) {
        for [slot, geometry] in record.slots {
            if let Some(posed) = self.posed.remove(&slot) {
                geometries.table.remove(posed.own, Zeroable::zeroed());
            }
            geometries.release(geometry);
            materials.release(self.table.rows()[slot as usize].material);
            self.table.remove(slot, VACANT);
        }
    }
}

pub(super) fn rows(transform: &Affine3A) -> [[f32; 4]; 3] {
    let [x, y, z, _] = Mat4::from(*transform).transpose().to_cols_array_2d();
    [x, y, z]
}

/// Gershgorin's bound on the largest singular value. Unlike the longest axis, it holds under the
/// shear that nested scales produce, and it is exact without it.
fn signed_scale(world: &Affine3A) -> f32 {
    let gram = (world.matrix3.transpose() * world.matrix3).abs();
    let scale = (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt();
    let mirrors = (world.matrix3 / scale).determinant() < 0.0;
    if mirrors { -scale } else { scale }
}
