//! Files as plain CPU data: models, geometry in clusters, materials, images, lights and animations.
//!
//! Axes and units are glTF's: right-handed, +Y up, metres, and linear light.

mod animation;
mod bounds;
mod cache;
mod error;
#[doc(hidden)]
pub mod files;
mod font;
mod formats;
mod geometry;
mod handle;
mod image;
mod lens;
mod light;
mod loading;
mod material;
mod material_shader;
mod mesh;
mod model;
mod node_table;
mod placeholders;
mod repairs;
pub mod shapes;
mod source;
#[doc(hidden)]
pub mod srgb;
mod text;
mod texture;
mod transform;

pub use animation::{Animation, NodePose, NodeTrack, animate};
pub use bounds::Bounds;
pub use cache::{Asset, AssetReport, Assets};
pub use error::{Error, Result};
pub use font::Font;
pub use formats::EXTENSIONS;
#[doc(hidden)]
pub use formats::{is_unsupported_model, surface::origin_for};
pub use geometry::{
    Cluster, Detail, Deviation, Geometry, Hierarchy, InvalidGeometry, MorphTarget, Topology,
    Vertices,
};
pub use handle::{AssetId, Handle, Status, edit_count};
pub use image::{DeepTexels, HdrImage, Image};
pub use lens::{Film, Lens, NamedLens, Projection};
pub use light::{Light, LightKind};
#[doc(hidden)]
pub use loading::{FileLog, FileName, Listings, ReadBound};
pub use loading::{Limit, LoadOptions};
pub use material::{AlphaMode, Material, Slot};
pub use material_shader::{MaterialShader, Parameter};
pub use mesh::{Mesh, Primitive};
pub use model::{Model, Node, Skeleton, Summary};
#[doc(hidden)]
pub use node_table::{Fingerprint, NodeMatch, NodePath, NodeTable};
pub use source::Source;
#[doc(hidden)]
pub use source::{Origin, Part, VariantKey};
#[doc(hidden)]
pub use text::replace_non_finite;
pub use texture::{Filter, Sampling, Texture, Wrap};
pub use transform::Transform;
