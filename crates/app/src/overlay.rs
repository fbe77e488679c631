//! Runs egui, and turns what it paints into a canvas.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use egui::epaint::{ImageDelta, Primitive};
use egui::{Event, FullOutput, Pos2, Rect, TextureId, ViewportId};
use glam::Vec2;
use pyrolith_assets::{Handle, Image};
use pyrolith_render::{Canvas, CanvasVertex, Paint};
use winit::event::WindowEvent;
use winit::window::Window;

use crate::input::Focus;
use crate::{Context, Game, Outcome};

/// The egui texture that stands for the scene's picture.
pub(crate) const PICTURE: TextureId = TextureId::User(0);
/// The largest texture that every Vulkan adapter supports.
const MAX_TEXTURE_SIZE: usize = 4096;
const ERROR_LINES: usize = 16;
const ERROR_COLOR: egui::Color32 = egui::Color32::from_rgb(255, 100, 90);

pub(crate) struct Overlay {
    state: egui_winit::State,
    started: Instant,
    /// egui's textures are kept on the CPU, so that they outlive a lost device.
    textures: HashMap<TextureId, Handle<Image>>,
    unused_textures: Vec<TextureId>,
}

/// The result of a frame's last egui pass.
pub(crate) struct OverlayOutput {
    pub canvas: Canvas,
    /// The size of the scene's picture, in pixels.
    pub view_size: [u32; 2],
    pub pixels_per_point: f32,
    /// How soon egui wants to run again.
    pub repaint_delay: Duration,
}

