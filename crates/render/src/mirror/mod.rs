//! Keeps a copy of the scene on the GPU, uploading only what the change log names.

mod classes;
mod geometry;
mod instances;
mod lights;
mod materials;
mod poses;
mod registry;
mod rig;
mod table;
mod textures;

use std::sync::OnceLock;

use pyrolith_assets::{self as assets, Bounds, edit_count};
use pyrolith_gpu::{Device, Result, Uploader};
use pyrolith_graph::{Bindings, BufferHandle, Graph};
use pyrolith_scene::{ChangeCursor, Changes, Scene};

use self::classes::Classes;
use self::instances::Instances;
use self::lights::Lights;
use self::registry::Registry;
use self::textures::Textures;
use crate::deform::Deformations;
use crate::shaders::{
    self, FEATURE_POINTS_AND_LINES, FEATURE_TRANSMISSION, IS_LINES, IS_POINTS, LIST_LAYERED,
    SceneTables, bits,
};

type Geometries = Registry<assets::Geometry, shaders::Geometry, geometry::MirroredGeometry>;
type Materials = Registry<assets::Material, shaders::Material, materials::Images>;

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
    pub classes: Classes,
    usage: Usage,
    revision: u64,
    /// Whether the last poses were queued for a frame that may never have run.
    has_unconfirmed_poses: bool,
    bounds: OnceLock<Bounds>,
}

/// What the assets in use add up to.
#[derive(Default)]
struct Usage {
    cluster_count: u64,
    lists: u32,
    shape_features: u32,
    layered_features: u32,
    veil_features: Option<u32>,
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
            classes: Classes::default(),
            usage: Usage::default(),
            revision: 0,
            has_unconfirmed_poses: false,
            bounds: OnceLock::new(),
        })
    }

    /// A scene that has not changed costs the same whatever its size. Returns the poses that the
    /// next frame must apply.
    pub fn sync(
        &mut self,
        scene: &Scene,
        wants_key_light: bool,
        uploader: &mut Uploader,
    ) -> Result<Deformations> {
        let everything;
        let changed = match scene.changes_since(&mut self.cursor) {
            Changes::Entities(changed) if !self.has_unconfirmed_poses => changed,
            _ => {
                self.instances.clear(&mut self.geometries, &mut self.materials);
                self.lights.clear();
                self.assets_current_at = None;
                everything = scene.entities();
                &everything
            }
        };
        let (edits, mut deformations) = (Some(edit_count()), Deformations::default());
        if !changed.is_empty() || self.assets_current_at != edits {
            self.revision += 1;
            self.bounds.take();
            self.instances.motions.replace_all(Vec::new());
            for &entity in changed {
                if self.instances.update(scene, entity, &mut self.geometries, &mut self.materials) {
                    self.assets_current_at = None;
                }
                self.lights.update(scene, entity);
            }
            if self.assets_current_at != edits {
                self.assets_current_at = None;
                self.refresh_assets(uploader)?;
                self.assets_current_at = edits;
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
        self.lights.refresh(wants_key_light);

        self.instances.table.upload(&self.device, uploader)?;
        self.instances.motions.upload(&self.device, uploader)?;
        self.geometries.table.upload(&self.device, uploader)?;
        self.materials.table.upload(&self.device, uploader)?;
        self.lights.table.upload(&self.device, uploader)?;
        uploader.flush()?;
        Ok(deformations)
    }

    /// Says that the frame which applies the last poses was submitted.
    pub fn confirm_poses(&mut self) {
        self.has_unconfirmed_poses = false;
    }

    /// Grows with each sync that finds a change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn lights(&self) -> &Lights {
        &self.lights
    }

    /// A box around all that is drawn, which need not be tight.
    pub fn bounds(&self) -> Bounds {
        *self.bounds.get_or_init(|| self.instances.bounds(&self.geometries))
    }

    /// Where the instances that the last revision moved were before it, and how many they are.
    pub fn import_motions(&self, graph: &mut Graph) -> (BufferHandle, u32) {
        let motions = &self.instances.motions;
        (graph.import_buffer("motions", motions.buffer()), motions.rows().len() as u32)
    }

    fn refresh_assets(&mut self, uploader: &mut Uploader) -> Result<()> {
        let Self { device, textures, classes, .. } = self;
        self.geometries.refresh(|_| false, |source| geometry::upload(device, uploader, source))?;
        self.materials.refresh(
            |images| images.iter().any(|image| image.is_stale()),
            |source| {
                materials::upload(source, classes, textures::features(device), |t, srgb| {
                    textures.upload(device, uploader, t, srgb)
                })
            },
        )?;
        textures.forget_unused();

        let geometries = || self.geometries.in_use();
        let materials = || self.materials.in_use().map(|(row, _)| row);
        let has_points_or_lines =
            geometries().any(|(row, _)| row.flags & (IS_POINTS | IS_LINES) != 0);
        let layered = || materials().filter(|row| row.list == LIST_LAYERED).map(|row| row.features);
        self.usage = Usage {
            cluster_count: geometries()
                .map(|(row, users)| u64::from(row.cluster_count) * users)
                .sum(),
            lists: materials().fold(0, |lists, row| lists | 1 << row.list),
            shape_features: bits([(FEATURE_POINTS_AND_LINES, has_points_or_lines)]),
            layered_features: layered().fold(0, |all, own| all | own),
            veil_features: layered()
                .filter(|own| own & FEATURE_TRANSMISSION == 0)
                .reduce(|all, own| all | own),
        };
        let opaque = materials().filter(|row| row.list != LIST_LAYERED);
        classes.set_in_use(opaque.map(|row| row.shading_class));
        Ok(())
    }

    pub fn import(&self, graph: &mut Graph) -> GpuScene {
        GpuScene {
            instances: graph.import_buffer("instances", self.instances.table.buffer()),
            geometries: graph.import_buffer("geometries", self.geometries.table.buffer()),
            materials: graph.import_buffer("materials", self.materials.table.buffer()),
            lights: graph.import_buffer("lights", self.lights.table.buffer()),
            directional_light_count: self.lights.directional_count,
            unranged_light_count: self.lights.unranged_count,
            texture_features: textures::features(&self.device),
            instance_count: self.instances.table.rows().len() as u32,
            cluster_count: self.usage.cluster_count,
            lists_in_use: self.usage.lists,
            shape_features: self.usage.shape_features,
            layered_features: self.usage.layered_features,
            veil_features: self.usage.veil_features,
        }
    }
}

