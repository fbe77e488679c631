//! An instance for each primitive of each entity that has a mesh.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytemuck::Zeroable;
use glam::{Affine3A, Mat4, Quat};
use pyrolith_assets::Mesh;
use pyrolith_gpu::{BufferAddress, Device};
use pyrolith_scene::{Billboard, ChangeCursor, Entity, EntityId, MorphWeights, Scene, Skin};

use super::bounds::BoundsCache;
use super::moves::Moves;
use super::poses::PosedInstance;
use super::{Deformations, moves};
use crate::Result;
use crate::resident::table::Table;
use crate::resident::{Geometries, ImmediateContext, ResidentAssets, WorldAssets};
use crate::shaders::{INSTANCE_IS_OUTLINED, Instance, InstanceShading, Motion, NONE, bits};

const VACANT: Instance = Instance {
    world_from_local: [[0.0; 4]; 3],
    geometry: NONE,
    material: NONE,
    signed_scale: 0.0,
    motion: NONE,
};

/// The instances of one entity.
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

/// A world's instances, in the order of their entities' ids. The order decides between coplanar
/// surfaces, so it must not depend on how the scene came to be.
pub(super) struct Instances {
    pub table: Table<Instance>,
    /// It has a row for each row of `table`.
    pub shading: Table<InstanceShading>,
    /// Where the instances that the last change moved were before it.
    pub motions: Table<Motion>,
    /// The motions that are moves, and that the GPU has yet to apply.
    queued_moves: Range<u32>,
    pub bounds: BoundsCache,
    pub assets: WorldAssets,
    moves: Moves,
    /// Indexed by entity.
    records: Vec<Option<Record>>,
    /// Keyed by the instance's slot.
    pub posed: BTreeMap<u32, PosedInstance>,
    pub billboards: BTreeSet<Entity>,
    /// The rotation of the camera that billboards face.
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
            shading: Table::new(device, "instance shading")?,
            motions: Table::new(device, "motions")?,
            queued_moves: 0..0,
            bounds: BoundsCache::default(),
            assets: WorldAssets::default(),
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

    pub fn clear(&mut self, assets: &mut ResidentAssets) {
        for record in std::mem::take(&mut self.records).into_iter().flatten() {
            self.remove(&record, assets);
        }
        self.compact();
    }

    /// Gives up the assets and the posed geometries of a world that last drew in `frame`.
    pub fn release(mut self, assets: &mut ResidentAssets, frame: u64) {
        for posed in self.posed.into_values() {
            posed.release(&mut assets.geometries);
        }
        assets.release(&mut self.assets, true, frame);
    }

    /// Sends the rows that have changed. Queued moves go first, since they exchange the old rows.
    pub fn upload(&mut self, immediate: &mut ImmediateContext) -> Result<()> {
        self.motions.upload(immediate)?;
        if !self.queued_moves.is_empty() {
            immediate.uploader.flush()?;
            immediate.run(moves::apply(&self.table, &self.motions, self.queued_moves.clone()))?;
            self.queued_moves = 0..0;
        }
        self.table.upload(immediate)?;
        Ok(self.shading.upload(immediate)?)
    }

    /// The memory that the tables and the poses take on the GPU.
    pub fn bytes(&self) -> u64 {
        let poses = self.posed.values().filter_map(PosedInstance::applied);
        let pose_bytes: u64 = poses.map(|(buffer, _)| buffer.size()).sum();
        self.table.bytes() + self.shading.bytes() + self.motions.bytes() + pose_bytes
    }

    /// The slots of an entity's instances.
    pub fn slots_of(&self, entity: Entity) -> Range<usize> {
        let record = self.records.get(entity.index()).and_then(Option::as_ref);
        let own = record.filter(|record| record.entity == entity);
        own.map_or(0..0, |record| {
            record.first as usize..record.first as usize + record.geometries.len()
        })
    }

    /// Each instance's slot with that of its geometry. Hidden instances are among them.
    pub fn geometries(&self) -> impl Iterator<Item = (u32, u32)> {
        self.records.iter().flatten().flat_map(Record::slots)
    }

