//! Why a command did not succeed.

use std::process::ExitCode;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The arguments ask for something that cannot be.
    #[error("{0}")]
    WrongCall(String),
    #[error("{0}")]
    Other(String),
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

impl Failure {
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(if matches!(self, Self::WrongCall(_)) { 2 } else { 1 })
    }
}