/// The mirror as one graph sees it. Each table stands for all that its rows refer to.
#[derive(Clone, Copy)]
pub(crate) struct GpuScene {
    instances: BufferHandle,
    geometries: BufferHandle,
    materials: BufferHandle,
    lights: BufferHandle,
    directional_light_count: u32,
    unranged_light_count: u32,
    /// What a shader needs in order to load any of the triangles.
    pub shape_features: u32,
    /// All that the blended and transmissive materials need.
    pub layered_features: u32,
    /// The same for those that are only blended, if there are any.
    pub veil_features: Option<u32>,
    /// What a shader needs in order to sample textures.
    pub texture_features: u32,
    /// Vacant slots included.
    pub instance_count: u32,
    /// Over all instances.
    pub cluster_count: u64,
    lists_in_use: u32,
}

impl GpuScene {
    pub fn read(&self, pass: &mut Bindings) -> SceneTables {
        SceneTables {
            instances: pass.read(self.instances),
            geometries: pass.read(self.geometries),
            materials: pass.read(self.materials),
            lights: pass.read(self.lights),
            directional_light_count: self.directional_light_count,
            unranged_light_count: self.unranged_light_count,
        }
    }

    /// Declares a write to the vertices and clusters of posed geometries.
    pub fn write_geometries(&self, pass: &mut Bindings) {
        pass.write(self.geometries);
    }

    pub fn has_glass(&self) -> bool {
        self.layered_features & FEATURE_TRANSMISSION != 0
    }

    pub fn uses_list(&self, list: u32) -> bool {
        self.lists_in_use & 1 << list != 0
    }
}
