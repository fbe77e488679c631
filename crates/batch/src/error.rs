//! Failures that end a whole run.

use std::io;
use std::path::{Path, PathBuf};

/// The result of work on a data set.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a data set could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] pyrolith_assets::Error),
    /// A capture could not be made or read.
    #[error(transparent)]
    Render(#[from] pyrolith_render::Error),
    /// The output folder cannot be used.
    #[error("cannot write {0:?}: {1}. Make room or grant access, and run again to resume")]
    Output(PathBuf, io::Error),
    /// An input or a folder of them cannot be read.
    #[error("cannot read {0:?}: {1}. Check the path and its permissions")]
    Input(PathBuf, io::Error),
    /// A scene could not be metered, or its cameras could not be written.
    #[error(transparent)]
    Staging(#[from] pyrolith_staging::Error),
    /// The run conflicts with what the output folder holds.
    #[error("{0}")]
    Conflict(String),
    /// A worker could not start, or could not write.
    #[error("{0}")]
    Worker(String),
}

impl Error {
    pub(crate) fn output(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |error| Self::Output(path.into(), error)
    }
}
