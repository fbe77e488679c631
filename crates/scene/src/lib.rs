//! Entities in a hierarchy, with a log of their changes, cameras to see them through, and the file
//! that keeps them.

#![warn(missing_debug_implementations)]

mod animation;
mod appearance;
mod camera;
mod changes;
mod clip_names;
mod deformation;
mod editing;
mod file;
mod framing;
mod hierarchy;
mod id;
mod instance_materials;
#[doc(hidden)]
pub mod internal;
mod labels;
mod metering;
mod missing;
mod models;
mod normalize;
mod overlays;
mod pivots;
mod player;
mod properties;
mod queries;
mod ray;
mod rebuild;
mod registered;
mod scene;
mod settings;
mod snapshot;

pub use appearance::{Billboard, MaterialOverride, Outlined, SwitchedOff, Tint};
pub use camera::{Camera, Orbit};
pub use changes::{ChangeCursor, Changes};
pub use deformation::{MorphWeights, Skin};
pub use editing::Removed;
pub use file::{Document, FileError};
pub use framing::{Framing, FramingWarning};
pub use id::EntityId;
pub use labels::{Class, Label};
pub use models::ModelInstance;
pub use overlays::{DebugLine, Text};
pub use player::AnimationPlayer;
pub use properties::Property;
pub use ray::{Hit, Ray};
pub use scene::{Component, Entity, Name, Scene, Spawned};
pub use settings::{
    Background, DebugView, Environment, Integrator, Metering, PathSampling, PathSettings,
    Rasterizer, Settings, ToneMap,
};
pub use snapshot::{Snapshot, Stance};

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
