//! The viewer's options, and its event loop.

use glam::Vec3;
use pyrolith_assets::Image;
use pyrolith_gpu::DeviceOptions;
use pyrolith_gpu::Error::SurfaceLost;
use pyrolith_render::{Error as RenderError, Settings};
use pyrolith_scene::{Camera, Scene};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use crate::Error;
use crate::window::{OpenWindow, Status};

type Animation<'a> = Box<dyn FnMut(&mut Scene, f32) + 'a>;

/// Shows a scene in a window.
///
/// Drag with the left button to orbit and with another to pan, scroll to zoom, and fly with W, A,
/// S, D, Q and E. Shift flies faster, and Escape closes the window.
pub struct Viewer<'a> {
    pub(crate) scene: &'a mut Scene,
    pub(crate) animation: Option<Animation<'a>>,
    pub(crate) camera: Camera,
    pub(crate) up: Vec3,
    pub(crate) settings: Settings,
    pub(crate) device_options: DeviceOptions,
    pub(crate) title: String,
    pub(crate) size: [u32; 2],
    pub(crate) vsync: bool,
    pub(crate) frame_limit: Option<u32>,
}

impl<'a> Viewer<'a> {
    /// A viewer that starts at `camera`.
    pub fn new(scene: &'a mut Scene, camera: Camera) -> Self {
        Self {
            scene,
            animation: None,
            camera,
            up: Vec3::Y,
            settings: Settings::default(),
            device_options: DeviceOptions::default(),
            title: "Pyrolith".into(),
            size: [1280, 720],
            vsync: true,
            frame_limit: None,
        }
    }

    /// How the scene is lit and shown.
    #[must_use]
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Calls `pose` before each frame, with the seconds since the first, and draws without pause.
    #[must_use]
    pub fn animate(self, pose: impl FnMut(&mut Scene, f32) + 'a) -> Self {
        Self { animation: Some(Box::new(pose)), ..self }
    }

    /// The axis that the camera orbits about. The default is +Y.
    #[must_use]
    pub fn up(self, axis: impl Into<Vec3>) -> Self {
        Self { up: axis.into().normalize_or(Vec3::Y), ..self }
    }

    /// How the GPU is chosen and started.
    #[must_use]
    pub fn device_options(self, device_options: DeviceOptions) -> Self {
        Self { device_options, ..self }
    }

    /// The window's title.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The window's first size, in pixels.
    #[must_use]
    pub fn size(self, size: [u32; 2]) -> Self {
        Self { size, ..self }
    }

    /// Whether frames wait for the display, as they do by default.
    #[must_use]
    pub fn vsync(self, vsync: bool) -> Self {
        Self { vsync, ..self }
    }

    /// Draws without pause and closes after `frames`. Otherwise it draws only on a change.
    #[must_use]
    pub fn frame_limit(self, frames: u32) -> Self {
        Self { frame_limit: Some(frames), ..self }
    }

    /// Fails at once where it is plain that no window can open.
    pub fn check_display() -> Result<(), Error> {
        missing_for_display().map_or(Ok(()), |cause| Err(Error::NoDisplay(cause.into())))
    }

    /// Runs until the window closes, and returns the last frame if any was drawn. Window systems
    /// allow this once in a process, on its main thread.
    pub fn run(self) -> Result<Option<Image>, Error> {
        Self::check_display()?;
        ignore_errors_of_a_vanished_window();
        let event_loop =
            EventLoop::new().map_err(|error| Error::NoDisplay(without_origin(&error)))?;
        let mut handler = Handler { viewer: self, window: None, outcome: Ok(None) };
        event_loop.run_app(&mut handler).map_err(|error| Error::Window(without_origin(&error)))?;
        handler.outcome
    }
}

/// winit panics without its keyboard libraries, so they are looked for first.
#[cfg(target_os = "linux")]
fn missing_for_display() -> Option<&'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_wayland = is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET");
    if !is_wayland && !is_set("DISPLAY") {
        Some("none is named in the environment")
    } else if xkbcommon_dl::xkbcommon_option().is_none() {
        Some("libxkbcommon is not installed")
    } else if !is_wayland && xkbcommon_dl::x11::xkbcommon_x11_option().is_none() {
        Some("libxkbcommon-x11 is not installed")
    } else {
        None
    }
}

#[cfg(not(target_os = "linux"))]
fn missing_for_display() -> Option<&'static str> {
    None
}

/// The driver may still present to a window that was destroyed from outside. winit would take the
/// X server's complaint for the answer to its own next request, and panic.
fn ignore_errors_of_a_vanished_window() {
    #[cfg(target_os = "linux")]
    winit::platform::x11::register_xlib_error_hook(Box::new(|_, _| true));
}

/// winit starts its messages with a path into its own source.
pub(crate) fn without_origin(error: &dyn std::error::Error) -> String {
    let message = error.to_string();
    let after_origin = message.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    after_origin.map_or(message.as_str(), |(_, cause)| cause).to_owned()
}

struct Handler<'a> {
    viewer: Viewer<'a>,
    window: Option<OpenWindow>,
    outcome: Result<Option<Image>, Error>,
}

impl Handler<'_> {
    fn end(&mut self, event_loop: &ActiveEventLoop, outcome: Result<Option<Image>, Error>) {
        // The window must go while its event loop still runs.
        (self.window, self.outcome) = (None, outcome);
        event_loop.exit();
    }
}

impl ApplicationHandler for Handler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none() && !event_loop.exiting() {
            match OpenWindow::new(event_loop, &self.viewer) {
                Ok(window) => self.window = Some(window),
                Err(Error::Render(RenderError::Gpu(SurfaceLost))) => self.end(event_loop, Ok(None)),
                Err(error) => self.end(event_loop, Err(error)),
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = &mut self.window else { return };
        let outcome = match window.handle(&event, &mut self.viewer) {
            Ok(Status::Open) => return,
            Ok(Status::Closed) | Err(Error::Render(RenderError::Gpu(SurfaceLost))) => {
                window.last_frame()
            }
            Err(error) => Err(error),
        };
        self.end(event_loop, outcome);
    }
}
