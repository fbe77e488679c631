//! An instance for each primitive of each entity that has a mesh.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytemuck::Zeroable;
use glam::{Affine3A, Mat4, Quat};
use pyrolith_assets::Mesh;
use pyrolith_gpu::{BufferAddress, Device, Result};
use pyrolith_scene::{Billboard, ChangeCursor, Entity, EntityId, MorphWeights, Scene, Skin};

use super::bounds::BoundsCache;
use super::moves::Moves;
use super::poses::PosedInstance;
use super::{Geometries, Materials, moves};
use crate::passes::skinning::Deformations;
use crate::resident::table::Table;
use crate::shaders::{INSTANCE_IS_OUTLINED, Instance, InstanceShading, Motion, NONE, bits};

const VACANT: Instance = Instance {
    world_from_local: [[0.0; 4]; 3],
    geometry: NONE,
    material: NONE,
    signed_scale: 0.0,
    motion: NONE,
};

struct Record {
    entity: Entity,
    id: EntityId,
    mesh: Mesh,
    is_posed: bool,
    /// The slot of the first primitive's instance. The others follow it.
    first: u32,
    /// The slot of each primitive's geometry.
    geometries: Vec<u32>,
}

impl Record {
    fn slots(&self) -> impl Iterator<Item = (u32, u32)> {
        (self.first..).zip(self.geometries.iter().copied())
    }
}

/// They stand in the order of their entities' ids. That decides between coplanar surfaces, which
/// must not depend on how the scene came to be.
pub(crate) struct Instances {
    pub table: Table<Instance>,
    /// Beside `table`.
    pub instance_shading: Table<InstanceShading>,
    /// Where the instances that the last change moved were before it.
    pub motions: Table<Motion>,
    /// The motions that are moves, and that the GPU has yet to apply.
    pub queued_moves: Range<u32>,
    pub extent: BoundsCache,
    moves: Moves,
    /// By the entity's index.
    records: Vec<Option<Record>>,
    /// By the instance's slot.
    pub posed: BTreeMap<u32, PosedInstance>,
    pub billboards: BTreeSet<Entity>,
    facing: Quat,
    last_id: Option<EntityId>,
    is_in_order: bool,
    vacant_count: usize,
    outlined_count: usize,
}

