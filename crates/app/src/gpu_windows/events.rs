//! Hands the window system's events to the windows.

use std::sync::Arc;

use pyrolith_gpu::{Device, Format, Swapchain};
use winit::application::ApplicationHandler;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::{Window, WindowId};

use super::WindowOptions;
use super::window::{Draw, GpuWindow};
use crate::{Error, Outcome, window_system};

/// The windows by their numbers. A closed window is `None`.
pub(super) type OpenWindows = Vec<Option<GpuWindow>>;

type Opened = Result<(Arc<Window>, [u32; 2]), Error>;

struct Events<'a> {
    windows: &'a mut OpenWindows,
    /// The program's callback, or `None` while windows are still being opened.
    draw: Option<Draw<'a>>,
    wanted: Option<&'a WindowOptions>,
    opened: Option<Opened>,
    /// Whether the loop is in its first iteration. The first pump runs the loop twice.
    is_starting: bool,
    outcome: Outcome,
}

/// Adds a window to `windows`, and returns the device that `start` gave it, and its format.
pub(super) fn open(
    event_loop: &mut EventLoop<()>,
    windows: &mut OpenWindows,
    options: &WindowOptions,
    start: impl FnOnce(Arc<Window>) -> pyrolith_gpu::Result<(Device, Swapchain)>,
) -> Result<(Device, Format), Error> {
    let mut events = Events { wanted: Some(options), ..Events::new(windows, None) };
    event_loop.set_control_flow(ControlFlow::Poll);
    let (window, size) = loop {
        events.pump(event_loop)?;
        if let Some(opened) = events.opened.take() {
            break opened?;
        }
    };
    let (device, mut swapchain) = start(window.clone())?;
    swapchain.configure(&options.present)?;
    let format = swapchain.format();
    windows.push(Some(GpuWindow::new(window, size, device.clone(), swapchain)));
    Ok((device, format))
}

pub(super) fn run<'a>(
    event_loop: &mut EventLoop<()>,
    windows: &'a mut OpenWindows,
    draw: Draw<'a>,
) -> Outcome {
    for window in windows.iter().flatten() {
        window.wake();
    }
    let mut events = Events::new(windows, Some(draw));
    event_loop.set_control_flow(ControlFlow::Wait);
    while events.windows.iter().any(Option::is_some) {
        events.pump(event_loop)?;
    }
    events.outcome
}

impl<'a> Events<'a> {
    fn new(windows: &'a mut OpenWindows, draw: Option<Draw<'a>>) -> Self {
        Self { windows, draw, wanted: None, opened: None, is_starting: false, outcome: Ok(()) }
    }

    fn pump(&mut self, event_loop: &mut EventLoop<()>) -> Result<(), Error> {
        match event_loop.pump_app_events(None, self) {
            PumpStatus::Continue => Ok(()),
            PumpStatus::Exit(_) => Err(window_system::disconnected()),
        }
    }
}

impl ApplicationHandler for Events<'_> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let is_it =
            |window: &Option<GpuWindow>| window.as_ref().is_some_and(|window| window.id() == id);
        let Some(number) = self.windows.iter().position(is_it) else { return };
        let Some(window) = &mut self.windows[number] else { return };
        match (&event, &mut self.draw) {
            (WindowEvent::RedrawRequested, Some(draw)) => self.outcome = window.draw(number, draw),
            _ => window.handle(&event),
        }
        if self.outcome.is_err() || window.wants_exit {
            self.windows.clear();
        } else if window.is_closing {
            self.windows[number] = None;
        }
    }

    fn new_events(&mut self, _: &ActiveEventLoop, cause: StartCause) {
        self.is_starting = cause == StartCause::Init;
    }

    /// Opens the wanted window at the end of the pump, so that none of its events come before it is
    /// in the list.
    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if !self.is_starting
            && let Some(WindowOptions { title, size, .. }) = self.wanted.take()
        {
            self.opened = Some(window_system::open_window(event_loop, title, *size));
        }
    }
}