    pub fn has_outlines(&self) -> bool {
        self.outlined_count > 0
    }

    /// Takes note of how the camera is turned, and returns the billboards that must follow.
    pub fn face(&mut self, rotation: Quat) -> Vec<Entity> {
        if std::mem::replace(&mut self.facing, rotation) == rotation {
            return Vec::new();
        }
        self.billboards.iter().copied().collect()
    }

    /// Brings one entity up to date, except for its pose. Returns whether it uses other assets now.
    pub fn update(&mut self, scene: &Scene, entity: Entity, assets: &mut ResidentAssets) -> bool {
        let (index, mesh) = (entity.index(), scene.shown_mesh(entity));
        let is_posed =
            scene.get::<Skin>(entity).is_some() || scene.get::<MorphWeights>(entity).is_some();
        self.records.resize_with(self.records.len().max(index + 1), || None);
        let outdated = self.records[index].take_if(|record| {
            if record.entity != entity {
                // The index has passed from one entity to another.
                return !scene.contains(record.entity);
            }
            mesh.as_ref() != Some(&record.mesh) || is_posed != record.is_posed
        });
        if let Some(record) = &outdated {
            self.remove(record, assets);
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
            self.add(Record { entity, id, mesh, is_posed, first, geometries: Vec::new() }, assets)
        });

        match scene.get::<Billboard>(entity) {
            Some(_) => self.billboards.insert(entity),
            None => self.billboards.remove(&entity),
        };
        let flags = bits([(INSTANCE_IS_OUTLINED, scene.is_outlined(entity))]);
        let shading = InstanceShading { tint: scene.world_tint(entity).into(), flags };
        let world = self.facing_camera(scene, entity, world);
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

    /// Follows the entities that have only moved since `cursor`. If the log has many `changes`, a pass
    /// on the GPU scatters the moves to their rows.
    pub fn follow_moves(&mut self, scene: &Scene, cursor: ChangeCursor, changes: usize) {
        if !moves::are_many(changes, &self.table) {
            for entity in scene.moved_since(cursor) {
                self.follow(scene, entity);
            }
            return;
        }
        let first = self.motions.rows().len() as u32;
        self.moves.mark(scene.moved_since(cursor), self.records.len());
        self.moves.queue(scene, &mut self.table, &mut self.motions, &mut self.bounds);
        self.queued_moves = first..self.motions.rows().len() as u32;
        let billboards: Vec<_> =
            self.billboards.iter().copied().filter(|&own| self.moves.has_moved(own)).collect();
        for entity in billboards {
            self.follow(scene, entity);
        }
    }

    fn follow(&mut self, scene: &Scene, entity: Entity) {
        let Some(world) = scene.world_transform(entity) else { return };
        let world = self.facing_camera(scene, entity, world);
        for slot in self.slots_of(entity) {
            let geometry =
                Some(self.table.rows()[slot].geometry).filter(|&geometry| geometry != NONE);
            if !self.posed.contains_key(&(slot as u32)) {
                self.place(slot as u32, geometry, &world, None);
            }
        }
    }

