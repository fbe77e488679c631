//! Keeps a copy of the scene on the GPU, uploading only what the change log names.

mod aov_tables;
mod bounds;
mod drawn;
mod instances;
mod lights;
mod lod_policy;
mod moves;
mod poses;
pub(crate) mod ray_scene;
mod texts;
mod usage;

use std::sync::OnceLock;

use glam::Quat;
use pyrolith_assets::{self as assets, Bounds, edit_count};
use pyrolith_gpu::{Device, Result, Uploader};
use pyrolith_graph::{BufferHandle, Graph};
use pyrolith_scene::{ChangeCursor, Changes, Scene};

pub(crate) use self::drawn::DrawnInstance;
use self::instances::Instances;
use self::lights::Lights;
pub(crate) use self::lod_policy::LodPolicy;
use self::texts::Texts;
use self::usage::PipelineNeeds;
pub(crate) use self::usage::SceneBindings;
use crate::passes::skinning::Deformations;
use crate::resident::classes::Classes;
use crate::resident::material_shaders::MaterialShaders;
use crate::resident::registry::Registry;
use crate::resident::streaming::{Streamer, Uploads};
use crate::resident::textures::Textures;
use crate::resident::{geometry, materials, textures};
use crate::shaders::{self, MATERIAL_IS_READY};

pub(crate) type Geometries =
    Registry<assets::Geometry, shaders::Geometry, geometry::ResidentGeometry>;
type Materials = Registry<assets::Material, shaders::Material, materials::ResidentMaterial>;

/// What the mirror needs to know of the frame that it is synced for.
#[derive(Clone, Copy)]
pub(crate) struct SyncOptions {
    /// The camera's, for billboards.
    pub rotation: Quat,
    /// Pixels for each point, for text.
    pub scale: f32,
    pub upload_budget: Option<u64>,
    pub lod_policy: LodPolicy,
    /// False if it only measures ground truth.
    pub is_lit: bool,
}

pub(crate) struct RenderWorld {
    device: Device,
    cursor: ChangeCursor,
    /// The edit count at which the assets were last up to date. `None` if others are now in use.
    assets_current_at: Option<u64>,
    instances: Instances,
    geometries: Geometries,
    materials: Materials,
    textures: Textures,
    lights: Lights,
    texts: Texts,
    streamer: Streamer,
    pub classes: Classes,
    pub material_shaders: MaterialShaders,
    cluster_count: u64,
    lod_policy: LodPolicy,
    has_lod: bool,
    /// What frames are made for, and what they would need in order to draw every material.
    usage: PipelineNeeds,
    full_needs: PipelineNeeds,
    revision: u64,
    /// Whether the last poses were queued for a frame that may never have run.
    has_unconfirmed_poses: bool,
    bounds: OnceLock<Bounds>,
}

