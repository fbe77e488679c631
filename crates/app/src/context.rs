//! What a game's callbacks are given.

use std::sync::Arc;

use egui::emath::GuiRounding;
use pyrolith_assets::Assets;
use pyrolith_render::{Channel, FrameReport, Renderer, Request};
use pyrolith_scene::{Camera, Ray, Scene, Settings};
use winit::window::{CursorGrabMode, Fullscreen, Window};

use crate::overlay::PICTURE;
use crate::window_renderer::WindowRenderer;
use crate::{DisplayMode, Error, Input, Monitor, Time};

/// The scene, the input and the window, for a [`Game`](crate::Game) to read and change.
pub struct Context {
    /// The scene that is drawn.
    pub scene: Scene,
    /// The camera that the scene is seen from.
    pub camera: Camera,
    /// How the scene is lit and shown.
    pub settings: Settings,
    /// The cache whose files are watched.
    pub assets: Assets,
    /// The keys and the mouse.
    pub input: Input,
    /// The clock.
    pub time: Time,
    /// The swapchain, renderer and viewport. This is `None` only while they are being rebuilt.
    pub(crate) gpu: Option<WindowRenderer>,
    pub(crate) window: Arc<Window>,
    pub(crate) state: State,
}

#[derive(Default)]
pub(crate) struct State {
    pub is_closing: bool,
    pub wants_frame: bool,
    pub is_captured: bool,
    is_full_screen: bool,
    title: String,
    /// The widget that shows the scene, if the last pass of the overlay had one.
    pub view: Option<egui::Response>,
    pub reports: Vec<FrameReport>,
    /// The shader errors that the overlay shows.
    pub shader_errors: Vec<String>,
}

impl Context {
    /// Closes the window after this frame.
    pub fn exit(&mut self) {
        self.state.is_closing = true;
    }

    /// Asks for another frame of an application that runs [on demand](crate::App::on_demand).
    pub fn request_frame(&mut self) {
        self.state.wants_frame = true;
    }

    /// Changes the window's title.
    pub fn set_title(&mut self, title: &str) {
        if title != self.state.title {
            self.window.set_title(&title.replace(char::is_control, " "));
            self.state.title = title.into();
        }
    }

    /// Whether the window was asked to fill its monitor.
    pub fn is_full_screen(&self) -> bool {
        self.state.is_full_screen
    }

    /// Makes the window fill its monitor, or return to its size.
    pub fn set_full_screen(&mut self, is_full_screen: bool) {
        self.state.is_full_screen = is_full_screen;
        self.window.set_fullscreen(is_full_screen.then_some(Fullscreen::Borderless(None)));
    }

    /// The monitors, with their modes.
    pub fn monitors(&self) -> Vec<Monitor> {
        Monitor::list(self.window.available_monitors())
    }

    /// Makes the window fill the monitor that has `mode`, and switches the monitor to that mode.
    /// Wayland ignores this.
    pub fn set_display_mode(&mut self, mode: &DisplayMode) -> Result<(), Error> {
        // winit panics on a mode that is gone.
        if !self.monitors().iter().any(|monitor| monitor.modes.contains(mode)) {
            return Err(Error::NoDisplayMode(mode.to_string()));
        }
        self.state.is_full_screen = true;
        self.window.set_fullscreen(Some(Fullscreen::Exclusive(mode.0.clone())));
        Ok(())
    }

    /// Whether the cursor is captured. It is set free when the window loses the focus.
    pub fn is_cursor_captured(&self) -> bool {
        self.state.is_captured
    }

    /// Hides the cursor and keeps it in the window, if the window system allows, or sets it free.
    pub fn capture_cursor(&mut self, captures: bool) {
        use CursorGrabMode::{Confined, Locked, None};
        // Each window system supports only one of the two grab modes.
        let modes = if captures { &[Locked, Confined][..] } else { &[None] };
        let is_done = modes.iter().any(|&mode| self.window.set_cursor_grab(mode).is_ok());
        self.state.is_captured = captures && is_done;
    }

    /// How many pixels a point takes on the window's display.
    pub fn scale(&self) -> f32 {
        self.window.scale_factor() as f32
    }

    /// The ray through the cursor, if the cursor is in the window.
    pub fn cursor_ray(&self) -> Option<Ray> {
        Some(self.camera.ray(self.input.cursor()?, self.input.view_size()))
    }

    /// Shows the scene in all the room that `ui` has left, rather than behind the overlay.
    pub fn show_scene(&mut self, ui: &mut egui::Ui) -> egui::Response {
        let area = ui.available_rect_before_wrap().round_to_pixels(ui.pixels_per_point());
        let whole = egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
        ui.painter().image(PICTURE, area, whole, egui::Color32::WHITE);
        self.state
            .view
            .insert(ui.allocate_rect(area, egui::Sense::CLICK | egui::Sense::DRAG))
            .clone()
    }

    /// The reports of the frames that the GPU has finished since the last update.
    pub fn reports(&self) -> &[FrameReport] {
        &self.state.reports
    }

    /// The window's renderer. After a lost device this is a new renderer, with the same passes.
    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.gpu().renderer
    }

    /// Renders a complete picture of the scene as it is now.
    pub fn render_still(
        &mut self,
        size: [u32; 2],
    ) -> pyrolith_render::Result<pyrolith_assets::Image> {
        let gpu = self.gpu.as_mut().expect("callbacks have a screen");
        let request = Request::new(size, [Channel::Color]).allowing_placeholders();
        gpu.renderer.capture(&self.scene, self.camera, &self.settings, &request)?.color()
    }

    /// Makes the window's surface fail as a lost one does, in order to test recovery.
    pub fn simulate_surface_loss(&mut self) {
        self.gpu().swapchain.simulate_loss();
    }

    pub(crate) fn gpu(&mut self) -> &mut WindowRenderer {
        self.gpu.as_mut().expect("callbacks have a screen")
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context")
            .field("camera", &self.camera)
            .field("input", &self.input)
            .field("time", &self.time)
            .finish_non_exhaustive()
    }
}
