//! A world's tables, as one graph sees them.

use pyrolith_gpu::Device;
use pyrolith_graph::{Bindings, BufferHandle, Graph};

use super::{PipelineNeeds, RenderWorld, SplatTotals};
use crate::resident::{ResidentAssets, textures};
use crate::shaders::SceneTables;

/// A world and its assets in one graph. Each table stands for all that its rows refer to.
#[derive(Clone, Copy)]
pub(crate) struct SceneBindings {
    pub instances: BufferHandle,
    pub instance_shading: BufferHandle,
    pub geometries: BufferHandle,
    pub materials: BufferHandle,
    pub lights: BufferHandle,
    /// A bit for each geometry that is drawn with levels of detail, if any is.
    pub lod_geometries: Option<BufferHandle>,
    pub needs: PipelineNeeds,
    /// The features that a shader needs in order to sample textures.
    pub texture_features: u32,
    /// The number of instance slots, vacant ones included.
    pub instance_count: u32,
    /// The clusters of all instances, at all levels of detail.
    pub cluster_count: u64,
    /// The instances that may show splats, and their number, if there are any.
    pub cloud_slots: Option<(BufferHandle, u32)>,
    pub splats: SplatTotals,
    pub has_outlines: bool,
    /// Whether some materials are not ready, so that culling must leave out their instances.
    pub awaits_materials: bool,
}

impl RenderWorld {
    pub fn import(
        &self,
        graph: &mut Graph,
        assets: &ResidentAssets,
        device: &Device,
    ) -> SceneBindings {
        let has_lod = !self.lod_geometries.rows().is_empty();
        SceneBindings {
            instances: self.instances.table.import(graph),
            instance_shading: self.instances.shading.import(graph),
            geometries: assets.geometries.table.import(graph),
            materials: assets.materials.table.import(graph),
            lights: self.lights.table.import(graph),
            lod_geometries: has_lod.then(|| self.lod_geometries.import(graph)),
            needs: self.needs,
            texture_features: textures::features(device),
            instance_count: self.instances.table.rows().len() as u32,
            cluster_count: self.cluster_count,
            cloud_slots: self.clouds.upload(graph),
            splats: self.clouds.totals,
            has_outlines: self.instances.has_outlines(),
            awaits_materials: self.current_at().is_none(),
        }
    }

    /// What frames will need once [all materials are admitted](Self::admit_all_materials).
    pub fn full_needs(&self) -> PipelineNeeds {
        self.full_needs
    }

    /// The previous transforms of the instances that the last revision moved, and their number.
    pub fn import_motions(&self, graph: &mut Graph) -> (BufferHandle, u32) {
        let motions = &self.instances.motions;
        (motions.import(graph), motions.rows().len() as u32)
    }
}

impl SceneBindings {
    pub fn has_splats(&self) -> bool {
        self.splats.count > 0
    }

    /// Whether the scene has splats and no mesh. They are filtered, so one sample is enough.
    pub fn has_only_splats(&self) -> bool {
        self.has_splats() && self.cluster_count == 0
    }

    /// Whether rays can meet all that the scene has. They meet no point, line or splat.
    pub fn is_all_traceable(&self) -> bool {
        !self.needs.has_points_or_lines() && !self.has_splats()
    }

    pub fn read(&self, pass: &mut Bindings) -> SceneTables {
        SceneTables {
            instances: pass.read(self.instances),
            instance_shading: pass.read(self.instance_shading),
            geometries: pass.read(self.geometries),
            materials: pass.read(self.materials),
        }
    }
}