impl Overlay {
    pub fn new(window: &Window) -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        let state = egui_winit::State::new(
            context,
            ViewportId::ROOT,
            window,
            None,
            None,
            Some(MAX_TEXTURE_SIZE),
        );
        Self {
            state,
            started: Instant::now(),
            textures: HashMap::new(),
            unused_textures: Vec::new(),
        }
    }

    /// Gives egui an event, and returns whether egui wants a frame.
    pub fn handle(&mut self, window: &Window, event: &WindowEvent) -> bool {
        self.state.on_window_event(window, event).repaint
    }

    pub fn mouse_moved(&mut self, by: (f64, f64)) {
        self.state.on_mouse_motion(by);
    }

    /// Runs the overlay on the events so far, and passes the events that it does not take to the
    /// game's input.
    pub fn take_events(
        &mut self,
        game: &mut dyn Game,
        context: &mut Context,
        size: [u32; 2],
    ) -> Outcome {
        let events = std::mem::take(&mut self.state.egui_input_mut().events);
        for events in events.chunk_by(|a, b| !needs_own_pass(a) && !needs_own_pass(b)) {
            // Focus is read before the pass, so that a click which ends typing frees the keys only
            // for later events.
            let was_typing = self.state.egui_ctx().text_edit_focused();
            self.state.egui_input_mut().events = events.to_vec();
            self.pass(game, context, size)?;
            let (egui, is_captured) = (self.state.egui_ctx(), context.state.is_captured);
            let is_on_scene =
                context.state.view.as_ref().map_or(!egui.is_pointer_over_egui(), |view| {
                    view.is_pointer_button_down_on()
                        || view.hovered() && !egui.egui_is_using_pointer()
                });
            let has_keys = !was_typing && egui.memory(|memory| memory.top_modal_layer().is_none());
            let focus = Focus { has_keys, has_pointer: is_captured || is_on_scene, is_captured };
            for event in events.iter() {
                context.input.handle_event(event, focus);
            }
        }
        Ok(())
    }

    pub fn paint(
        &mut self,
        game: &mut dyn Game,
        context: &mut Context,
        size: [u32; 2],
    ) -> Result<OverlayOutput, Box<dyn std::error::Error + Send + Sync>> {
        let FullOutput { shapes, pixels_per_point, viewport_output, .. } =
            self.pass(game, context, size)?;
        let in_pixels = |point: Pos2| Vec2::new(point.x, point.y) * pixels_per_point;
        let (mut canvas, mut view_size) = (Canvas::new(), size);
        match &context.state.view {
            Some(view) => {
                view_size =
                    in_pixels(view.rect.size().to_pos2()).round().max(Vec2::ONE).as_uvec2().into()
            }
            None => canvas.add_rectangle(
                Paint::Picture,
                [Vec2::ZERO, glam::UVec2::from(size).as_vec2()],
                [255; 4],
            ),
        }
        for clipped in self.state.egui_ctx().tessellate(shapes, pixels_per_point) {
            let Primitive::Mesh(mesh) = &clipped.primitive else { continue };
            let paint =
                self.textures.get(&mesh.texture_id).cloned().map_or(Paint::Picture, Paint::Image);
            let vertices = mesh.vertices.iter().map(|vertex| {
                let uv = Vec2::new(vertex.uv.x, vertex.uv.y);
                CanvasVertex::new(in_pixels(vertex.pos), uv, vertex.color.to_array())
            });
            let clip = [clipped.clip_rect.min, clipped.clip_rect.max].map(in_pixels);
            canvas.add(paint, clip, vertices, mesh.indices.as_chunks().0);
        }
        for id in self.unused_textures.drain(..) {
            self.textures.remove(&id);
        }
        let repaint_delay =
            viewport_output.get(&ViewportId::ROOT).map_or(Duration::MAX, |root| root.repaint_delay);
        Ok(OverlayOutput { canvas, view_size, pixels_per_point, repaint_delay })
    }

    fn pass(
        &mut self,
        game: &mut dyn Game,
        context: &mut Context,
        [width, height]: [u32; 2],
    ) -> Result<FullOutput, Box<dyn std::error::Error + Send + Sync>> {
        // egui-winit would ask the window for its size, which panics if that was destroyed from outside.
        let (egui, mut input) = (self.state.egui_ctx().clone(), self.state.egui_input_mut().take());
        let points =
            egui::vec2(width as f32, height as f32) / (context.scale() * egui.zoom_factor());
        let whole = Rect::from_min_size(Pos2::ZERO, points);
        input.screen_rect = Some(whole);
        input.time = Some(self.started.elapsed().as_secs_f64());
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point =
            Some(context.scale());

        let mut outcome = Ok(());
        let mut output = egui.run_ui(input, |ui| {
            context.state.view = None;
            if outcome.is_ok() {
                outcome = game.ui(context, ui);
            }
            show_shader_errors(ui.ctx(), &context.state.shader_errors);
            if context.state.is_captured {
                ui.set_cursor_icon(egui::CursorIcon::None);
            }
        });
        context.input.set_view(context.state.view.as_ref().map_or(whole, |view| view.rect));
        self.state
            .handle_platform_output(&context.window, std::mem::take(&mut output.platform_output));
        for (id, deltas) in output.textures_delta.set.drain() {
            for delta in &deltas {
                self.update_texture(id, delta);
            }
        }
        self.unused_textures.extend(output.textures_delta.free.drain());
        outcome.map(|()| output)
    }

    /// Applies a change to a texture. This makes a new asset, since replacing one would count as a
    /// change of the scene.
    fn update_texture(&mut self, id: TextureId, delta: &ImageDelta) {
        let egui::ImageData::Color(patch) = &delta.image;
        let (size, bytes) = match (delta.pos, self.textures.get(&id).map(Handle::get)) {
            (Some([left, top]), Some(old)) => {
                let (width, mut pixels) = (old.size()[0] as usize, old.pixels().to_vec());
                for (row, new) in pixels
                    .chunks_mut(width)
                    .skip(top)
                    .zip(patch.pixels.chunks(patch.width().max(1)))
                {
                    for (pixel, new) in row.iter_mut().skip(left).zip(new) {
                        *pixel = new.to_array();
                    }
                }
                (old.size(), pixels.into_flattened())
            }
            _ => (patch.size.map(|side| side as u32), bytemuck::cast_slice(&patch.pixels).to_vec()),
        };
        self.textures.extend(Image::from_rgba(size, bytes).map(|image| (id, image.into())));
    }
}

/// Shows shader errors on top of everything. The popup ignores the mouse, so that it is in no
/// tool's way.
fn show_shader_errors(egui: &egui::Context, errors: &[String]) {
    if errors.is_empty() {
        return;
    }
    let lines: Vec<_> = errors.iter().flat_map(|error| error.lines()).take(ERROR_LINES).collect();
    let text = egui::RichText::new(lines.join("\n")).monospace().color(ERROR_COLOR);
    let area = egui::Area::new(egui::Id::unique("shader errors")).order(egui::Order::Tooltip);
    area.anchor(egui::Align2::CENTER_TOP, [0.0, 32.0]).interactable(false).fade_in(false).show(
        egui,
        |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.set_width((egui.content_rect().width() - 48.0).clamp(0.0, 900.0));
                ui.label("Shader errors");
                ui.label(text);
            });
        },
    );
}

/// Whether egui must see the event in a pass of its own. Otherwise a whole drag within one slow
/// frame is lost.
fn needs_own_pass(event: &Event) -> bool {
    matches!(event, Event::PointerButton { .. } | Event::Key { .. })
}
