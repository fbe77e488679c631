//! What Pyrolith's other crates need, and users do not. It may change in any release.

pub use crate::cache::AssetsExt;
pub use crate::formats::gltf::write::{
    Export, ExportCamera, ExportClip, ExportCopy, ExportNode, ExportPrimitive, ExportSkin,
    GltfFormat, variant_meshes,
};
pub use crate::formats::surface::origin_for;
pub use crate::formats::{ExportFormat, composes_variants, is_model, is_unsupported_model};
pub use crate::geometry::bvh::{Bvh, BvhChild};
pub use crate::geometry::intersect::intersect_line;
pub use crate::geometry::is_endless;
pub use crate::handle::{HandleExt, edit_count};
pub use crate::image::{DeepTexels, ImageExt};
pub use crate::loading::{FileLog, FileName, Listings, LoadOptionsExt, ReadBound};
pub use crate::model::ModelExt;
pub use crate::node_table::{Fingerprint, NodeMatch, NodePath, NodeTable};
pub use crate::source::{ModelPart, Origin, VariantKey};
pub use crate::text::replace_non_finite;

/// Reading and writing whole files.
pub mod files {
    pub use crate::files::{
        Stamp, create_folder, read, read_text, text_of, write_atomically, write_durably,
    };
}
