//! A world as rays see it: a two-level BVH, and its emitters. Moves and poses only have boxes fitted again.

mod blas;
mod geometries;
mod merged;
mod tlas;

use bytemuck::Zeroable;
use glam::Vec3;
use pyrolith_assets::{Bounds, Topology};
use pyrolith_gpu::{Buffer, BufferAddress};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::blas::{Blas, BlasFit, TriangleTree};
use self::geometries::TracedGeometry;
use self::merged::{Candidate, MergedBlas};
pub(crate) use self::tlas::TlasPlan;
use super::bounds::instance_bounds;
use super::{RenderWorld, next_revision};
use crate::resident::table::Table;
use crate::resident::{ImmediateContext, ResidentAssets};
use crate::shaders::{FEATURE_SHADER_ANISOTROPY, NONE, RayGeometry};
use crate::{Environment, Result, Settings};

/// Moves wear a TLAS out. It is built again after one change for each this many leaves, which bounds that cost for a frame.
const LEAVES_PER_REFIT: usize = 1024;

/// Beyond this many triangles in distinct and posed meshes, the ground takes screen-space occlusion.
const MAX_GROUND_TRIANGLES: usize = 1 << 22;

/// What a frame's rays traverse.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RayUse {
    None,
    Scene,
    /// As `Scene`, for the ground's shadow alone. That is not worth the BVH of a very large world.
    Ground,
    /// Many worlds may move or replace any instance, so each geometry needs a BLAS of its own.
    Worlds,
}

impl RayUse {
    /// This use, if pictures with these settings trace any rays.
    pub fn if_needed_by(self, settings: &Settings) -> Self {
        let shades_ground = settings.ground.is_some() && settings.ambient_occlusion;
        match self {
            _ if settings.debug_view.is_some() => Self::None,
            _ if settings.traces_paths() || settings.gi => self,
            Self::Scene if shades_ground && settings.environment != Environment::None => {
                Self::Ground
            }
            // Each world may have an environment of its own.
            Self::Worlds if shades_ground => self,
            _ => Self::None,
        }
    }
}

pub(crate) struct RayScene {
    /// Rays are relative to this point, so that a small thing far from the origin keeps its shape.
    pub anchor: Vec3,
    /// This number is another after each sync that finds a change.
    pub version: u64,
    /// It has a row for each slot of a geometry that the world uses.
    pub table: Table<RayGeometry>,
    /// Many worlds make their own.
    pub tlas: TlasPlan,
    /// The slot and the power of each instance that emits light.
    pub emitters: Vec<(u32, f32)>,
    /// The features of all its materials.
    pub features: u32,
    pub unfitted: Vec<BlasFit>,
    /// Keyed by the address of the geometry's buffer.
    geometries: FxHashMap<BufferAddress, TracedGeometry>,
    /// Keyed by the address of the pose's buffer.
    poses: FxHashMap<BufferAddress, PosedBlas>,
    merged: MergedBlas,
    /// The slots that the TLAS was built over, and how often it has been fitted since.
    leaves: Vec<u32>,
    refits: usize,
    synced_for: (u64, RayUse),
    asset_fingerprint: u64,
}

struct PosedBlas {
    /// Holding the pose's buffer keeps its address from being given to another.
    _buffer: Buffer,
    blas: Blas,
    /// The number of the pose that it is fitted to.
    pose_number: u64,
}

/// How a sync finds the geometry in one slot used.
#[derive(Clone, Copy, Default)]
struct SlotUse {
    /// This is `None` unless the slot has triangles. A posed geometry has the key of the one at rest.
    key: Option<BufferAddress>,
    drawn_copies: u32,
    last_instance: u32,
    is_merged: bool,
}

impl RayScene {
    pub(super) fn is_worth_building_for_ground(
        world: &RenderWorld,
        assets: &ResidentAssets,
    ) -> bool {
        let rigid = world.instances.assets.geometries.iter().map(|(slot, ..)| slot);
        let slots = rigid.chain(world.instances.posed.values().map(|posed| posed.rest_slot));
        let geometries = slots.filter_map(|slot| assets.geometries.get(slot));
        geometries.map(|geometry| geometry.resources.source.triangle_count()).sum::<usize>()
            <= MAX_GROUND_TRIANGLES
    }

