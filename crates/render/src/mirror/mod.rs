//! Keeps a copy of the scene on the GPU, uploading only what the change log names.

mod classes;
mod geometry;
mod instances;
mod lights;
mod materials;
mod registry;
mod table;
mod textures;

use pyrolith_assets::{self as assets, edit_count};
use pyrolith_gpu::{Buffer, Device, Result, Uploader};
use pyrolith_graph::{Bindings, BufferHandle, Graph};
use pyrolith_scene::{ChangeCursor, Changes, Scene};

pub(crate) use self::classes::Classes;
use self::instances::Instances;
use self::lights::Lights;
use self::registry::Registry;
use self::textures::Textures;
use crate::shaders::{self, SceneTables};

type Geometries = Registry<assets::Geometry, shaders::Geometry, Buffer>;
type Materials = Registry<assets::Material, shaders::Material, materials::Images>;

pub(crate) struct Mirror {
    device: Device,
    uploader: Uploader,
    cursor: ChangeCursor,
    /// The edit count at which the assets were last up to date. `None` if others are now in use.
    assets_current_at: Option<u64>,
    instances: Instances,
    geometries: Geometries,
    materials: Materials,
    textures: Textures,
    lights: Lights,
    pub classes: Classes,
    cluster_count: u64,
    lists_in_use: u32,
}

impl Mirror {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            uploader: Uploader::new(device)?,
            cursor: ChangeCursor::default(),
            assets_current_at: None,
            instances: Instances::new(device)?,
            geometries: Registry::new(device, "geometries")?,
            materials: Registry::new(device, "materials")?,
            textures: Textures::default(),
            lights: Lights::new(device)?,
            classes: Classes::default(),
            cluster_count: 0,
            lists_in_use: 0,
        })
    }

    /// A scene that has not changed costs the same whatever its size.
    pub fn sync(&mut self, scene: &Scene, wants_key_light: bool) -> Result<()> {
        let everything;
        let changed = match scene.changes_since(&mut self.cursor) {
            Changes::Entities(changed) => changed,
            Changes::Everything => {
                self.instances.clear(&mut self.geometries, &mut self.materials);
                self.lights.clear();
                self.assets_current_at = None;
                everything = scene.entities();
                &everything
            }
        };
        for &entity in changed {
            if self.instances.update(scene, entity, &mut self.geometries, &mut self.materials) {
                self.assets_current_at = None;
            }
            self.lights.update(scene, entity);
        }
        self.lights.refresh(wants_key_light);
        let edits = Some(edit_count());
        if self.assets_current_at != edits {
            self.refresh_assets()?;
            self.assets_current_at = edits;
        }

        let Self { device, uploader, .. } = self;
        self.instances.table.upload(device, uploader)?;
        self.geometries.table.upload(device, uploader)?;
        self.materials.table.upload(device, uploader)?;
        self.lights.table.upload(device, uploader)?;
        uploader.flush()
    }

    fn refresh_assets(&mut self) -> Result<()> {
        let Self { device, uploader, textures, classes, .. } = self;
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

        let clusters =
            self.geometries.in_use().map(|(row, users)| u64::from(row.cluster_count) * users);
        self.cluster_count = clusters.sum();
        self.lists_in_use = self.materials.in_use().fold(0, |bits, (row, _)| bits | 1 << row.list);
        classes.set_in_use(self.materials.in_use().map(|(row, _)| row.shading_class));
        Ok(())
    }

    pub fn import(&self, graph: &mut Graph) -> GpuScene {
        GpuScene {
            instances: graph.import_buffer("instances", self.instances.table.buffer()),
            geometries: graph.import_buffer("geometries", self.geometries.table.buffer()),
            materials: graph.import_buffer("materials", self.materials.table.buffer()),
            lights: graph.import_buffer("lights", self.lights.table.buffer()),
            directional_light_count: self.lights.directional_count,
            light_count: self.lights.table.rows().len() as u32,
            texture_features: textures::features(&self.device),
            instance_count: self.instances.table.rows().len() as u32,
            cluster_count: self.cluster_count,
            lists_in_use: self.lists_in_use,
        }
    }
}

/// The mirror as one graph sees it. What the tables refer to never changes once it is uploaded.
#[derive(Clone, Copy)]
pub(crate) struct GpuScene {
    instances: BufferHandle,
    geometries: BufferHandle,
    materials: BufferHandle,
    lights: BufferHandle,
    directional_light_count: u32,
    light_count: u32,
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
            light_count: self.light_count,
        }
    }

    pub fn uses_list(&self, list: u32) -> bool {
        self.lists_in_use & 1 << list != 0
    }
}
