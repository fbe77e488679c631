//! Entities in a hierarchy, with a log of their changes, cameras to see them through, and the file
//! that keeps them.

mod appearance;
mod camera;
mod changes;
mod clip_names;
mod custom_components;
mod deformation;
mod duplication;
mod export;
mod file;
mod framing;
mod hierarchy;
mod id;
mod instance_materials;
#[doc(hidden)]
pub mod internal;
mod joints;
mod labels;
mod metering;
mod missing_assets;
mod model_instance;
mod normalize;
mod overlays;
mod pivots;
mod player;
mod poses;
mod properties;
mod queries;
mod ray;
mod rebuild;
mod removal;
mod scene;
mod settings;
mod snapshot;
mod splat_ray;

pub use appearance::{Billboard, MaterialOverride, Outlined, SwitchedOff, Tint};
pub use camera::{Camera, Orbit};
pub use changes::{ChangeCursor, Changes};
pub use deformation::{MorphWeights, Skin};
pub use file::{Document, FileError};
pub use framing::{Framing, FramingWarning};
pub use id::EntityId;
pub use joints::JointError;
pub use labels::{Class, Label};
pub use model_instance::ModelInstance;
pub use overlays::{DebugLine, Text};
pub use player::AnimationPlayer;
pub use properties::Property;
pub use ray::{Hit, Ray};
pub use removal::Removed;
pub use scene::{Component, Entity, Name, Scene, Spawned};
pub use settings::{
    Background, DebugView, Environment, Integrator, Metering, PathSampling, PathSettings,
    PointSize, Rasterizer, Settings, ToneMap,
};
pub use snapshot::{EntityPose, Snapshot};

/// Why a scene could not be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The entity was despawned, or belongs to another scene.
    #[error("{0:?} is not in the scene")]
    NoSuchEntity(Entity),
    /// The entity would become its own ancestor.
    #[error("{0:?} cannot be put below itself")]
    Cycle(Entity),
}
