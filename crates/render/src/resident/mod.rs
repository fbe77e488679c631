//! Assets on the GPU. All scenes share them, under one memory budget.
//!
//! An asset leaves the GPU with its last handle. Over the budget, the assets that no world uses
//! leave too, least recently used first.

pub(crate) mod budget;
pub(crate) mod cdf;
pub(crate) mod classes;
pub(crate) mod environment;
pub(crate) mod geometry;
mod immediate;
pub(crate) mod material_shaders;
pub(crate) mod materials;
pub(crate) mod paints;
mod registry;
pub(crate) mod rig;
mod splats;
pub(crate) mod streaming;
pub(crate) mod table;
pub(crate) mod textures;

use std::hash::{DefaultHasher, Hash, Hasher};

use pyrolith_assets as assets;
use pyrolith_gpu::{Image, Sampler, SamplerDesc, Wrap};
use rustc_hash::FxHashSet;

use self::classes::Classes;
use self::environment::{EnvironmentId, Environments, PlacedEnvironment};
use self::geometry::ResidentGeometry;
pub(crate) use self::immediate::ImmediateContext;
use self::material_shaders::MaterialShaders;
use self::materials::ResidentMaterial;
pub(crate) use self::registry::AssetUses;
use self::registry::Registry;
use self::streaming::{Streamer, Uploads};
use self::textures::{ImageKey, Textures};
use crate::{Result, shaders};

pub(crate) type Geometries = Registry<assets::Geometry, shaders::Geometry, ResidentGeometry>;
pub(crate) type Materials = Registry<assets::Material, shaders::Material, ResidentMaterial>;

/// The geometries and materials that one world uses.
#[derive(Default)]
pub(crate) struct WorldAssets {
    pub geometries: AssetUses<assets::Geometry>,
    pub materials: AssetUses<assets::Material>,
}

/// All that the renderer keeps on the GPU apart from any scene.
pub(crate) struct ResidentAssets {
    pub geometries: Geometries,
    pub materials: Materials,
    textures: Textures,
    pub environments: Environments,
    pub classes: Classes,
    pub material_shaders: MaterialShaders,
    pub streamer: Streamer,
    /// The split-sum table of what a surface reflects of uniform light.
    pub brdf_lut: Image,
    /// A sampler that filters linearly and clamps.
    pub linear_sampler: Sampler,
    /// The number of the present frame, which is the clock for "least recently used".
    pub frame: u64,
    /// Grows when a geometry gains levels of detail, since that moves it under other worlds.
    pub lod_revision: u64,
}

/// An asset that no world uses, and that eviction may take.
enum Evictable {
    Geometry(u32),
    Image(ImageKey),
    Environment(EnvironmentId),
}

impl ResidentAssets {
    pub fn new(immediate: &mut ImmediateContext) -> Result<Self> {
        let brdf_lut = environment::brdf_lut(immediate)?;
        let device = &immediate.device;
        let mut clamped = SamplerDesc::default();
        clamped.wrap = [Wrap::Clamp; 2];
        Ok(Self {
            geometries: Registry::new(device, "geometries")?,
            materials: Registry::new(device, "materials")?,
            textures: Textures::default(),
            environments: Environments::default(),
            classes: Classes::default(),
            material_shaders: MaterialShaders::default(),
            streamer: Streamer::default(),
            brdf_lut,
            linear_sampler: Sampler::new(device, &clamped)?,
            frame: 0,
            lod_revision: 0,
        })
    }

    /// The memory that the assets take.
    pub fn bytes(&self) -> u64 {
        self.geometries.bytes()
            + self.materials.bytes()
            + self.textures.bytes()
            + self.environments.bytes()
    }

    /// Estimates the memory that uploading the rest of `used` will take. Images that it will find
    /// resident count as used now, so that making room does not evict them.
    pub fn missing_bytes(&self, used: &WorldAssets) -> u64 {
        let mut bytes = 0;
        for geometry in self.geometries.missing(&used.geometries) {
            bytes += geometry.get().bytes_in_memory() as u64;
        }
        let mut counted = FxHashSet::default();
        for material in self.materials.missing(&used.materials) {
            for (texture, is_srgb) in materials::textures_of(&material.get()) {
                if counted.insert((texture.image.id(), is_srgb)) {
                    bytes += self.textures.missing_bytes(&texture.image, is_srgb, self.frame);
                }
            }
        }
        bytes
    }

