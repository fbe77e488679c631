//! The reasons why a scene cannot be staged.

use std::path::PathBuf;

/// The result of staging.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a scene, its cameras or its settings could not be staged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument is out of range, or contradicts another.
    #[error("{0}")]
    InvalidArgument(String),
    /// The file has no camera, animation or variant of the requested name.
    #[error("{0}")]
    NotFound(String),
    /// The file would give a wrong or empty picture.
    #[error("{0}")]
    Unrenderable(String),
    /// A list of cameras is malformed.
    #[error("{0:?} is not a usable transforms.json: {1}")]
    CameraList(PathBuf, String),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] pyrolith_assets::Error),
    /// A scene or model file could not be opened.
    #[error(transparent)]
    SceneFile(#[from] pyrolith_scene::FileError),
    /// A scene could not be changed.
    #[error(transparent)]
    Scene(#[from] pyrolith_scene::Error),
    /// A camera is invalid, or metering failed.
    #[error(transparent)]
    Render(#[from] pyrolith_render::Error),
}
