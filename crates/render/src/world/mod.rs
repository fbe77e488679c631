//! Each scene's state on the GPU: instances, lights, poses and acceleration structures.

mod aov_tables;
mod bindings;
mod bounds;
mod cache;
mod choices;
mod clouds;
mod instances;
mod lights;
mod lod_policy;
mod moves;
mod pipeline_needs;
mod poses;
mod rays;
mod texts;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Quat;
use pyrolith_assets::Bounds;
use pyrolith_assets::internal::edit_count;
use pyrolith_gpu::Device;
use pyrolith_scene::{ChangeCursor, Changes, Entity, Scene};
use rustc_hash::FxHashSet;

pub(crate) use self::aov_tables::NextPose;
pub(crate) use self::bindings::SceneBindings;
pub(crate) use self::bounds::instance_bounds;
pub(crate) use self::cache::WorldCache;
pub(crate) use self::choices::Choices;
use self::choices::HeldChoices;
pub(crate) use self::clouds::{CloudSlots, SplatTotals};
use self::instances::Instances;
pub(crate) use self::instances::{from_rows, rows};
use self::lights::Lights;
pub(crate) use self::lights::{LightSet, light_row};
pub(crate) use self::lod_policy::LodPolicy;
use self::pipeline_needs::PipelineNeeds;
pub(crate) use self::poses::Deformations;
pub(crate) use self::rays::{RayScene, RayUse, TlasPlan};
use self::texts::Texts;
use crate::resident::environment::PlacedEnvironment;
use crate::resident::material_shaders::ShaderUses;
use crate::resident::table::Table;
use crate::resident::{ImmediateContext, ResidentAssets};
use crate::shaders::{Instance, MATERIAL_IS_READY};
use crate::{Result, Settings};

/// What a world needs to know of the frame that it is synced for.
#[derive(Clone, Copy)]
pub(crate) struct SyncOptions {
    /// The camera's rotation, which billboards follow.
    pub rotation: Quat,
    /// The pixels in a point of text.
    pub scale: f32,
    pub upload_budget: Option<u64>,
    pub lod_policy: LodPolicy,
    pub rays: RayUse,
}

/// One scene on the GPU. It follows the scene's change log, and uploads only what that names.
pub(crate) struct RenderWorld {
    id: u64,
    cursor: ChangeCursor,
    /// The revision of the assets when they were last up to date. `None` if others are now in use.
    asset_revision: Option<AssetRevision>,
    /// The [fingerprint](ResidentAssets::fingerprint) of its own assets at that revision.
    asset_fingerprint: u64,
    instances: Instances,
    choices: HeldChoices,
    lights: Lights,
    texts: Texts,
    /// It is `None` until rays are traced.
    ray_scene: Option<RayScene>,
    shader_uses: ShaderUses,
    lod_policy: LodPolicy,
    /// A bit for each slot whose geometry this world draws with levels of detail. It may be empty.
    lod_geometries: Table<u32>,
    cluster_count: u64,
    /// The instances of clouds, and the slots of those among them that are shown.
    cloud_instances: Vec<u32>,
    clouds: CloudSlots,
    /// What frames are built for. While materials stream in, it lags behind `full_needs`.
    needs: PipelineNeeds,
    /// What frames need in order to draw every material that is on the GPU.
    full_needs: PipelineNeeds,
    revision: u64,
    /// The poses that the next frame must apply.
    deformations: Deformations,
    /// Whether the last sync's work awaits a frame, which may have failed.
    is_unconfirmed: bool,
    bounds: OnceLock<Bounds>,
}

/// The count of edits to any asset, and [`ResidentAssets::lod_revision`].
type AssetRevision = (u64, u64);

