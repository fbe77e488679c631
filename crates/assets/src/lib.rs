//! Files as plain CPU data: models, geometry in clusters, materials, images, lights and animations.
//!
//! Axes and units are glTF's: right-handed, +Y up, metres, and linear light.

#![cfg_attr(
    not(all(
        feature = "3mf",
        feature = "collada",
        feature = "fbx",
        feature = "las",
        feature = "mjcf",
        feature = "urdf",
        feature = "usd"
    )),
    allow(dead_code, unused_imports, reason = "the optional importers share what the others lack")
)]

mod animation;
mod bounds;
mod cache;
mod error;
mod files;
mod font;
mod formats;
mod geometry;
mod handle;
mod image;
#[doc(hidden)]
pub mod internal;
mod joint;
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
mod splats;
pub mod srgb;
mod text;
mod texture;
mod transform;

pub use animation::{Animation, NodePose, NodeTrack};
pub use bounds::Bounds;
pub use cache::{Asset, AssetReport, Assets};
pub use error::{Error, Result};
pub use font::Font;
pub use formats::EXTENSIONS;
pub use geometry::{
    Cluster, Geometry, InvalidGeometry, LodCluster, LodError, LodHierarchy, MorphTarget, Topology,
    Vertices,
};
pub use handle::{AssetId, Handle, Status, WeakHandle};
pub use image::{HdrImage, Image};
pub use joint::{Joint, JointKind, Mimic};
pub use lens::{Film, Lens, NamedLens, Projection};
pub use light::{Light, LightKind};
pub use loading::{Limit, LoadOptions};
pub use material::{AlphaMode, Material, Slot};
pub use material_shader::{MaterialShader, Parameter};
pub use mesh::{Mesh, Primitive};
pub use model::{Model, Node, Skeleton, Summary};
pub use source::Source;
pub use splats::{SplatCloud, SplatColorSpace};
pub use texture::{Filter, Sampling, Texture, Wrap};
pub use transform::Transform;