    /// A hash that changes when `environment` or any asset of `used` is edited, or gains levels of detail.
    pub fn fingerprint(&self, used: &WorldAssets, environment: PlacedEnvironment) -> u64 {
        let mut hasher = DefaultHasher::new();
        environment.key().hash(&mut hasher);
        for (slot, geometry, _) in used.geometries.iter() {
            (geometry.version(), self.geometries.row(slot).lod_cluster_count).hash(&mut hasher);
        }
        for (_, material, _) in used.materials.iter() {
            material.version().hash(&mut hasher);
            for (texture, _) in materials::textures_of(&material.get()) {
                texture.image.version().hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// Uploads the assets of `used` that are new or edited. The geometries in `lod_slots` get levels
    /// of detail. Within an `upload_budget`, large assets arrive in later frames.
    pub fn upload(
        &mut self,
        used: &WorldAssets,
        lod_slots: &FxHashSet<u32>,
        upload_budget: Option<u64>,
        immediate: &mut ImmediateContext,
    ) -> Result<()> {
        let Self { textures, classes, material_shaders, streamer, frame, .. } = self;
        streamer.begin_uploads(upload_budget);
        let ImmediateContext { device, uploader, .. } = immediate;
        let uploads = &mut Uploads { device, uploader, streamer, frame: *frame };
        geometry::refresh(
            &mut self.geometries,
            &used.geometries,
            lod_slots,
            &mut self.lod_revision,
            uploads,
        )?;
        let mut may_have_unused = false;
        for (slot, source, _) in used.materials.iter() {
            let version = source.version();
            if let Some(resident) = self.materials.get(slot)
                && resident.version == version
                && !resident.resources.images.iter().any(|image| image.is_stale())
            {
                continue;
            }
            let material = source.get();
            let fetched =
                materials::fetch(&material, classes, material_shaders, textures, uploads)?;
            may_have_unused |= match (&fetched, self.materials.get(slot)) {
                (Some((_, new)), Some(old)) => !new.uses_the_same_as(&old.resources),
                _ => true,
            };
            if let Some((row, resources)) = fetched {
                self.materials.set(slot, version, row, resources);
            }
        }
        // These look at the assets of all worlds, which an animated value must not cost.
        if may_have_unused {
            self.textures.find_unused();
            self.drop_unused_shaders();
        }
        Ok(())
    }

    /// Ends the uses in `used` that have no copy left, or `all` of them, as of `frame`.
    pub fn release(&mut self, used: &mut WorldAssets, all: bool, frame: u64) {
        for slot in used.geometries.take_unused(all) {
            self.geometries.release(slot, frame);
        }
        for slot in used.materials.take_unused(all) {
            if let Some(resident) = self.materials.get(slot) {
                for image in &resident.resources.images {
                    image.mark_used(frame);
                }
            }
            self.materials.release(slot, frame);
        }
    }

    /// Frees the assets whose last handle has gone.
    pub fn collect_garbage(&mut self) {
        self.geometries.collect_garbage();
        if self.materials.collect_garbage() {
            self.textures.find_unused();
            self.drop_unused_shaders();
        }
        self.textures.collect_garbage();
        self.environments.collect_garbage();
    }

    /// Frees assets that no world uses and that were last used no later than `frame`, oldest first,
    /// until the rest take at most `limit` bytes.
    pub fn evict(&mut self, frame: u64, limit: u64) {
        // A material is one row and quick to make again, but it pins its images.
        let materials: Vec<_> = self.materials.unused().collect();
        for (last_used, slot) in materials {
            if last_used <= frame {
                self.materials.remove(slot);
            }
        }
        self.textures.find_unused();

        let mut candidates = Vec::new();
        candidates
            .extend(self.geometries.unused().map(|(at, slot)| (at, Evictable::Geometry(slot))));
        candidates.extend(self.textures.unused().map(|(at, key)| (at, Evictable::Image(key))));
        candidates.extend(self.environments.all().map(|(at, id)| (at, Evictable::Environment(id))));
        candidates.sort_by_key(|&(last_used, _)| last_used);
        for (last_used, asset) in candidates {
            if last_used > frame || self.bytes() <= limit {
                break;
            }
            match asset {
                Evictable::Geometry(slot) => self.geometries.remove(slot),
                Evictable::Image(key) => self.textures.remove(key),
                Evictable::Environment(id) => self.environments.remove(id),
            }
        }
    }

    /// Whether [`evict`](Self::evict) could free anything that this frame does not need.
    pub fn has_unused(&self) -> bool {
        let is_old = |last_used| last_used < self.frame;
        self.geometries.unused().any(|(at, _)| is_old(at))
            || self.materials.unused().any(|(at, _)| is_old(at))
            || self.textures.unused().any(|(at, _)| is_old(at))
            || self.environments.all().any(|(at, _)| is_old(at))
    }

    fn drop_unused_shaders(&mut self) {
        let shaders = self.materials.resources().filter_map(|material| material.shader.as_ref());
        self.material_shaders.keep_only(shaders.map(|shader| shader.id));
    }
}
