//! Why a command did not succeed.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments are wrong, or contradict each other.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Other(String),
    #[error("validation reported errors. Please report them")]
    Validation,
    #[error(transparent)]
    File(#[from] pyrolith::assets::Error),
    #[error(transparent)]
    Scene(#[from] pyrolith::scene::FileError),
    #[error(transparent)]
    Gpu(#[from] pyrolith::gpu::Error),
    #[error(transparent)]
    Render(#[from] pyrolith::render::Error),
    #[error(transparent)]
    Window(#[from] pyrolith::app::Error),
}

impl Error {
    pub fn exit_status(&self) -> u8 {
        if matches!(self, Self::Usage(_)) { 2 } else { 1 }
    }
}

impl From<pyrolith_staging::Error> for Error {
    fn from(error: pyrolith_staging::Error) -> Self {
        match error {
            pyrolith_staging::Error::InvalidArgument(message) => Self::Usage(message),
            pyrolith_staging::Error::File(error) => Self::File(error),
            pyrolith_staging::Error::Render(error) => Self::Render(error),
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<pyrolith_batch::Error> for Error {
    fn from(error: pyrolith_batch::Error) -> Self {
        match error {
            pyrolith_batch::Error::File(error) => Self::File(error),
            pyrolith_batch::Error::Render(error) => Self::Render(error),
            pyrolith_batch::Error::Staging(error) => error.into(),
            pyrolith_batch::Error::Conflict(message) => Self::Usage(message),
            other => Self::Other(other.to_string()),
        }
    }
}
