//! What the assets in use add up to, which decides a frame's passes and pipelines.

use pyrolith_graph::{Bindings, BufferHandle};

use super::{Geometries, Materials};
use crate::shaders::{
    FEATURE_POINTS_AND_LINES, FEATURE_TRANSMISSION, IS_LINES, IS_POINTS, LIST_LAYERED, Material,
    SceneTables, bits,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct PipelineNeeds {
    /// A bit for each list of triangles.
    lists: u32,
    /// A bit for each class of opaque material.
    pub classes: u32,
    /// What a shader needs in order to load any of the triangles.
    pub shape_features: u32,
    /// All that the blended and transmissive materials need.
    pub layered_features: u32,
    /// The same for those that are only blended, if there are any.
    pub blended_features: Option<u32>,
}

impl PipelineNeeds {
    pub(crate) fn of(geometries: &Geometries, materials: &Materials) -> Self {
        let has_points_or_lines =
            geometries.in_use().any(|(row, _)| row.flags & (IS_POINTS | IS_LINES) != 0);
        let shapes = Self {
            shape_features: bits([(FEATURE_POINTS_AND_LINES, has_points_or_lines)]),
            ..Self::default()
        };
        materials.in_use().fold(shapes, |usage, (row, _)| usage.with(row))
    }

    /// Whether a frame made for it can draw a material.
    pub(crate) fn covers(self, material: &Material) -> bool {
        self.with(material) == self
    }

    fn with(mut self, material: &Material) -> Self {
        self.lists |= 1 << material.list;
        if material.list != LIST_LAYERED {
            self.classes |= 1 << material.shading_class;
            return self;
        }
        self.layered_features |= material.features;
        if material.features & FEATURE_TRANSMISSION == 0 {
            *self.blended_features.get_or_insert(0) |= material.features;
        }
        self
    }

    pub fn has_surfaces(&self) -> bool {
        self.lists != 0
    }

    pub fn has_glass(&self) -> bool {
        self.layered_features & FEATURE_TRANSMISSION != 0
    }

    pub fn uses_list(&self, list: u32) -> bool {
        self.lists & 1 << list != 0
    }
}

/// The mirror as one graph sees it. Each table stands for all that its rows refer to.
#[derive(Clone, Copy)]
pub(crate) struct SceneBindings {
    pub(crate) instances: BufferHandle,
    pub(crate) instance_shading: BufferHandle,
    pub geometries: BufferHandle,
    pub(crate) materials: BufferHandle,
    pub(crate) lights: BufferHandle,
    pub(crate) directional_light_count: u32,
    pub(crate) unranged_light_count: u32,
    pub(crate) usage: PipelineNeeds,
    /// What a shader needs in order to sample textures.
    pub texture_features: u32,
    /// Vacant slots included.
    pub instance_count: u32,
    /// Over all instances, and all levels of detail.
    pub cluster_count: u64,
    pub has_lod: bool,
    pub has_outlines: bool,
    /// Whether some materials are not ready, and their instances must be left out.
    pub awaits_materials: bool,
}

impl std::ops::Deref for SceneBindings {
    type Target = PipelineNeeds;

    fn deref(&self) -> &PipelineNeeds {
        &self.usage
    }
}

impl SceneBindings {
    pub fn read(&self, pass: &mut Bindings) -> SceneTables {
        SceneTables {
            instances: pass.read(self.instances),
            instance_shading: pass.read(self.instance_shading),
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
}
