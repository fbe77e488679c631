//! A window with a frame loop, input, an egui overlay and camera controllers.
//!
//! An [`App`] shows a scene. [`GpuWindows`] are for programs that use the GPU layer alone.

mod app;
mod context;
mod controllers;
mod event_loop;
mod game;
mod gpu_windows;
mod input;
mod monitor;
mod overlay;
mod renderdoc;
mod time;
mod window;
mod window_renderer;
mod window_system;

pub use app::App;
pub use context::Context;
pub use controllers::{FlyController, OrbitController};
pub use egui::{self, Key, PointerButton as MouseButton};
pub use game::{Game, Outcome};
pub use gpu_windows::{GpuFrame, GpuWindows, WindowOptions};
pub use input::Input;
pub use monitor::{DisplayMode, Monitor};
pub use time::Time;

/// Why the window could not open or go on.
#[derive(thiserror::Error)]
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
    /// A display mode went away after it was listed.
    #[error("no monitor has the mode {0} any more. List the monitors again")]
    NoDisplayMode(String),
    /// The GPU could not be started, or a frame not drawn.
    #[error(transparent)]
    Render(#[from] pyrolith_render::Error),
    /// The screenshot could not be saved.
    #[error(transparent)]
    File(#[from] pyrolith_assets::Error),
    /// The window closed before there was a frame for the screenshot.
    #[error("the window closed before its first frame")]
    NoFrame,
    /// One of the [`Game`]'s callbacks failed.
    #[error(transparent)]
    Game(Box<dyn std::error::Error + Send + Sync>),
}

/// Rust prints the error that `main` returns with `Debug`, so this form must give the remedy too.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl From<pyrolith_gpu::Error> for Error {
    fn from(error: pyrolith_gpu::Error) -> Self {
        Self::Render(error.into())
    }
}
