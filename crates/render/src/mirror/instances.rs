//! An instance for each primitive of each entity that has a mesh.

use glam::{Affine3A, Mat4};
use pyrolith_assets::Mesh;
use pyrolith_gpu::{Device, Result};
use pyrolith_scene::{Entity, Scene};

use super::table::Table;
use super::{Geometries, Materials};
use crate::shaders::{Instance, NONE};

const VACANT: Instance = Instance {
    world_from_local: [[0.0; 4]; 3],
    geometry: NONE,
    material: NONE,
    signed_scale: 0.0,
    padding: 0,
};

struct Record {
    entity: Entity,
    mesh: Mesh,
    slots: Vec<u32>,
}

pub(super) struct Instances {
    pub table: Table<Instance>,
    /// By the entity's index.
    records: Vec<Option<Record>>,
}

impl Instances {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { table: Table::new(device, "instances")?, records: Vec::new() })
    }

    pub fn clear(&mut self, geometries: &mut Geometries, materials: &mut Materials) {
        for record in std::mem::take(&mut self.records).into_iter().flatten() {
            self.remove(record, geometries, materials);
        }
        self.table.replace_all(Vec::new());
    }

    /// Brings one entity up to date. Returns whether it uses other assets than before.
    pub fn update(
        &mut self,
        scene: &Scene,
        entity: Entity,
        geometries: &mut Geometries,
        materials: &mut Materials,
    ) -> bool {
        let (index, mesh) = (entity.index(), scene.get::<Mesh>(entity));
        self.records.resize_with(self.records.len().max(index + 1), || None);
        let outdated = self.records[index].take_if(|record| match record.entity == entity {
            true => mesh.as_deref() != Some(&record.mesh),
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

        let record = self.records[index].get_or_insert_with(|| {
            assets_changed = true;
            let slots = mesh.primitives().iter().map(|primitive| {
                let geometry = geometries.acquire(&primitive.geometry);
                let material = materials.acquire(&primitive.material);
                self.table.insert(Instance { geometry, material, ..VACANT })
            });
            Record { entity, mesh: mesh.clone(), slots: slots.collect() }
        });
        let [x, y, z, _] = Mat4::from(world).transpose().to_cols_array_2d();
        let signed_scale = signed_scale(&world);
        for &slot in &record.slots {
            let row = self.table.rows()[slot as usize];
            self.table.set(slot, Instance { world_from_local: [x, y, z], signed_scale, ..row });
        }
        assets_changed
    }

    fn remove(&mut self, record: Record, geometries: &mut Geometries, materials: &mut Materials) {
        for slot in record.slots {
            let row = self.table.rows()[slot as usize];
            geometries.release(row.geometry);
            materials.release(row.material);
            self.table.remove(slot, VACANT);
        }
    }
}

/// Gershgorin's bound on the largest singular value. Unlike the longest axis, it holds under the
/// shear that nested scales produce, and it is exact without it.
fn signed_scale(world: &Affine3A) -> f32 {
    let gram = (world.matrix3.transpose() * world.matrix3).abs();
    let scale = (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt();
    let mirrors = (world.matrix3 / scale).determinant() < 0.0;
    if mirrors { -scale } else { scale }
}
