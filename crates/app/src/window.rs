//! One open window, and its frames.

use std::sync::Arc;
use std::time::Instant;

use glam::Vec3;
use pyrolith_assets::Image;
use pyrolith_gpu::{Device, Swapchain};
use pyrolith_render::{Renderer, Viewport};
use winit::dpi::PhysicalSize;
use winit::event::{ElementState, KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{Key, NamedKey};
use winit::window::Window;

use crate::controls::Controls;
use crate::input::Input;
use crate::viewer::without_origin;
use crate::{Error, Viewer};

/// A stalled frame must not throw the camera out of the scene.
const LONGEST_STEP_SECONDS: f32 = 0.25;

pub(crate) enum Status {
    Open,
    Closed,
}

pub(crate) struct OpenWindow {
    window: Arc<Window>,
    swapchain: Swapchain,
    renderer: Renderer,
    viewport: Viewport,
    controls: Controls,
    input: Input,
    /// As events report it: asking a window that was destroyed from outside makes winit panic.
    size: [u32; 2],
    is_hidden: bool,
    flown_until: Instant,
    first_frame_at: Option<Instant>,
    frames: u32,
}

impl OpenWindow {
    pub fn new(event_loop: &ActiveEventLoop, viewer: &Viewer) -> Result<Self, Error> {
        let [width, height] = viewer.size.map(|side| side.clamp(1, i16::MAX as u32));
        let attributes = Window::default_attributes()
            .with_title(viewer.title.replace(char::is_control, " "))
            .with_inner_size(PhysicalSize::new(width, height));
        let window =
            event_loop.create_window(attributes).map_err(|e| Error::Window(without_origin(&e)))?;
        let window = Arc::new(window);
        let (device, mut swapchain) = Device::with_window(&viewer.device_options, window.clone())?;
        swapchain.set_vsync(viewer.vsync);
        window.request_redraw();
        Ok(Self {
            size: [width, height],
            window,
            swapchain,
            renderer: Renderer::new(&device)?,
            viewport: Viewport::new(viewer.size),
            controls: Controls::new(viewer.camera, viewer.up, viewer.scene.bounds()),
            input: Input::default(),
            is_hidden: false,
            flown_until: Instant::now(),
            first_frame_at: None,
            frames: 0,
        })
    }

    pub fn handle(&mut self, event: &WindowEvent, viewer: &mut Viewer) -> Result<Status, Error> {
        // Flying is by the clock, so that a key counts for as long as it was held.
        let (before, now) = (self.controls.camera, Instant::now());
        let seconds = (now - std::mem::replace(&mut self.flown_until, now)).as_secs_f32();
        self.controls.fly(self.input.velocity(), seconds.min(LONGEST_STEP_SECONDS));

        match event {
            WindowEvent::CloseRequested
            | WindowEvent::Destroyed
            | WindowEvent::KeyboardInput {
                event:
                    KeyEvent {
                        logical_key: Key::Named(NamedKey::Escape),
                        state: ElementState::Pressed,
                        repeat: false,
                        ..
                    },
                is_synthetic: false,
                ..
            } => return Ok(Status::Closed),
            WindowEvent::RedrawRequested => return self.draw(viewer),
            WindowEvent::Resized(size) => {
                self.size = (*size).into();
                self.window.request_redraw();
            }
            WindowEvent::Occluded(is_hidden) => {
                self.is_hidden = *is_hidden;
                self.window.request_redraw();
            }
            _ => self.input.handle(event, self.size[1], &mut self.controls),
        }
        if self.controls.camera != before || self.input.velocity() != Vec3::ZERO {
            self.window.request_redraw();
        }
        Ok(Status::Open)
    }

    pub fn last_frame(&mut self) -> Result<Option<Image>, Error> {
        Ok((self.frames > 0).then(|| self.renderer.read(&self.viewport)).transpose()?)
    }

    fn draw(&mut self, viewer: &mut Viewer) -> Result<Status, Error> {
        // An event will say when there is something to see again.
        if self.size.contains(&0) || (self.is_hidden && viewer.frame_limit.is_none()) {
            return Ok(Status::Open);
        }
        let Some(target) = self.swapchain.acquire(self.size)? else {
            self.window.request_redraw();
            return Ok(Status::Open);
        };
        if let Some(pose) = &mut viewer.animation {
            let start = self.first_frame_at.get_or_insert_with(Instant::now);
            pose(viewer.scene, start.elapsed().as_secs_f32());
        }
        self.window.pre_present_notify();
        let camera = &self.controls.camera;
        self.renderer.present(
            viewer.scene,
            camera,
            &viewer.settings,
            &mut self.viewport,
            target,
        )?;
        self.frames = self.frames.saturating_add(1);

        let is_moving = self.input.is_dragging() || self.input.velocity() != Vec3::ZERO;
        let is_unfinished = !self.viewport.is_settled() || self.swapchain.is_stale();
        let is_changing = is_moving || is_unfinished || viewer.animation.is_some();
        let goes_on = viewer.frame_limit.map_or(is_changing, |limit| self.frames < limit);
        // The picture that stays on the screen must be a complete one.
        if goes_on || self.renderer.finish()?.last().is_some_and(|report| !report.is_complete) {
            self.window.request_redraw();
        } else if viewer.frame_limit.is_some() {
            return Ok(Status::Closed);
        }
        Ok(Status::Open)
    }
}
