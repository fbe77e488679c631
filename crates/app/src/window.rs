//! One open window, and its frames.

use std::time::Instant;

use pyrolith_gpu::Error::{DeviceLost, NotOffered, SurfaceLost};
use pyrolith_render::{Canvas, Error as RenderError};
use pyrolith_render::{Metering, apply_exposure};
use pyrolith_scene::{Camera, Document, Orbit};
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;

use crate::app::Options;
use crate::overlay::{Overlay, OverlayOutput};
use crate::window_renderer::WindowRenderer;
use crate::{App, Context, Error, Game, Input, Time, renderdoc, window_system};

/// A fault that comes back this often, with no finished frame in between, is treated as permanent.
const MAX_REBUILDS: u32 = 3;

pub(crate) struct OpenWindow {
    context: Context,
    overlay: Overlay,
    options: Options,
    /// The size that events reported. Asking a window that was destroyed from outside makes winit
    /// panic.
    size: [u32; 2],
    is_hidden: bool,
    /// When the last frame began, or `None` while the window is idle. Idle time does not advance
    /// the clock.
    last_frame_at: Option<Instant>,
    wake_at: Option<Instant>,
    shown: Option<Canvas>,
    frames_since_loading: u32,
    rebuilds: u32,
    /// Whether a list on the GPU overflowed in the last frame that is known to have finished.
    is_incomplete: bool,
    /// How many more frames must draw the scene for RenderDoc, whose capture begins after the next
    /// present.
    frames_to_capture: u32,
}

impl OpenWindow {
    pub fn new(event_loop: &ActiveEventLoop, app: App) -> Result<Self, Error> {
        let App { document: Document { scene, settings, camera, .. }, assets, options } = app;
        let (window, size) = window_system::open_window(event_loop, &options.title, options.size)?;
        Ok(Self {
            overlay: Overlay::new(&window),
            context: Context {
                camera: camera.unwrap_or_else(|| {
                    Camera::orbiting(scene.framing().bounds, Orbit::default(), size)
                }),
                scene,
                settings,
                assets,
                input: Input::default(),
                time: Time::new(options.fixed_rate),
                gpu: Some(WindowRenderer::new(&window, &options)?),
                window,
                state: Default::default(),
            },
            options,
            size,
            is_hidden: false,
            last_frame_at: None,
            wake_at: None,
            shown: None,
            frames_since_loading: 0,
            rebuilds: 0,
            is_incomplete: false,
            frames_to_capture: 0,
        })
    }

    pub fn is_closing(&self) -> bool {
        self.context.state.is_closing
    }

    /// When the window wants its next frame, even if no event comes.
    pub fn wake_at(&self) -> Option<Instant> {
        self.wake_at
    }

    pub fn wake(&mut self) {
        self.wake_at = None;
        self.last_frame_at.get_or_insert_with(Instant::now);
        self.context.window.request_redraw();
    }

    pub fn mouse_moved(&mut self, by: (f64, f64)) {
        if self.context.state.is_captured {
            self.overlay.mouse_moved(by);
            self.wake();
        }
    }

    pub fn handle(&mut self, event: &WindowEvent, game: &mut dyn Game) -> Result<(), Error> {
        match event {
            WindowEvent::RedrawRequested => {
                return self.frame(game).or_else(|error| self.recover(error));
            }
            WindowEvent::CloseRequested if game.may_close(&mut self.context) => self.context.exit(),
            WindowEvent::Destroyed => self.context.exit(),
            WindowEvent::Resized(size) => self.size = (*size).into(),
            WindowEvent::Occluded(is_hidden) => self.is_hidden = *is_hidden,
            WindowEvent::Focused(false) if self.context.state.is_captured => {
                self.context.capture_cursor(false)
            }
            _ => {}
        }
        if self.overlay.handle(&self.context.window, event) {
            self.wake();
        }
        Ok(())
    }

    /// Saves the screenshot, if one was asked for.
    pub fn close(mut self) -> Result<(), Error> {
        let Some(path) = &self.options.screenshot else { return Ok(()) };
        let (canvas, gpu) =
            self.shown.as_ref().zip(self.context.gpu.as_mut()).ok_or(Error::NoFrame)?;
        Ok(gpu
            .renderer
            .render_canvas(canvas, &gpu.viewport, self.size.map(|side| side.max(1)))?
            .save(path)?)
    }

