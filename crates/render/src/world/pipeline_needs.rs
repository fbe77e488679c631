//! What a world's assets need of a frame: its triangle lists, material classes and shader features.

use crate::resident::{ResidentAssets, WorldAssets};
use crate::shaders::{
    FEATURE_POINTS_AND_LINES, FEATURE_TRANSMISSION, IS_LINES, IS_POINTS, LIST_LAYERED, LIST_OPAQUE,
    Material, SLOT_BASE_COLOR,
};

/// The passes and the pipeline variants of a frame follow from this.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct PipelineNeeds {
    /// A bit for each list of triangles.
    lists: u32,
    /// A bit for each class of opaque material.
    pub classes: u32,
    /// The features that a shader needs in order to load any of the triangles.
    pub geometry_features: u32,
    /// Whether any geometry is a surface, and so can cast a shadow.
    pub has_triangles: bool,
    /// The features of all blended and transmissive materials.
    pub layered_features: u32,
    /// The features of the materials that are blended but not transmissive, if there are any.
    pub blended_features: Option<u32>,
    /// Whether any material has a texture besides its base colour.
    pub has_other_textures: bool,
}

impl PipelineNeeds {
    pub(super) fn of(used: &WorldAssets, assets: &ResidentAssets) -> Self {
        let mut needs = Self::default();
        for (_, geometry, _) in assets.geometries.rows_of(&used.geometries) {
            if geometry.flags & (IS_POINTS | IS_LINES) != 0 {
                needs.geometry_features = FEATURE_POINTS_AND_LINES;
            } else {
                needs.has_triangles |= geometry.cluster_count > 0;
            }
        }
        for (_, material, _) in assets.materials.rows_of(&used.materials) {
            needs = needs.with(material);
            needs.has_other_textures |= material.texture_mask & !(1 << SLOT_BASE_COLOR) != 0;
        }
        needs
    }

    /// Whether a frame that is built for these needs can draw `material`.
    pub(super) fn covers(self, material: &Material) -> bool {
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

    /// Whether some surfaces have holes, or are blended or transmissive.
    pub fn needs_alpha_test(&self) -> bool {
        self.lists & !(1 << LIST_OPAQUE) != 0
    }

    pub fn has_surfaces(&self) -> bool {
        self.lists != 0
    }

    pub fn has_glass(&self) -> bool {
        self.layered_features & FEATURE_TRANSMISSION != 0
    }

    pub fn has_points_or_lines(&self) -> bool {
        self.geometry_features & FEATURE_POINTS_AND_LINES != 0
    }

    pub fn uses_list(&self, list: u32) -> bool {
        self.lists & 1 << list != 0
    }
}