impl RenderWorld {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            id: next_revision(),
            cursor: ChangeCursor::default(),
            asset_revision: None,
            asset_fingerprint: 0,
            instances: Instances::new(device)?,
            choices: HeldChoices::default(),
            lights: Lights::new(device)?,
            texts: Texts::default(),
            ray_scene: None,
            shader_uses: ShaderUses::default(),
            lod_policy: LodPolicy::default(),
            lod_geometries: Table::new(device, "geometries with levels of detail")?,
            cluster_count: 0,
            cloud_instances: Vec::new(),
            clouds: CloudSlots::default(),
            needs: PipelineNeeds::default(),
            full_needs: PipelineNeeds::default(),
            revision: 0,
            deformations: Deformations::default(),
            is_unconfirmed: false,
            bounds: OnceLock::new(),
        })
    }

    /// Brings the rows on the CPU up to date, and returns whether anything may have changed. A scene
    /// that has not changed costs the same whatever its size.
    fn read_changes(
        &mut self,
        scene: &Scene,
        settings: &Settings,
        options: SyncOptions,
        choices: &Choices,
        assets: &mut ResidentAssets,
    ) -> bool {
        let mut since = self.cursor;
        let mut all_entities = None;
        let change_count = match scene.changes_since(&mut self.cursor) {
            Changes::Entities(changed) if !self.is_unconfirmed => changed.len(),
            _ => {
                self.instances.clear(assets);
                self.lights.clear();
                self.texts.clear();
                self.asset_revision = None;
                since = self.cursor;
                all_entities.insert(scene.entities()).len()
            }
        };
        if self.choices.replace(choices, &mut self.instances.assets, assets) {
            self.asset_revision = None;
        }
        if self.lod_policy != options.lod_policy {
            self.lod_policy = options.lod_policy;
            self.asset_revision = None;
        }
        let now = (edit_count(), assets.lod_revision);
        if self.asset_revision.is_some_and(|revision| revision != now) {
            // The counts cover all scenes, so this world's own assets may well be as they were.
            let fingerprint =
                assets.fingerprint(&self.instances.assets, PlacedEnvironment::of(settings));
            self.asset_revision = (fingerprint == self.asset_fingerprint).then_some(now);
        }
        let billboards = self.instances.face(options.rotation);
        if change_count == 0 && billboards.is_empty() && self.asset_revision.is_some() {
            return false;
        }

        self.revision = next_revision();
        self.is_unconfirmed = true;
        self.bounds.take();
        self.instances.begin_change();
        let edited = all_entities.into_iter().flatten().chain(scene.edited_since(since));
        for entity in edited.chain(billboards) {
            if self.instances.update(scene, entity, assets) {
                self.asset_revision = None;
            }
            self.lights.update(scene, entity);
            self.texts.update(scene, entity);
        }
        self.instances.keep_in_order();
        self.instances.follow_moves(scene, since, change_count);
        self.lights.follow_moves(scene);
        if self.asset_revision.is_none() {
            assets.release(&mut self.instances.assets, false, assets.frame - 1);
        }
        true
    }

    /// Estimates the memory that the assets which [`update`](Self::update) will upload take.
    fn missing_bytes(&self, assets: &ResidentAssets) -> u64 {
        if self.asset_revision.is_some() { 0 } else { assets.missing_bytes(&self.instances.assets) }
    }

    /// Uploads the assets that the changes call for, and queues the new poses.
    fn update(
        &mut self,
        scene: &Scene,
        settings: &Settings,
        options: SyncOptions,
        has_changed: bool,
        assets: &mut ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        if self.asset_revision.is_none() {
            self.upload_assets(settings, options.upload_budget, assets, immediate)?;
        }
        if has_changed {
            self.deformations =
                self.instances.update_poses(&immediate.device, scene, &mut assets.geometries)?;
            self.is_unconfirmed = !self.deformations.is_empty();
            self.clouds.clear();
            for &instance in &self.cloud_instances {
                let shown = self.instances.table.rows()[instance as usize].geometry;
                self.clouds.add(instance, [shown], &assets.geometries);
            }
        }
        if options.upload_budget.is_none() {
            self.admit_all_materials();
        }
        assets.material_shaders.refresh(&self.shader_uses);
        self.texts.refresh(immediate, options.scale)?;
        Ok(())
    }

    fn upload_assets(
        &mut self,
        settings: &Settings,
        upload_budget: Option<u64>,
        assets: &mut ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        // These are taken first, so that an edit which arrives meanwhile calls for another sync.
        let edits = edit_count();
        self.asset_fingerprint =
            assets.fingerprint(&self.instances.assets, PlacedEnvironment::of(settings));
        let was_streaming = assets.streamer.is_busy() || self.is_holding_back();
        let used = &mut self.instances.assets;
        let mut lod_slots = self.lod_policy.choose(&used.geometries);
        assets.upload(used, &lod_slots, upload_budget, immediate)?;
        if assets.geometries.note_versions(&mut used.geometries) {
            self.instances.bounds.invalidate_all();
        }

        lod_slots.retain(|&slot| assets.geometries.row(slot).lod_cluster_count > 0);
        self.cluster_count = 0;
        for (slot, row, copies) in assets.geometries.rows_of(&used.geometries) {
            let with_lod = if lod_slots.contains(&slot) { row.lod_cluster_count } else { 0 };
            self.cluster_count += u64::from(row.cluster_count.max(with_lod)) * copies;
        }
        let materials = used.materials.iter().filter_map(|(slot, ..)| assets.materials.get(slot));
        self.shader_uses =
            materials.filter_map(|resident| resident.resources.shader.as_ref()).collect();
        self.full_needs = PipelineNeeds::of(used, assets);
        if !was_streaming && !assets.streamer.is_waiting() {
            self.needs = self.full_needs;
        }
        let has_splats =
            assets.geometries.rows_of(&used.geometries).any(|(_, row, _)| row.splat_count > 0);
        self.cloud_instances.clear();
        if has_splats {
            let is_cloud = |&(_, slot): &(u32, u32)| assets.geometries.row(slot).splat_count > 0;
            let clouds = self.instances.geometries().filter(is_cloud);
            self.cloud_instances.extend(clouds.map(|(instance, _)| instance));
            self.cloud_instances.sort_unstable();
        }
        self.set_lod_geometries(&lod_slots);
        if !assets.streamer.is_busy() {
            self.asset_revision = Some((edits, assets.lod_revision));
        }
        Ok(())
    }

    fn set_lod_geometries(&mut self, slots: &FxHashSet<u32>) {
        let mut words = Vec::new();
        if !slots.is_empty() {
            let used = self.instances.assets.geometries.iter();
            words.resize(used.map(|(slot, ..)| slot as usize / 32 + 1).max().unwrap_or(0), 0);
        }
        for slot in slots {
            words[*slot as usize / 32] |= 1 << (slot % 32);
        }
        if words != self.lod_geometries.rows() {
            self.lod_geometries.replace_all(words);
        }
    }

    /// Sends the changed rows of all tables, and brings the acceleration structures up to date.
    pub fn flush(
        &mut self,
        rays: RayUse,
        assets: &mut ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        if self.current_at().is_none() {
            self.mark_ready_materials(assets);
        }
        self.instances.upload(immediate)?;
        self.lights.table.upload(immediate)?;
        self.lod_geometries.upload(immediate)?;
        assets.geometries.table.upload(immediate)?;
        assets.materials.table.upload(immediate)?;
        immediate.uploader.flush()?;

        let known = self.ray_scene.take();
        self.ray_scene = match rays {
            RayUse::None => known.filter(|known| known.is_worth_keeping(self)),
            RayUse::Ground if !RayScene::is_worth_building_for_ground(self, assets) => None,
            RayUse::Worlds => Some(RayScene::synced(known, self, rays, assets, immediate)?),
            _ => Some(RayScene::synced(known, self, RayUse::Scene, assets, immediate)?),
        };
        Ok(())
    }

    /// Culling reads this flag only while the world streams. The rows are shared with other worlds,
    /// so it is set anew for each such frame.
    fn mark_ready_materials(&self, assets: &mut ResidentAssets) {
        for (slot, ..) in self.instances.assets.materials.iter() {
            let mut row = *assets.materials.row(slot);
            let is_ready = assets.materials.get(slot).is_some() && self.needs.covers(&row);
            if is_ready != (row.flags & MATERIAL_IS_READY != 0) {
                row.flags ^= MATERIAL_IS_READY;
                assets.materials.table.set(slot, row);
            }
        }
    }

    /// Notes that the frame which applies the last sync's poses and builds was submitted.
    fn confirm(&mut self) {
        self.is_unconfirmed = false;
        self.deformations = Deformations::default();
        if let Some(ray_scene) = &mut self.ray_scene {
            ray_scene.confirm();
        }
    }

    /// Whether materials that have streamed in are left out, because their pipelines are not built.
    pub fn is_holding_back(&self) -> bool {
        self.needs != self.full_needs
    }

    /// Lets frames draw every material that is on the GPU.
    pub fn admit_all_materials(&mut self) {
        if self.is_holding_back() {
            self.revision = next_revision();
            self.needs = self.full_needs;
        }
    }

    /// A number that no other world has.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// A number that changes with each sync that finds a change. No two worlds have the same.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The place in the scene's log and the count of asset edits, if all up to there is drawn.
    pub fn current_at(&self) -> Option<(ChangeCursor, u64)> {
        let (edits, _) = self.asset_revision?;
        (!self.is_holding_back()).then_some((self.cursor, edits))
    }

    pub fn lights(&self) -> &Lights {
        &self.lights
    }

    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    pub fn deformations(&self) -> &Deformations {
        &self.deformations
    }

    pub fn ray_scene(&self) -> Option<&RayScene> {
        self.ray_scene.as_ref()
    }

    pub fn shader_uses(&self) -> &ShaderUses {
        &self.shader_uses
    }

    /// The row of each instance, vacant ones included.
    pub fn instance_rows(&self) -> &[Instance] {
        self.instances.table.rows()
    }

    /// The slots of an entity's instances.
    pub fn slots_of(&self, entity: Entity) -> Range<usize> {
        self.instances.slots_of(entity)
    }

    /// The entities that are skinned or morphed, once for each of their instances.
    pub fn posed_entities(&self) -> impl Iterator<Item = Entity> {
        self.instances.posed.values().map(|posed| posed.entity)
    }

    pub fn has_billboards(&self) -> bool {
        !self.instances.billboards.is_empty()
    }

    /// A box around all that is drawn, which need not be tight.
    pub fn bounds(&self, assets: &ResidentAssets) -> Bounds {
        *self.bounds.get_or_init(|| {
            let Instances { bounds, table, .. } = &self.instances;
            bounds.union(table.rows(), assets.geometries.table.rows())
        })
    }

    /// A box around the clouds that are shown, which [`bounds`](Self::bounds) leaves out.
    pub fn cloud_bounds(&self, assets: &ResidentAssets) -> Bounds {
        let of_cloud = |&slot: &u32| {
            let instance = &self.instance_rows()[slot as usize];
            let cloud = &assets.geometries.get(instance.geometry)?.resources.source;
            Some(cloud.bounds().transformed(&from_rows(instance.world_from_local)))
        };
        self.cloud_instances.iter().filter_map(of_cloud).fold(Bounds::EMPTY, Bounds::union)
    }

    /// The memory that it takes on the GPU, without the assets.
    fn bytes(&self) -> u64 {
        self.instances.bytes()
            + self.lights.table.bytes()
            + self.lod_geometries.bytes()
            + self.ray_scene.as_ref().map_or(0, RayScene::bytes)
    }
}

fn next_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}