    /// Brings a `known` ray scene up to date with `world`, whose geometries must be on the GPU.
    pub(super) fn synced(
        known: Option<Self>,
        world: &RenderWorld,
        rays: RayUse,
        assets: &ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<Self> {
        // Unfitted boxes are left by a frame that failed.
        let mut scene = match known.filter(|known| known.unfitted.is_empty()) {
            Some(known) if known.synced_for == (world.revision(), rays) => return Ok(known),
            Some(known) => known,
            None => Self::new(immediate)?,
        };
        let bounds = world.bounds(assets);
        // The merged BLAS is relative to the anchor, so that moves only once it is far outside the scene.
        if bounds.center().is_finite()
            && scene.anchor.distance(bounds.center()) > bounds.size().length()
        {
            (scene.anchor, scene.merged) = (bounds.center(), MergedBlas::default());
        }
        let mut uses = scene.follow_geometries(world, assets, immediate)?;
        let drawn = scene.follow_instances(world, &mut uses, assets, immediate)?;
        if rays == RayUse::Scene {
            scene.merge(world, &mut uses, assets, immediate)?;
        }
        scene.build_blases(world, &uses, rays, immediate)?;
        if rays == RayUse::Scene {
            scene.plan_tlas(world, drawn, &uses, assets);
        }
        scene.table.upload(immediate)?;
        immediate.uploader.flush()?;
        scene.version = next_revision();
        scene.synced_for = (world.revision(), rays);
        scene.asset_fingerprint = world.asset_fingerprint;
        Ok(scene)
    }

    fn new(immediate: &ImmediateContext) -> Result<Self> {
        Ok(Self {
            anchor: Vec3::ZERO,
            version: 0,
            table: Table::new(&immediate.device, "geometries for rays")?,
            tlas: TlasPlan::default(),
            emitters: Vec::new(),
            features: 0,
            unfitted: Vec::new(),
            geometries: FxHashMap::default(),
            poses: FxHashMap::default(),
            merged: MergedBlas::default(),
            leaves: Vec::new(),
            refits: usize::MAX,
            synced_for: (0, RayUse::None),
            asset_fingerprint: 0,
        })
    }

    /// The merged BLAS, with the target of each of its members.
    pub fn merged(&self) -> Option<(&Buffer, &[u32])> {
        self.merged.blas.as_ref().map(|blas| (&blas.buffer, &self.merged.targets[..]))
    }

    /// Whether it should outlast frames that trace no rays. It must not hold on to assets that the world has dropped.
    pub(super) fn is_worth_keeping(&self, world: &RenderWorld) -> bool {
        self.unfitted.is_empty() && self.asset_fingerprint == world.asset_fingerprint
    }

    /// Notes that the frame which fits its boxes was submitted.
    pub(super) fn confirm(&mut self) {
        self.unfitted.clear();
    }

    pub(super) fn bytes(&self) -> u64 {
        let blases = self.poses.values().map(|posed| &posed.blas).chain(&self.merged.blas);
        self.geometries.values().map(TracedGeometry::bytes).sum::<u64>()
            + blases.map(|blas| blas.buffer.size()).sum::<u64>()
            + self.table.bytes()
    }

    /// Takes up the world's geometries, and drops all others.
    fn follow_geometries(
        &mut self,
        world: &RenderWorld,
        assets: &ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<Vec<SlotUse>> {
        let mut uses = vec![SlotUse::default(); assets.geometries.table.rows().len()];
        let mut previous = std::mem::take(&mut self.geometries);
        for (slot, ..) in world.instances.assets.geometries.iter() {
            let Some(resident) = assets.geometries.get(slot) else { continue };
            let (source, key) = (&resident.resources.source, resident.resources.buffer.address());
            if source.topology() == Topology::Triangles && source.triangle_count() > 0 {
                let known = previous.remove(&key);
                let new = || TracedGeometry::new(&resident.resources, immediate);
                self.geometries.insert(key, known.map_or_else(new, Ok)?);
                uses[slot as usize].key = Some(key);
            }
        }
        self.merged.retain(|key| self.geometries.contains_key(key));
        for posed in world.instances.posed.values().filter(|posed| posed.applied().is_some()) {
            uses[posed.posed_slot as usize].key = uses[posed.rest_slot as usize].key;
        }
        let materials = assets.materials.rows_of(&world.instances.assets.materials);
        // A ray cone's footprint is round, so it needs no anisotropic filtering.
        self.features =
            materials.fold(0, |all, (_, row, _)| all | row.features) & !FEATURE_SHADER_ANISOTROPY;
        Ok(uses)
    }

    /// Counts each geometry's copies, and finds the emitters. Returns the slots of the instances that rays can meet.
    fn follow_instances(
        &mut self,
        world: &RenderWorld,
        uses: &mut [SlotUse],
        assets: &ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<Vec<u32>> {
        let (mut drawn, is_streaming) = (Vec::new(), world.current_at().is_none());
        self.emitters.clear();
        for (slot, instance) in (0..).zip(world.instance_rows()) {
            let Some(used) = uses.get_mut(instance.geometry as usize) else { continue };
            let (Some(key), material) = (used.key, assets.materials.row(instance.material)) else {
                continue;
            };
            let is_ready = || {
                assets.materials.get(instance.material).is_some() && world.needs.covers(material)
            };
            if is_streaming && !is_ready() {
                continue;
            }
            drawn.push(slot);
            used.drawn_copies += 1;
            used.last_instance = slot;
            let radiance = Vec3::from(material.emissive).element_sum();
            if radiance > 0.0
                && let Some(geometry) = self.geometries.get_mut(&key)
            {
                let power =
                    radiance * geometry.prepare_to_emit(immediate)? * instance.signed_scale.powi(2);
                self.emitters.extend(power.is_normal().then_some((slot, power)));
            }
        }
        Ok(drawn)
    }

    fn merge(
        &mut self,
        world: &RenderWorld,
        uses: &mut [SlotUse],
        assets: &ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        let mut resting = Vec::new();
        for (slot, source, copies) in world.instances.assets.geometries.iter() {
            let SlotUse { key: Some(key), drawn_copies, last_instance, .. } = uses[slot as usize]
            else {
                continue;
            };
            // A geometry that was ever replaced may be replaced in each frame.
            let is_alone = copies == 1 && drawn_copies == 1 && source.version() == 0;
            let instance = is_alone.then(|| &world.instance_rows()[last_instance as usize]);
            if self.geometries.get_mut(&key).is_some_and(|geometry| geometry.is_at_rest(instance)) {
                resting.push((last_instance, key));
            }
        }
        resting.sort_unstable_by_key(|&(slot, _)| slot);
        let candidate = |(slot, key): (u32, _)| {
            let instance = &world.instance_rows()[slot as usize];
            let (material, geometry) =
                (assets.materials.row(instance.material), &self.geometries[&key].source);
            Candidate { key, slot, instance, material, geometry }
        };
        let candidates: Vec<_> = resting.into_iter().map(candidate).collect();
        let built = self.merged.update(&candidates, self.anchor, immediate)?;
        self.unfitted.extend(built.map(|blas| BlasFit { blas, pose: None }));
        for Candidate { key, instance, .. } in candidates {
            uses[instance.geometry as usize].is_merged = self.merged.holds(key);
        }
        Ok(())
    }

    /// Gives a BLAS to each geometry and each pose that needs one, and writes the table.
    fn build_blases(
        &mut self,
        world: &RenderWorld,
        uses: &[SlotUse],
        rays: RayUse,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        let rigid = || {
            let slots = world.instances.assets.geometries.iter().map(|(slot, ..)| slot as usize);
            slots.filter_map(|slot| Some((slot, uses[slot].key?)))
        };
        let unbuilt: Vec<_> = rigid()
            .filter(|&(slot, _)| {
                rays == RayUse::Worlds || (uses[slot].drawn_copies > 0 && !uses[slot].is_merged)
            })
            .filter(|(_, key)| self.geometries[key].blas.is_none())
            .map(|(_, key)| (key, self.geometries[&key].source.clone()))
            .collect();
        // Building a few at a time keeps all cores busy, and bounds the memory.
        for group in unbuilt.chunks(4 * rayon::current_num_threads()) {
            let trees: Vec<_> =
                group.par_iter().map(|(_, source)| TriangleTree::of(source)).collect();
            for ((key, _), tree) in group.iter().zip(trees) {
                let blas = tree.upload(immediate)?;
                self.unfitted.push(BlasFit { blas: blas.clone(), pose: None });
                self.geometries.entry(*key).and_modify(|geometry| geometry.blas = Some(blas));
            }
        }

        let mut rows = vec![RayGeometry::zeroed(); uses.len()];
        for (slot, key) in rigid() {
            rows[slot] = self.geometries[&key].row(self.geometries[&key].blas.as_ref());
        }
        let mut previous = std::mem::take(&mut self.poses);
        for posed in world.instances.posed.values() {
            let geometry =
                uses[posed.posed_slot as usize].key.and_then(|key| self.geometries.get_mut(&key));
            let (Some(geometry), Some((buffer, pose_number))) = (geometry, posed.applied()) else {
                continue;
            };
            let known = previous.remove(&buffer.address());
            let is_fitted = known.as_ref().is_some_and(|known| known.pose_number == pose_number);
            let blas =
                known.map_or_else(|| geometry.posable_blas(immediate), |known| Ok(known.blas))?;
            if !is_fitted {
                let pose = Some([geometry.corners.address(), buffer.address()]);
                self.unfitted.push(BlasFit { blas: blas.clone(), pose });
            }
            rows[posed.posed_slot as usize] = geometry.row(Some(&blas));
            self.poses
                .insert(buffer.address(), PosedBlas { _buffer: buffer.clone(), blas, pose_number });
        }
        if rows != self.table.rows() {
            self.table.replace_all(rows);
        }
        Ok(())
    }

    fn plan_tlas(
        &mut self,
        world: &RenderWorld,
        mut leaves: Vec<u32>,
        uses: &[SlotUse],
        assets: &ResidentAssets,
    ) {
        let rows = world.instance_rows();
        leaves.retain(|&slot| !uses[rows[slot as usize].geometry as usize].is_merged);
        leaves.extend(self.merged.blas.is_some().then_some(NONE));
        self.refits = self.refits.saturating_add(1);
        if leaves != self.leaves || self.refits > leaves.len() / LEAVES_PER_REFIT {
            let bounds_of = |slot: u32| match rows.get(slot as usize) {
                Some(row) => {
                    instance_bounds(row, assets.geometries.table.rows()).unwrap_or(Bounds::EMPTY)
                }
                None => world.bounds(assets),
            };
            self.tlas.build(&leaves, bounds_of);
            (self.leaves, self.refits) = (leaves, 0);
        }
        self.tlas.set_emitters(self.emitters.iter().copied());
    }
}