    fn frame(&mut self, game: &mut dyn Game) -> Result<(), Error> {
        // A minimised or hidden window draws nothing, and an event wakes it when it is visible
        // again.
        if self.size.contains(&0) || (self.is_hidden && self.options.frame_limit.is_none()) {
            self.last_frame_at = None;
            return Ok(());
        }
        self.meter();
        let painted = self.run_callbacks(game).map_err(Error::Game)?;
        let (delay, is_loading) = (painted.repaint_delay, self.context.assets.is_loading());
        if let Some(gpu) = &self.context.gpu
            && renderdoc::capture_on_key(&self.context.input, gpu.renderer.device())
        {
            self.frames_to_capture = 2;
        }
        let is_presented = self.draw(painted)?;

        let Context { scene, input, state, gpu: Some(gpu), .. } = &mut self.context else {
            return Ok(());
        };
        if is_presented && !is_loading && gpu.viewport.is_whole() {
            self.frames_since_loading += 1;
        }
        let errors = gpu.renderer.shader_errors();
        state.wants_frame |= errors != state.shader_errors;
        state.shader_errors = errors;
        let is_busy =
            std::mem::take(&mut state.wants_frame) || scene.is_playing() || input.holds_a_key();
        let is_unfinished = !is_presented
            || self.frames_to_capture > 0
            || !gpu.viewport.is_settled()
            || gpu.swapchain.is_stale();
        let continues = match self.options.frame_limit {
            Some(limit) => self.frames_since_loading < limit,
            None => !self.options.is_on_demand || is_busy || is_unfinished || delay.is_zero(),
        };
        // The picture that stays on the screen must be a complete one.
        let reports = if continues { gpu.renderer.poll()? } else { gpu.renderer.finish()? };
        if let Some(last) = reports.last() {
            self.is_incomplete = !last.is_complete;
            self.rebuilds = 0;
        }
        state.reports.extend(reports);
        if continues || self.is_incomplete {
            self.wake();
        } else if self.options.frame_limit.is_some() {
            self.context.exit();
        } else {
            self.last_frame_at = None;
            self.wake_at = Instant::now().checked_add(delay);
        }
        Ok(())
    }

    /// Meters the exposure once, if the settings ask for that, since real-time frames do not meter.
    fn meter(&mut self) {
        let Context { scene, camera, settings, assets, gpu: Some(gpu), .. } = &mut self.context
        else {
            return;
        };
        if settings.metering != Metering::Off && !assets.is_loading() {
            // An error is ignored here, since the frame itself reports whatever keeps a still from
            // being drawn.
            let metered =
                gpu.renderer.meter(scene, &[(*camera).into()], settings, self.size).ok().flatten();
            apply_exposure(settings, metered.unwrap_or(settings.exposure));
        }
    }

    /// Runs the game's callbacks.
    fn run_callbacks(
        &mut self,
        game: &mut dyn Game,
    ) -> Result<OverlayOutput, Box<dyn std::error::Error + Send + Sync>> {
        let (context, now) = (&mut self.context, Instant::now());
        let steps = context.time.advance(now - self.last_frame_at.replace(now).unwrap_or(now));
        context.input.begin_frame();
        self.overlay.take_events(game, context, self.size)?;
        context.scene.clear_debug_lines();
        for _ in 0..steps {
            game.fixed_step(context)?;
        }
        game.update(context)?;
        context.state.reports.clear();
        context.scene.update(context.time.delta());
        self.overlay.paint(game, context, self.size)
    }

    /// Draws and presents a frame, and returns whether it reached the window.
    fn draw(&mut self, painted: OverlayOutput) -> Result<bool, Error> {
        let Context { scene, camera, settings, state, window, gpu: Some(gpu), .. } =
            &mut self.context
        else {
            return Ok(false);
        };
        let WindowRenderer { swapchain, renderer, viewport } = gpu;
        let Some(target) = swapchain.acquire(self.size)? else { return Ok(false) };
        viewport.resize(painted.view_size);
        viewport.set_scale(painted.pixels_per_point);
        let is_forced =
            self.is_incomplete || self.frames_to_capture > 0 || self.options.frame_limit.is_some();
        if is_forced || !viewport.shows(scene, camera, settings) {
            state.reports.extend(renderer.draw(scene, camera, settings, viewport)?);
            self.is_incomplete = false;
        }
        window.pre_present_notify();
        renderer.present_canvas(self.shown.insert(painted.canvas), viewport, target)?;
        self.frames_to_capture = self.frames_to_capture.saturating_sub(1);
        // Waiting now, rather than when acquiring, gives the next frame fresher input.
        swapchain.wait_for_frame_latency()?;
        Ok(true)
    }

    fn recover(&mut self, error: Error) -> Result<(), Error> {
        let cause = match &error {
            _ if self.rebuilds == MAX_REBUILDS => return Err(error),
            Error::Render(RenderError::Gpu(DeviceLost | SurfaceLost)) => {
                "the GPU device or the window's surface was lost".into()
            }
            // This happens when an HDR window is moved to another monitor.
            Error::Render(RenderError::Gpu(NotOffered { option, .. })) => {
                self.options.present = Default::default();
                format!("the window's surface no longer offers {option}")
            }
            _ => return Err(error),
        };
        self.rebuilds += 1;
        // A window takes one swapchain at a time, so the old swapchain is dropped first.
        let passes =
            self.context.gpu.take().map(|mut old| std::mem::take(old.renderer.passes_mut()));
        let gpu = WindowRenderer::new(&self.context.window, &self.options).map_err(|further| {
            tracing::error!("{cause}, and cannot be rebuilt: {further}");
            error
        });
        self.context.gpu = Some(gpu?);
        *self.context.renderer().passes_mut() = passes.unwrap_or_default();
        tracing::warn!("{cause}, and has been rebuilt");
        self.wake();
        Ok(())
    }
}
