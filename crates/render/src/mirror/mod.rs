//! Keeps a copy of the scene on the GPU, uploading only what the change log names.

mod annotations;
mod classes;
mod extent;
mod geometry;
mod instances;
mod lights;
mod materials;
mod moves;
mod parts;
mod poses;
mod registry;
mod rig;
mod simplifying;
mod streaming;
mod table;
mod texts;
mod textures;
mod usage;

use std::sync::OnceLock;

use glam::Quat;
use pyrolith_assets::internal::edit_count;
use pyrolith_assets::{self as assets, Bounds};
use pyrolith_gpu::{Device, Result, Uploader};
use pyrolith_graph::{BufferHandle, Graph};
use pyrolith_scene::{ChangeCursor, Changes, Scene};

use self::classes::Classes;
use self::instances::Instances;
use self::lights::Lights;
pub(crate) use self::parts::Part;
use self::registry::Registry;
pub(crate) use self::simplifying::Simplifies;
use self::streaming::{Streamer, Uploads};
use self::texts::Texts;
use self::textures::Textures;
pub(crate) use self::usage::GpuScene;
use self::usage::Usage;
use crate::deform::Deformations;
use crate::extending::materials::MaterialShaders;
use crate::shaders::{self, MATERIAL_IS_READY};

type Geometries = Registry<assets::Geometry, shaders::Geometry, geometry::MirroredGeometry>;
type Materials = Registry<assets::Material, shaders::Material, materials::MirroredMaterial>;

/// What the mirror needs to know of the frame that it is synced for.
#[derive(Clone, Copy)]
pub(crate) struct Outlook {
    /// The camera's, for billboards.
    pub rotation: Quat,
    /// Pixels for each point, for text.
    pub scale: f32,
    pub upload_budget: Option<u64>,
    pub simplifies: Simplifies,
    /// False if it only measures ground truth.
    pub is_lit: bool,
}

pub(crate) struct Mirror {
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
    simplifies: Simplifies,
    has_details: bool,
    /// What frames are made for, and what they would need in order to draw every material.
    usage: Usage,
    whole_usage: Usage,
    revision: u64,
    /// Whether the last poses were queued for a frame that may never have run.
    has_unconfirmed_poses: bool,
    bounds: OnceLock<Bounds>,
}

impl Mirror {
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
            simplifies: Simplifies::default(),
            has_details: false,
            usage: Usage::default(),
            whole_usage: Usage::default(),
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
        outlook: Outlook,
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
        if std::mem::replace(&mut self.simplifies, outlook.simplifies) != outlook.simplifies {
            self.assets_current_at = None;
        }
        let turned = self.instances.face(outlook.rotation);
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
                self.refresh_assets(uploader, outlook.upload_budget)?;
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
        if outlook.upload_budget.is_none() && self.is_holding_back() {
            self.admit_all();
        }
        self.material_shaders.refresh();
        self.lights.refresh(wants_key_light);
        self.texts.refresh(&self.device, uploader, outlook.scale)?;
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
        self.instances.looks.upload(&self.device, uploader)?;
        self.geometries.table.upload(&self.device, uploader)?;
        self.materials.table.upload(&self.device, uploader)?;
        self.lights.table.upload(&self.device, uploader)?;
        uploader.flush().map(drop)
    }

    /// Whether materials that were streamed in are left out, since a frame for them needs other pipelines.
    pub fn is_holding_back(&self) -> bool {
        self.usage != self.whole_usage
    }

    /// Lets frames draw every material that is on the GPU.
    pub fn admit_all(&mut self) {
        self.revision += u64::from(self.is_holding_back());
        self.usage = self.whole_usage;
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

    pub fn import(&self, graph: &mut Graph) -> GpuScene {
        GpuScene {
            instances: graph.import_buffer("instances", self.instances.table.buffer()),
            looks: graph.import_buffer("looks", self.instances.looks.buffer()),
            geometries: graph.import_buffer("geometries", self.geometries.table.buffer()),
            materials: graph.import_buffer("materials", self.materials.table.buffer()),
            lights: graph.import_buffer("lights", self.lights.table.buffer()),
            directional_light_count: self.lights.directional_count,
            unranged_light_count: self.lights.unranged_count,
            usage: self.usage,
            texture_features: textures::features(&self.device),
            instance_count: self.instances.table.rows().len() as u32,
            cluster_count: self.cluster_count,
            has_details: self.has_details,
            has_outlines: self.instances.has_outlines(),
            awaits_materials: self.current_at().is_none(),
        }
    }

    /// As it will be once all is admitted.
    pub fn import_whole(&self, graph: &mut Graph) -> GpuScene {
        GpuScene { usage: self.whole_usage, ..self.import(graph) }
    }

    fn refresh_assets(&mut self, uploader: &mut Uploader, budget: Option<u64>) -> Result<()> {
        let was_streaming = self.streamer.is_busy() || self.is_holding_back();
        let Self { device, textures, classes, material_shaders, streamer, usage, .. } = self;
        streamer.begin_frame(budget);
        let uploads = &mut Uploads { device, uploader, streamer };
        if geometry::refresh(&mut self.geometries, self.simplifies, uploads)? {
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
            .map(|(row, users)| u64::from(row.cluster_count.max(row.detail_count)) * users);
        self.cluster_count = clusters.sum();
        self.has_details = self.geometries.in_use().any(|(row, _)| row.detail_count > 0);
        self.whole_usage = Usage::of(&self.geometries, &self.materials);
        if !was_streaming && !self.streamer.is_waiting() || budget.is_none() {
            self.usage = self.whole_usage;
        }
        if !self.is_holding_back() {
            self.admit_all();
        }
        Ok(())
    }
}