impl RenderWorld {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            cursor: ChangeCursor::default(),
            assets_current_at: None,
            instances: Instances::new(device)?,
            geometries: Registry::new(device, "geometries")?,
            materials: Registry::new(device, "materials")?,
            textures: Textures::default(),
            lights: Lights::new(device)?,
            texts: Texts::default(),
            streamer: Streamer::default(),
            classes: Classes::default(),
            material_shaders: MaterialShaders::default(),
            cluster_count: 0,
            lod_policy: LodPolicy::default(),
            has_lod: false,
            usage: PipelineNeeds::default(),
            full_needs: PipelineNeeds::default(),
            revision: 0,
            has_unconfirmed_poses: false,
            bounds: OnceLock::new(),
        })
    }

    /// A scene that has not changed costs the same whatever its size. Returns the poses that the
    /// next frame must apply, after an [`upload`](Self::upload).
    pub fn sync(
        &mut self,
        scene: &Scene,
        options: SyncOptions,
        wants_key_light: bool,
        uploader: &mut Uploader,
    ) -> Result<Deformations> {
        let (since, mut everything) = (self.cursor, None);
        let change_count = match scene.changes_since(&mut self.cursor) {
            Changes::Entities(changed) if !self.has_unconfirmed_poses => changed.len(),
            _ => {
                self.instances.clear(&mut self.geometries, &mut self.materials);
                self.lights.clear();
                self.texts.clear();
                self.assets_current_at = None;
                everything.insert(scene.entities()).len()
            }
        };
        if std::mem::replace(&mut self.lod_policy, options.lod_policy) != options.lod_policy {
            self.assets_current_at = None;
        }
        let turned = self.instances.face(options.rotation);
        let (edits, mut deformations) = (Some(edit_count()), Deformations::default());
        if change_count > 0 || !turned.is_empty() || self.assets_current_at != edits {
            self.revision += 1;
            self.bounds.take();
            self.instances.begin_change();
            // After a fresh start there is no change left to follow.
            let since = if everything.is_some() { self.cursor } else { since };
            for entity in
                everything.into_iter().flatten().chain(scene.edited_since(since)).chain(turned)
            {
                if self.instances.update(scene, entity, &mut self.geometries, &mut self.materials) {
                    self.assets_current_at = None;
                }
                self.lights.update(scene, entity);
                self.texts.update(scene, entity);
            }
            self.instances.keep_in_order();
            self.instances.follow_moves(scene, since, change_count);
            self.lights.follow_moves(scene);
            if self.assets_current_at != edits {
                self.assets_current_at = None;
                self.refresh_assets(uploader, options.upload_budget)?;
                self.assets_current_at = edits.filter(|_| !self.streamer.is_busy());
            }
            self.has_unconfirmed_poses = true;
            self.instances.update_poses(
                &self.device,
                scene,
                &mut self.geometries,
                &mut deformations,
            )?;
            self.has_unconfirmed_poses = !deformations.is_empty();
        }
        if options.upload_budget.is_none() && self.is_holding_back() {
            self.admit_all();
        }
        self.material_shaders.refresh();
        self.lights.refresh(wants_key_light);
        self.texts.refresh(&self.device, uploader, options.scale)?;
        Ok(deformations)
    }

    /// Sends the moves, and returns the graph that applies them if there are any. That must be
    /// submitted before the other rows are [sent](Self::upload).
    pub fn upload_moves(&mut self, uploader: &mut Uploader) -> Result<Option<Graph>> {
        let Instances { table, motions, queued_moves, .. } = &mut self.instances;
        motions.upload(&self.device, uploader)?;
        if (*queued_moves).is_empty() {
            return Ok(None);
        }
        uploader.flush()?;
        Ok(Some(moves::apply(table, motions, queued_moves.clone())))
    }

    /// Sends the rows that have changed.
    pub fn upload(&mut self, uploader: &mut Uploader) -> Result<()> {
        self.instances.queued_moves = 0..0;
        self.instances.table.upload(&self.device, uploader)?;
        self.instances.instance_shading.upload(&self.device, uploader)?;
        self.geometries.table.upload(&self.device, uploader)?;
        self.materials.table.upload(&self.device, uploader)?;
        self.lights.table.upload(&self.device, uploader)?;
        uploader.flush().map(drop)
    }

    /// Whether materials that were streamed in are left out, since a frame for them needs other pipelines.
    pub fn is_holding_back(&self) -> bool {
        self.usage != self.full_needs
    }

    /// Lets frames draw every material that is on the GPU.
    pub fn admit_all(&mut self) {
        self.revision += u64::from(self.is_holding_back());
        self.usage = self.full_needs;
        self.materials.change_rows(|_, _, row| row.flags |= MATERIAL_IS_READY);
    }

    /// Says that the frame which applies the last poses was submitted.
    pub fn confirm_poses(&mut self) {
        self.has_unconfirmed_poses = false;
    }

    /// Grows with each sync that finds a change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The place in the scene's log and the count of asset edits, if all up to there is drawn.
    pub fn current_at(&self) -> Option<(ChangeCursor, u64)> {
        self.assets_current_at.filter(|_| !self.is_holding_back()).map(|edits| (self.cursor, edits))
    }

    pub fn lights(&self) -> &Lights {
        &self.lights
    }

    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    /// A box around all that is drawn, which need not be tight.
    pub fn bounds(&self) -> Bounds {
        *self.bounds.get_or_init(|| {
            let Instances { extent, table, .. } = &self.instances;
            extent.bounds(table.rows(), self.geometries.table.rows())
        })
    }

    /// Where the instances that the last revision moved were before it, and how many they are.
    pub fn import_motions(&self, graph: &mut Graph) -> (BufferHandle, u32) {
        let motions = &self.instances.motions;
        (graph.import_buffer("motions", motions.buffer()), motions.rows().len() as u32)
    }

    pub fn import(&self, graph: &mut Graph) -> SceneBindings {
        SceneBindings {
            instances: graph.import_buffer("instances", self.instances.table.buffer()),
            instance_shading: graph
                .import_buffer("looks", self.instances.instance_shading.buffer()),
            geometries: graph.import_buffer("geometries", self.geometries.table.buffer()),
            materials: graph.import_buffer("materials", self.materials.table.buffer()),
            lights: graph.import_buffer("lights", self.lights.table.buffer()),
            directional_light_count: self.lights.directional_count,
            unranged_light_count: self.lights.unranged_count,
            usage: self.usage,
            texture_features: textures::features(&self.device),
            instance_count: self.instances.table.rows().len() as u32,
            cluster_count: self.cluster_count,
            has_lod: self.has_lod,
            has_outlines: self.instances.has_outlines(),
            awaits_materials: self.current_at().is_none(),
        }
    }

    /// As it will be once all is admitted.
    pub fn import_whole(&self, graph: &mut Graph) -> SceneBindings {
        SceneBindings { usage: self.full_needs, ..self.import(graph) }
    }

    fn refresh_assets(&mut self, uploader: &mut Uploader, budget: Option<u64>) -> Result<()> {
        let was_streaming = self.streamer.is_busy() || self.is_holding_back();
        let Self { device, textures, classes, material_shaders, streamer, usage, .. } = self;
        streamer.begin_frame(budget);
        let uploads = &mut Uploads { device, uploader, streamer };
        if geometry::refresh(&mut self.geometries, self.lod_policy, uploads)? {
            self.instances.extent.forget_all();
        }
        self.materials.refresh(
            |_, owned| owned.images.iter().any(|image| image.is_stale()),
            |source, _| {
                let version = source.version();
                let fetched =
                    materials::fetch(&source.get(), classes, material_shaders, textures, uploads)?;
                Ok(fetched.map(|(mut row, owned)| {
                    row.flags |= if usage.covers(&row) { MATERIAL_IS_READY } else { 0 };
                    (version, row, owned)
                }))
            },
        )?;
        material_shaders.set_uses(self.materials.owned().filter_map(|owned| owned.shader.as_ref()));
        streamer.end_frame();
        textures.forget_unused(streamer.is_waiting());

        let clusters = self
            .geometries
            .in_use()
            .map(|(row, users)| u64::from(row.cluster_count.max(row.lod_cluster_count)) * users);
        self.cluster_count = clusters.sum();
        self.has_lod = self.geometries.in_use().any(|(row, _)| row.lod_cluster_count > 0);
        self.full_needs = PipelineNeeds::of(&self.geometries, &self.materials);
        if !was_streaming && !self.streamer.is_waiting() || budget.is_none() {
            self.usage = self.full_needs;
        }
        if !self.is_holding_back() {
            self.admit_all();
        }
        Ok(())
    }
}