    /// Compacts the rows if one was added out of order, or if most slots are vacant.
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
    ) -> Result<Deformations> {
        let mut deformations = Deformations::default();
        let mut all = std::mem::take(&mut self.posed);
        let outcome = all.iter_mut().try_for_each(|(&slot, posed)| {
            if let Some((world, previous)) =
                posed.update(device, scene, geometries, &mut deformations)?
            {
                let world = self.facing_camera(scene, posed.entity, world);
                self.place(
                    slot,
                    scene.is_visible_in_world(posed.entity).then_some(posed.posed_slot),
                    &world,
                    previous,
                );
            }
            Ok(())
        });
        self.posed = all;
        outcome.map(|()| deformations)
    }

    fn place(
        &mut self,
        slot: u32,
        geometry: Option<u32>,
        world: &Affine3A,
        previous_vertices: Option<BufferAddress>,
    ) {
        self.bounds.invalidate(slot);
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

    fn facing_camera(&self, scene: &Scene, entity: Entity, world: Affine3A) -> Affine3A {
        if self.billboards.contains(&entity)
            && let Some(billboard) = scene.cloned::<Billboard>(entity)
        {
            return billboard.facing(&world, self.facing.normalize());
        }
        world
    }

    fn set_shading(&mut self, slot: u32, shading: InstanceShading) {
        let before = self.shading.rows()[slot as usize];
        if before != shading {
            let [was, is] = [before, shading]
                .map(|shading| usize::from(shading.flags & INSTANCE_IS_OUTLINED != 0));
            self.outlined_count = self.outlined_count + is - was;
            self.shading.set(slot, shading);
        }
    }

    /// Adds vacant slots at the end, and returns the first.
    fn append(&mut self, id: EntityId, count: usize) -> u32 {
        self.is_in_order &= self.last_id.replace(id) < Some(id);
        self.vacant_count += count;
        let first = self.table.rows().len() as u32;
        for _ in 0..count {
            self.table.insert(VACANT);
            self.shading.insert(InstanceShading::zeroed());
        }
        self.bounds.resize(self.table.rows().len());
        self.moves.owners.resize(self.table.rows().len(), None);
        first
    }

    fn add(&mut self, mut record: Record, assets: &mut ResidentAssets) -> Record {
        for (slot, primitive) in (record.first..).zip(record.mesh.primitives()) {
            let geometry =
                assets.geometries.acquire(&mut self.assets.geometries, &primitive.geometry);
            let material =
                assets.materials.acquire(&mut self.assets.materials, &primitive.material);
            self.table.set(slot, Instance { material, ..VACANT });
            if record.is_posed {
                self.posed.insert(
                    slot,
                    PosedInstance::new(record.entity, geometry, &mut assets.geometries),
                );
            }
            record.geometries.push(geometry);
            self.vacant_count -= 1;
        }
        record
    }

    fn remove(&mut self, record: &Record, assets: &mut ResidentAssets) {
        self.billboards.remove(&record.entity);
        for (slot, geometry) in record.slots() {
            if let Some(posed) = self.posed.remove(&slot) {
                posed.release(&mut assets.geometries);
            }
            self.assets.geometries.remove_copy(geometry);
            self.assets.materials.remove_copy(self.table.rows()[slot as usize].material);
            self.table.set(slot, VACANT);
            self.bounds.invalidate(slot);
            self.set_shading(slot, InstanceShading::zeroed());
            self.moves.owners[slot as usize] = None;
            self.vacant_count += 1;
        }
    }

    /// Sorts the rows by their entities' ids, and drops the vacant ones.
    fn compact(&mut self) {
        let mut records: Vec<_> = self.records.iter_mut().flatten().collect();
        records.sort_by_key(|record| record.id);
        self.last_id = records.last().map(|record| record.id);
        let (mut rows, mut shading_rows, mut posed) = (Vec::new(), Vec::new(), BTreeMap::new());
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
                shading_rows.push(self.shading.rows()[old as usize]);
                posed.extend(self.posed.remove(&old).map(|own| (new, own)));
            }
        }
        self.bounds.resize(rows.len());
        self.bounds.invalidate_all();
        self.table.replace_all(rows);
        self.shading.replace_all(shading_rows);
        self.posed = posed;
        self.is_in_order = true;
        self.vacant_count = 0;
    }
}

/// The rows of a transform, as shaders take it.
#[inline]
pub(crate) fn rows(transform: &Affine3A) -> [[f32; 4]; 3] {
    let [x, y, z, _] = Mat4::from(*transform).transpose().to_cols_array_2d();
    [x, y, z]
}

/// The transform that has these [`rows`].
#[inline]
pub(crate) fn from_rows([x, y, z]: [[f32; 4]; 3]) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose())
}

/// Gershgorin's bound on the largest singular value. Unlike the longest axis, it holds under the
/// shear that nested scales produce, and it is exact without it.
#[inline]
pub(super) fn signed_scale(world: &Affine3A) -> f32 {
    let gram = (world.matrix3.transpose() * world.matrix3).abs();
    let scale = (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt();
    let mirrors = (world.matrix3 / scale).determinant() < 0.0;
    if mirrors { -scale } else { scale }
}