impl Instances {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            table: Table::new(device, "instances")?,
            instance_shading: Table::new(device, "looks")?,
            motions: Table::new(device, "motions")?,
            queued_moves: 0..0,
            extent: BoundsCache::default(),
            moves: Moves::default(),
            records: Vec::new(),
            posed: BTreeMap::new(),
            billboards: BTreeSet::new(),
            facing: Quat::IDENTITY,
            last_id: None,
            is_in_order: true,
            vacant_count: 0,
            outlined_count: 0,
        })
    }

    pub fn clear(&mut self, geometries: &mut Geometries, materials: &mut Materials) {
        for record in std::mem::take(&mut self.records).into_iter().flatten() {
            self.remove(&record, geometries, materials);
        }
        self.compact();
    }

    /// The slots of an entity's instances.
    pub fn slots_of(&self, entity: Entity) -> Range<usize> {
        let record = self.records.get(entity.index()).and_then(Option::as_ref);
        let own = record.filter(|record| record.entity == entity);
        own.map_or(0..0, |record| {
            record.first as usize..record.first as usize + record.geometries.len()
        })
    }

    pub fn has_outlines(&self) -> bool {
        self.outlined_count > 0
    }

    /// Takes note of how the camera is turned, and returns the billboards that must follow.
    pub fn face(&mut self, rotation: Quat) -> Vec<Entity> {
        let has_turned = std::mem::replace(&mut self.facing, rotation) != rotation;
        self.billboards.iter().copied().take_while(|_| has_turned).collect()
    }

    /// Brings one entity up to date, but for its pose. Returns whether it uses other assets now.
    pub fn update(
        &mut self,
        scene: &Scene,
        entity: Entity,
        geometries: &mut Geometries,
        materials: &mut Materials,
    ) -> bool {
        let (index, mesh) = (entity.index(), scene.shown_mesh(entity));
        let is_posed =
            scene.get::<Skin>(entity).is_some() || scene.get::<MorphWeights>(entity).is_some();
        self.records.resize_with(self.records.len().max(index + 1), || None);
        let outdated = self.records[index].take_if(|record| match record.entity == entity {
            true => mesh.as_ref() != Some(&record.mesh) || is_posed != record.is_posed,
            // The index has passed from one entity to another.
            false => !scene.contains(record.entity),
        });
        if let Some(record) = &outdated {
            self.remove(record, geometries, materials);
        }
        let (Some(mesh), Some(id), Some(world)) =
            (mesh, scene.id(entity), scene.world_transform(entity))
        else {
            return outdated.is_some();
        };
        let known = self.records[index].take();
        let assets_changed = known.is_none();
        let record = known.unwrap_or_else(|| {
            let count = mesh.primitives().len();
            let same_place = outdated.filter(|old| old.id == id && old.geometries.len() == count);
            let first = same_place.map_or_else(|| self.append(id, count), |old| old.first);
            self.add(
                Record { entity, id, mesh, is_posed, first, geometries: Vec::new() },
                geometries,
                materials,
            )
        });

        match scene.get::<Billboard>(entity) {
            Some(_) => self.billboards.insert(entity),
            None => self.billboards.remove(&entity),
        };
        let flags = bits([(INSTANCE_IS_OUTLINED, scene.is_outlined(entity))]);
        let (world, shading) = (
            self.turned(scene, entity, world),
            InstanceShading { tint: scene.world_tint(entity).into(), flags },
        );
        for (slot, geometry) in record.slots() {
            self.set_shading(slot, shading);
            self.moves.owners[slot as usize] =
                (!is_posed && !self.billboards.contains(&entity)).then_some(entity);
            if !is_posed {
                self.place(
                    slot,
                    scene.is_visible_in_world(entity).then_some(geometry),
                    &world,
                    None,
                );
            }
        }
        self.records[index] = Some(record);
        assets_changed
    }

    /// Forgets the last change's motions.
    pub fn begin_change(&mut self) {
        if !std::mem::take(&mut self.queued_moves).is_empty() {
            // The frame that was to apply them failed.
            self.table.resend();
        }
        self.motions.clear();
    }

    /// Follows the entities that have only moved since `cursor`, among this many changes. If they are
    /// many, the GPU is left to put each in its row.
    pub fn follow_moves(&mut self, scene: &Scene, cursor: ChangeCursor, changes: usize) {
        if !moves::are_many(changes, &self.table) {
            return scene.moved_since(cursor).for_each(|entity| self.follow(scene, entity));
        }
        let first = self.motions.rows().len() as u32;
        self.moves.mark(scene.moved_since(cursor), self.records.len());
        self.moves.queue(scene, &mut self.table, &mut self.motions, &mut self.extent);
        self.queued_moves = first..self.motions.rows().len() as u32;
        let billboards: Vec<_> =
            self.billboards.iter().copied().filter(|&own| self.moves.has_moved(own)).collect();
        billboards.into_iter().for_each(|entity| self.follow(scene, entity));
    }

    fn follow(&mut self, scene: &Scene, entity: Entity) {
        let Some(world) = scene.world_transform(entity) else { return };
        let world = self.turned(scene, entity, world);
        for slot in self.slots_of(entity) {
            let geometry =
                Some(self.table.rows()[slot].geometry).filter(|&geometry| geometry != NONE);
            if !self.posed.contains_key(&(slot as u32)) {
                self.place(slot as u32, geometry, &world, None);
            }
        }
    }

    /// Moves rows if one was added out of turn, or most slots are vacant.
    pub fn keep_in_order(&mut self) {
        if !self.is_in_order || self.vacant_count > self.table.rows().len() / 2 {
            self.compact();
        }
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
            if let Some((world, previous)) =
                posed.update(device, scene, geometries, deformations)?
            {
                let world = self.turned(scene, posed.entity, world);
                self.place(
                    slot,
                    scene.is_visible_in_world(posed.entity).then_some(posed.own),
                    &world,
                    previous,
                );
            }
            Ok(())
        });
        self.posed = all;
        outcome
    }

    fn place(
        &mut self,
        slot: u32,
        geometry: Option<u32>,
        world: &Affine3A,
        previous_vertices: Option<BufferAddress>,
    ) {
        self.extent.forget(slot);
        let before = self.table.rows()[slot as usize];
        let mut row = Instance {
            world_from_local: rows(world),
            geometry: geometry.unwrap_or(NONE),
            signed_scale: signed_scale(world),
            ..before
        };
        let moved = row.world_from_local != before.world_from_local || previous_vertices.is_some();
        if moved && before.geometry != NONE {
            row.motion = self.motions.insert(Motion {
                world_from_local: before.world_from_local,
                vertices: previous_vertices.unwrap_or_default(),
                instance: slot,
                signed_scale: 0.0,
            });
        }
        if row != before {
            self.table.set(slot, row);
        }
    }

    fn turned(&self, scene: &Scene, entity: Entity, world: Affine3A) -> Affine3A {
        let billboard =
            self.billboards.get(&entity).and_then(|_| scene.cloned::<Billboard>(entity));
        billboard.map_or(world, |billboard| billboard.facing(&world, self.facing.normalize()))
    }

    fn set_shading(&mut self, slot: u32, shading: InstanceShading) {
        let before = self.instance_shading.rows()[slot as usize];
        if before != shading {
            let [was, is] = [before, shading]
                .map(|shading| usize::from(shading.flags & INSTANCE_IS_OUTLINED != 0));
            self.outlined_count = self.outlined_count + is - was;
            self.instance_shading.set(slot, shading);
        }
    }

    /// Adds vacant slots at the end, and returns the first.
    fn append(&mut self, id: EntityId, count: usize) -> u32 {
        self.is_in_order &= self.last_id.replace(id) < Some(id);
        self.vacant_count += count;
        let first = self.table.rows().len() as u32;
        for _ in 0..count {
            self.table.insert(VACANT);
            self.instance_shading.insert(InstanceShading::zeroed());
        }
        self.extent.resize(self.table.rows().len());
        self.moves.owners.resize(self.table.rows().len(), None);
        first
    }

    fn add(
        &mut self,
        mut record: Record,
        geometries: &mut Geometries,
        materials: &mut Materials,
    ) -> Record {
        for (slot, primitive) in (record.first..).zip(record.mesh.primitives()) {
            let geometry = geometries.acquire(&primitive.geometry);
            self.table
                .set(slot, Instance { material: materials.acquire(&primitive.material), ..VACANT });
            if record.is_posed {
                self.posed.insert(slot, PosedInstance::new(record.entity, geometry, geometries));
            }
            record.geometries.push(geometry);
            self.vacant_count -= 1;
        }
        record
    }

    fn remove(&mut self, record: &Record, geometries: &mut Geometries, materials: &mut Materials) {
        self.billboards.remove(&record.entity);
        for (slot, geometry) in record.slots() {
            if let Some(posed) = self.posed.remove(&slot) {
                geometries.table.remove(posed.own, Zeroable::zeroed());
            }
            geometries.release(geometry);
            materials.release(self.table.rows()[slot as usize].material);
            self.table.set(slot, VACANT);
            self.extent.forget(slot);
            self.set_shading(slot, InstanceShading::zeroed());
            self.moves.owners[slot as usize] = None;
            self.vacant_count += 1;
        }
    }

    fn compact(&mut self) {
        let mut records: Vec<_> = self.records.iter_mut().flatten().collect();
        records.sort_by_key(|record| record.id);
        self.last_id = records.last().map(|record| record.id);
        let (mut rows, mut instance_shading, mut posed) = (Vec::new(), Vec::new(), BTreeMap::new());
        let owners = std::mem::take(&mut self.moves.owners);
        for record in records {
            let old_first = std::mem::replace(&mut record.first, rows.len() as u32);
            for (old, (new, _)) in (old_first..).zip(record.slots()) {
                let row = self.table.rows()[old as usize];
                if let Some(&motion) =
                    self.motions.rows().get(row.motion as usize).filter(|m| m.instance == old)
                {
                    self.motions.set(row.motion, Motion { instance: new, ..motion });
                }
                rows.push(row);
                self.moves.owners.push(owners[old as usize]);
                instance_shading.push(self.instance_shading.rows()[old as usize]);
                posed.extend(self.posed.remove(&old).map(|own| (new, own)));
            }
        }
        self.extent.resize(rows.len());
        self.extent.forget_all();
        self.table.replace_all(rows);
        self.instance_shading.replace_all(instance_shading);
        (self.posed, self.is_in_order, self.vacant_count) = (posed, true, 0);
    }
}

#[inline]
pub(crate) fn rows(transform: &Affine3A) -> [[f32; 4]; 3] {
    let [x, y, z, _] = Mat4::from(*transform).transpose().to_cols_array_2d();
    [x, y, z]
}

/// Gershgorin's bound on the largest singular value. Unlike the longest axis, it holds under the
/// shear that nested scales produce, and it is exact without it.
#[inline]
pub(crate) fn signed_scale(world: &Affine3A) -> f32 {
    let gram = (world.matrix3.transpose() * world.matrix3).abs();
    let scale = (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt();
    let mirrors = (world.matrix3 / scale).determinant() < 0.0;
    if mirrors { -scale } else { scale }
}
