//! Entities in a hierarchy, with a log of their changes, and cameras to see them through.

mod animation;
mod camera;
mod changes;
mod deformation;
mod hierarchy;
mod models;
mod scene;

pub use camera::{Camera, Orbit};
pub use changes::{ChangeCursor, Changes};
pub use deformation::{MorphWeights, Skin};
pub use models::ModelInstance;
pub use scene::{Component, Entity, EntityMut, Name, Scene};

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
