//! Files as plain CPU data: models, geometry in clusters, materials, images, lights and animations.
//!
//! Axes and units are glTF's: right-handed, +Y up, metres, and linear light.

mod animation;
mod bounds;
mod error;
mod files;
mod geometry;
mod gltf;
mod handle;
mod hdr_image;
mod image;
mod lens;
mod light;
mod material;
mod mesh;
mod model;
pub mod shapes;
mod texture;
mod transform;

pub use animation::{Animation, NodePose, NodeTrack};
pub use bounds::Bounds;
pub use error::{Error, Result};
pub use geometry::{Cluster, Geometry, InvalidGeometry, MorphTarget, Topology, Vertices};
pub use handle::{AssetId, Handle, edit_count};
pub use hdr_image::HdrImage;
pub use image::Image;
pub use lens::{Lens, Projection};
pub use light::{Light, LightKind};
pub use material::{AlphaMode, Material, Slot};
pub use mesh::{Mesh, Primitive};
pub use model::{Model, Node, Skeleton, Summary};
pub use texture::{Filter, Sampling, Texture, Wrap};
pub use transform::Transform;
