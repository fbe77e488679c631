//! Connects to the window system, and turns winit's panics into errors.

use std::cell::Cell;
use std::sync::Arc;

use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::error::EventLoopError;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::{Window, WindowId};

use crate::Error;

thread_local! {
    /// winit allows one event loop in a process, so one that only listed the monitors is used again.
    static UNUSED_LOOP: Cell<Option<EventLoop<()>>> = const { Cell::new(None) };
}

pub(crate) fn connect() -> Result<EventLoop<()>, Error> {
    if let Some(event_loop) = UNUSED_LOOP.take() {
        return Ok(event_loop);
    }
    check()?;
    let mut builder = EventLoop::builder();
    #[cfg(target_os = "linux")]
    {
        // The driver may still present to a window that was destroyed from outside. winit would take
        // the X server's complaint for the answer to its own next request, and panic.
        winit::platform::x11::register_xlib_error_hook(Box::new(|_, _| true));
        // This setting applies to Wayland too.
        winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut builder, true);
    }
    builder.build().map_err(|error| match error {
        EventLoopError::RecreationAttempt => Error::Window(
            "a process connects to it once, and this one already has. Open all windows from one loop"
                .into(),
        ),
        error => Error::NoDisplay(without_source_location(&error)),
    })
}

pub(crate) fn keep_for_later(event_loop: EventLoop<()>) {
    UNUSED_LOOP.set(Some(event_loop));
}

/// Runs `work` inside the event loop, since winit answers queries only there. Events of open
/// windows would be lost.
pub(crate) fn once<T>(
    event_loop: &mut EventLoop<()>,
    work: impl FnOnce(&ActiveEventLoop) -> T,
) -> Result<T, Error> {
    struct Once<F, T> {
        work: Option<F>,
        result: Option<T>,
    }
    impl<F: FnOnce(&ActiveEventLoop) -> T, T> ApplicationHandler for Once<F, T> {
        fn resumed(&mut self, _: &ActiveEventLoop) {}
        fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
        fn about_to_wait(&mut self, active: &ActiveEventLoop) {
            if let Some(work) = self.work.take() {
                self.result = Some(work(active));
            }
        }
    }
    let mut once = Once { work: Some(work), result: None };
    event_loop.set_control_flow(ControlFlow::Poll);
    loop {
        let status = event_loop.pump_app_events(None, &mut once);
        match (once.result.take(), status) {
            (Some(result), _) => return Ok(result),
            (None, PumpStatus::Exit(_)) => return Err(disconnected()),
            (None, PumpStatus::Continue) => {}
        }
    }
}

pub(crate) fn disconnected() -> Error {
    Error::Window("the connection to it broke".into())
}

/// Returns the window and its size in pixels. Without a `size`, it has 1280×720 points.
pub(crate) fn open_window(
    event_loop: &ActiveEventLoop,
    title: &str,
    size: Option<[u32; 2]>,
) -> Result<(Arc<Window>, [u32; 2]), Error> {
    let wanted = size.map_or(Size::from(LogicalSize::new(1280, 720)), |size| {
        PhysicalSize::<u32>::from(size.map(|side| side.clamp(1, i16::MAX as u32))).into()
    });
    let attributes = Window::default_attributes()
        .with_title(title.replace(char::is_control, " "))
        .with_inner_size(wanted);
    let window = event_loop
        .create_window(attributes)
        .map_err(|e| Error::Window(without_source_location(&e)))?;
    window.request_redraw();
    let size = wanted.to_physical::<u32>(window.scale_factor()).into();
    Ok((Arc::new(window), size))
}

pub(crate) fn check() -> Result<(), Error> {
    match missing_for_display() {
        Some(cause) => Err(Error::NoDisplay(cause.into())),
        None => Ok(()),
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

/// Removes the path into winit's own source, with which winit starts its messages.
pub(crate) fn without_source_location(error: &dyn std::error::Error) -> String {
    let message = error.to_string();
    let after_origin = message.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    after_origin.map_or(message.as_str(), |(_, cause)| cause).to_owned()
}
