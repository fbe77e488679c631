//! A world for each scene that has been drawn, for as long as the scene lives and the budget allows.

use std::sync::Weak;

use pyrolith_gpu::Device;
use pyrolith_scene::Scene;

use super::{Choices, RayUse, RenderWorld, SyncOptions};
use crate::resident::budget::MemoryBudget;
use crate::resident::environment::PlacedEnvironment;
use crate::resident::{ImmediateContext, ResidentAssets};
use crate::{Environment, Result, Settings};

pub(crate) struct WorldCache {
    /// Least recently drawn first. The last is the active one.
    entries: Vec<Entry>,
    pub budget: MemoryBudget,
}

struct Entry {
    scene: Weak<()>,
    world: RenderWorld,
    last_used: u64,
    /// The world's memory when another took its place as the active one.
    idle_bytes: u64,
}

impl WorldCache {
    pub fn new(device: &Device) -> Self {
        Self { entries: Vec::new(), budget: MemoryBudget::new(device) }
    }

    /// The world of the scene that was synced last.
    pub fn active(&self) -> Option<&RenderWorld> {
        self.entries.last().map(|entry| &entry.world)
    }

    /// The memory that worlds and assets take, which is what the budget limits.
    pub fn resident_bytes(&self, assets: &ResidentAssets) -> u64 {
        self.world_bytes() + assets.bytes()
    }

    /// Makes the world of `scene` the active one, brings it up to date, and uploads its assets.
    pub fn sync(
        &mut self,
        scene: &Scene,
        settings: &Settings,
        options: SyncOptions,
        choices: &Choices,
        assets: &mut ResidentAssets,
        immediate: &mut ImmediateContext,
    ) -> Result<&mut RenderWorld> {
        assets.frame += 1;
        for entry in self.entries.extract_if(.., |entry| entry.scene.strong_count() == 0) {
            entry.release(assets);
        }
        let world = self.activate(scene, assets.frame, &immediate.device)?;
        let has_changed = world.read_changes(scene, settings, options, choices, assets);
        assets.collect_garbage();

        let sources = || std::iter::once(&settings.environment).chain(&choices.environments);
        let environments = || sources().map(|source| PlacedEnvironment::new(source, settings));
        let mut incoming = world.missing_bytes(assets);
        for environment in environments() {
            incoming += assets.environments.missing_bytes(environment, assets.frame);
        }
        if self.has_evictable(assets) {
            if incoming > 0 {
                self.budget.refresh(&immediate.device);
            }
            let has_evicted = self.evict(self.budget.bytes().saturating_sub(incoming), assets);
            if has_evicted && incoming > 0 {
                immediate.wait_for_freed_memory()?;
            }
        }

        for environment in environments() {
            let needs_cdf = options.rays != RayUse::None;
            assets.environments.upload(environment, needs_cdf, assets.frame, immediate)?;
        }
        // Many worlds put their own environments' lights in this row, so it has the largest of them.
        let lights = &mut self.active_mut().lights;
        let wants_key_light = lights.wants_key_light();
        let light = environments()
            .filter_map(|environment| assets.environments.light(environment, wants_key_light))
            .max_by(|a, b| a.0.angular_diameter.total_cmp(&b.0.angular_diameter));
        let has_sun = environments().any(|own| assets.environments.light(own, false).is_some());
        let has_studio = sources().any(|own| *own == Environment::Studio);
        lights.refresh(light, wants_key_light && has_studio && !has_sun);
        self.active_mut().update(scene, settings, options, has_changed, assets, immediate)?;
        if assets.streamer.has_unclaimed()
            && self.entries.iter().all(|entry| entry.world.asset_revision.is_some())
        {
            assets.streamer.drop_unclaimed();
        }
        if incoming > 0 {
            // The estimate leaves out levels of detail and poses.
            self.evict(self.budget.bytes(), assets);
        }
        Ok(self.active_mut())
    }

    /// Notes that the frame for the last sync was submitted.
    pub fn confirm(&mut self) {
        self.active_mut().confirm();
    }

    /// Frees idle worlds and unused assets, least recently used first, until at most `limit` bytes
    /// are resident. The active world and its assets always stay. Returns whether any memory was freed.
    pub fn evict(&mut self, limit: u64, assets: &mut ResidentAssets) -> bool {
        let before = self.resident_bytes(assets);
        let mut resident = before;
        while resident > limit {
            let oldest_idle = (self.entries.len() > 1).then(|| self.entries[0].last_used);
            let newest_to_evict = oldest_idle.unwrap_or(assets.frame.saturating_sub(1));
            assets.evict(newest_to_evict, limit.saturating_sub(self.world_bytes()));
            resident = self.resident_bytes(assets);
            if resident <= limit || oldest_idle.is_none() {
                break;
            }
            self.entries.remove(0).release(assets);
            resident = self.resident_bytes(assets);
        }
        resident < before
    }

    fn has_evictable(&self, assets: &ResidentAssets) -> bool {
        self.entries.len() > 1 || assets.has_unused()
    }

    fn activate(&mut self, scene: &Scene, frame: u64, device: &Device) -> Result<&mut RenderWorld> {
        let lifetime = scene.lifetime();
        let index = self.entries.iter().rposition(|entry| entry.scene.ptr_eq(&lifetime));
        if index.is_none_or(|index| index + 1 < self.entries.len()) {
            if let Some(previous) = self.entries.last_mut() {
                previous.idle_bytes = previous.world.bytes();
            }
            let entry = match index {
                Some(index) => self.entries.remove(index),
                None => {
                    let world = RenderWorld::new(device)?;
                    Entry { scene: lifetime, world, last_used: frame, idle_bytes: 0 }
                }
            };
            self.entries.push(entry);
        }
        let entry = self.entries.last_mut().expect("the scene has just been given an entry");
        entry.last_used = frame;
        Ok(&mut entry.world)
    }

    fn active_mut(&mut self) -> &mut RenderWorld {
        &mut self.entries.last_mut().expect("eviction keeps the active world").world
    }

    fn world_bytes(&self) -> u64 {
        let Some((active, idle)) = self.entries.split_last() else { return 0 };
        active.world.bytes() + idle.iter().map(|entry| entry.idle_bytes).sum::<u64>()
    }
}

impl Entry {
    fn release(self, assets: &mut ResidentAssets) {
        self.world.instances.release(assets, self.last_used);
    }
}
