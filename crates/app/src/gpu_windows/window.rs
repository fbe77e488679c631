//! One open window, and its frames.

use std::sync::Arc;
use std::time::Instant;

use pyrolith_gpu::{Access, CommandList, Device, Error, Layout, Swapchain, Transition};
use winit::event::WindowEvent;
use winit::window::{Window, WindowId};

use super::GpuFrame;
use crate::input::Focus;
use crate::{Input, Outcome, Time, renderdoc};

pub(super) type Draw<'a> = &'a mut dyn FnMut(&mut GpuFrame) -> Outcome;

pub(super) struct GpuWindow {
    swapchain: Swapchain,
    device: Device,
    /// This only translates events, so that the input is the same as an `App`'s.
    translator: egui_winit::State,
    input: Input,
    time: Time,
    last_frame_at: Option<Instant>,
    /// The size that events reported. Asking a window that was destroyed from outside makes winit
    /// panic.
    size: [u32; 2],
    is_hidden: bool,
    pub is_closing: bool,
    pub wants_exit: bool,
    window: Arc<Window>,
}

impl GpuWindow {
    pub fn new(window: Arc<Window>, size: [u32; 2], device: Device, swapchain: Swapchain) -> Self {
        let (egui, root) = (egui::Context::default(), egui::ViewportId::ROOT);
        Self {
            swapchain,
            device,
            translator: egui_winit::State::new(egui, root, &window, None, None, None),
            input: Input::default(),
            time: Time::new(60),
            last_frame_at: None,
            size,
            is_hidden: false,
            is_closing: false,
            wants_exit: false,
            window,
        }
    }

    pub fn id(&self) -> WindowId {
        self.window.id()
    }

    pub fn wake(&self) {
        self.window.request_redraw();
    }

    pub fn handle(&mut self, event: &WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => return,
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.is_closing = true,
            WindowEvent::Resized(size) => self.size = (*size).into(),
            WindowEvent::Occluded(is_hidden) => self.is_hidden = *is_hidden,
            _ => {}
        }
        _ = self.translator.on_window_event(&self.window, event);
        self.wake();
    }

    pub fn draw(&mut self, number: usize, draw: Draw) -> Outcome {
        // A minimised or hidden window draws nothing, and an event wakes it when it is visible
        // again.
        if self.size.contains(&0) || self.is_hidden {
            self.last_frame_at = None;
            return Ok(());
        }
        let outcome = self.frame(number, draw);
        // A lost surface means that the window was destroyed from outside, which counts as closing
        // it.
        if matches!(outcome.as_ref().map_err(|e| e.downcast_ref()), Err(Some(Error::SurfaceLost))) {
            self.is_closing = true;
            return Ok(());
        }
        self.wake();
        outcome
    }

    fn frame(&mut self, number: usize, draw: Draw) -> Outcome {
        let Some(target) = self.swapchain.acquire(self.size)? else { return Ok(()) };
        let (input, image, now) = (&mut self.input, target.image(), Instant::now());
        self.time.advance(now - self.last_frame_at.replace(now).unwrap_or(now));
        let [width, height] = self.size.map(|side| side as f32 / self.window.scale_factor() as f32);
        input.begin_frame();
        input.set_view(egui::Rect::from_x_y_ranges(0.0..=width, 0.0..=height));
        let focus = Focus { has_keys: true, has_pointer: true, is_captured: false };
        let events = self.translator.egui_input_mut().take().events;
        for event in events.iter() {
            input.handle_event(event, focus);
        }
        renderdoc::capture_on_key(input, &self.device);

        let (mut commands, drawing) = (CommandList::new(&self.device)?, Access::COLOR_ATTACHMENT);
        let ready = Transition::new(image, Layout::Undefined, Layout::Attachment);
        commands.barrier(drawing, drawing, &[ready])?;
        draw(&mut GpuFrame {
            commands: &mut commands,
            image,
            window: number,
            input,
            time: self.time,
            handle: &self.window,
            wants_exit: &mut self.wants_exit,
        })?;
        let done = Transition::new(image, Layout::Attachment, Layout::Present);
        commands.barrier(drawing, Access::ANY, &[done])?;
        self.window.pre_present_notify();
        target.present(commands)?;
        Ok(self.swapchain.wait_for_frame_latency()?)
    }
}
