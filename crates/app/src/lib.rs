//! A window that shows a scene, with mouse and keyboard controls for its camera.

mod controls;
mod input;
mod viewer;
mod window;

pub use viewer::Viewer;

/// Why the window could not open or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no window system to talk to.
    #[error(
        "no display: {0}. Set DISPLAY or WAYLAND_DISPLAY and install the X11 or Wayland libraries, \
         or render to a file"
    )]
    NoDisplay(String),
    /// The window system refused a request.
    #[error("the window system failed: {0}")]
    Window(String),
    /// The GPU could not be started, or a frame not drawn.
    #[error(transparent)]
    Render(#[from] pyrolith_render::Error),
}

impl From<pyrolith_gpu::Error> for Error {
    fn from(error: pyrolith_gpu::Error) -> Self {
        Self::Render(error.into())
    }
}
