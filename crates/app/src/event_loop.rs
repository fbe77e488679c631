//! Hands the window system's events to the one window.

use pyrolith_gpu::Error::SurfaceLost;
use pyrolith_render::Error as RenderError;
use pyrolith_shader::Watcher;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::window::WindowId;

use crate::window::OpenWindow;
use crate::window_system::{self, without_source_location};
use crate::{App, Error, Game};

pub(crate) fn run(mut app: App, game: &mut dyn Game) -> Result<(), Error> {
    let event_loop = window_system::connect()?;
    let proxy = event_loop.create_proxy();
    app.assets.on_change(move || _ = proxy.send_event(()));
    app.assets.watch();
    app.options.watcher = watch_shaders(event_loop.create_proxy());
    let mut handler = Handler { app: Some(app), game, window: None, outcome: Ok(()) };
    event_loop
        .run_app(&mut handler)
        .map_err(|error| Error::Window(without_source_location(&error)))?;
    handler.outcome
}

fn watch_shaders(proxy: EventLoopProxy<()>) -> Option<Watcher> {
    match Watcher::new() {
        Ok(watcher) => {
            watcher.on_change(move || _ = proxy.send_event(()));
            Some(watcher)
        }
        Err(pyrolith_shader::Error::NotBuiltIn(_)) => None,
        Err(error) => {
            tracing::warn!("shaders will not be reloaded: {error}");
            None
        }
    }
}

struct Handler<'a> {
    /// The application, until its window opens.
    app: Option<App>,
    game: &'a mut dyn Game,
    window: Option<OpenWindow>,
    outcome: Result<(), Error>,
}

impl Handler<'_> {
    fn end(&mut self, event_loop: &ActiveEventLoop, outcome: Result<(), Error>) {
        // The window must be dropped while its event loop still runs.
        let window = self.window.take();
        self.outcome = match outcome {
            // A lost surface means that the window was destroyed from outside, which counts as
            // closing it.
            Ok(()) | Err(Error::Render(RenderError::Gpu(SurfaceLost))) => {
                window.map_or(Ok(()), OpenWindow::close)
            }
            Err(error) => Err(error),
        };
        event_loop.exit();
    }
}

impl ApplicationHandler for Handler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.app.take().map(|app| OpenWindow::new(event_loop, app)) {
            Some(Ok(window)) => self.window = Some(window),
            Some(Err(error)) => self.end(event_loop, Err(error)),
            None => {}
        }
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if let StartCause::ResumeTimeReached { .. } = cause {
            self.user_event(event_loop, ());
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        if let Some(window) = &mut self.window {
            window.wake();
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta }, Some(window)) = (event, &mut self.window) {
            window.mouse_moved(delta);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = &mut self.window else { return };
        let outcome = window.handle(&event, self.game);
        if outcome.is_err() || window.is_closing() {
            self.end(event_loop, outcome);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        // A loop that has listed the monitors has been resumed already.
        self.resumed(event_loop);
        let wake_at = self.window.as_ref().and_then(OpenWindow::wake_at);
        event_loop.set_control_flow(wake_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
