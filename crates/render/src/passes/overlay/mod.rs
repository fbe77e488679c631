//! What lies over the picture, untouched by light and tone mapping: grid, outlines, lines and text.

use glam::{UVec2, Vec2};
use pyrolith_gpu::{Format, ImageDesc, Load};
use pyrolith_graph::{Draw, ImageHandle};

use crate::frame::{Crop, FrameContext, ViewBatch, VisibilityBuffer};
use crate::passes::canvas::{self, Canvas, Paint};
use crate::shaders::{DrawGridAndOutlines, DrawLines, Line};

const NAME: &str = "overlay";
/// The widths are in points.
const OUTLINE_WIDTH: f32 = 2.0;
const LINE_WIDTH: f32 = 1.5;

/// Images of premultiplied sRGB levels. Each is `None` if it would be empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overlay {
    /// The grid, the outlines and the debug lines, with a layer for each view.
    pub marks: Option<ImageHandle>,
    /// The screen text, which is the same in every view.
    pub text: Option<ImageHandle>,
}

/// Whether [`draw_overlay`] has anything to draw.
pub(crate) fn has_overlay(frame: &FrameContext) -> bool {
    has_grid_or_outlines(frame) || !frame.debug_lines.is_empty() || !frame.world.texts().is_empty()
}

/// `views` are those of `visibility`, without jitter.
pub(crate) fn draw_overlay(
    frame: &mut FrameContext,
    views: ViewBatch,
    visibility: VisibilityBuffer,
) -> Overlay {
    let desc = views.image_desc(Format::Rgba8Unorm);
    let mut marks = None;
    if has_grid_or_outlines(frame) {
        let image = frame.graph.image(NAME, desc);
        draw_grid_and_outlines(frame, views, visibility, image);
        marks = Some(image);
    }
    if !frame.debug_lines.is_empty() {
        let load = if marks.is_some() { Load::Keep } else { Load::Clear };
        let image = *marks.get_or_insert_with(|| frame.graph.image(NAME, desc));
        draw_lines(frame, views, visibility, image, load);
    }
    let text = (!frame.world.texts().is_empty()).then(|| draw_text(frame, views.crop));
    Overlay { marks, text }
}

fn has_grid_or_outlines(frame: &FrameContext) -> bool {
    frame.settings.grid || frame.scene.has_outlines
}

fn draw_grid_and_outlines(
    frame: &mut FrameContext,
    views: ViewBatch,
    visibility: VisibilityBuffer,
    image: ImageHandle,
) {
    let scene = frame.scene;
    let has_grid = frame.settings.grid.into();
    let outline_width =
        if scene.has_outlines { (OUTLINE_WIDTH * frame.scale).ceil() as i32 } else { 0 };
    frame.graph.compute_shader(NAME, views.each_pixel(), move |pass| DrawGridAndOutlines {
        views: views.read(pass),
        scene: scene.read(pass),
        visible: visibility.visible.read(pass),
        layers: visibility.read_layers(pass),
        pixels: pass.read(visibility.pixels),
        splats: visibility.read_splats(pass),
        has_grid,
        outline_width,
        overlay: pass.store(image),
        padding: 0,
    });
}

fn draw_lines(
    frame: &mut FrameContext,
    views: ViewBatch,
    visibility: VisibilityBuffer,
    image: ImageHandle,
    load: Load,
) {
    let rows = frame.debug_lines.iter().map(|line| {
        let [start, end] = line.ends.map(Into::into);
        Line { start, color: u32::from_le_bytes(line.color), end, padding: 0 }
    });
    let lines = frame.graph.upload("debug lines", &Vec::from_iter(rows));
    let line_count = frame.debug_lines.len() as u32;
    let draw = Draw::vertices(views.size(), 6 * line_count * views.count).layers(views.count);
    let half_width = LINE_WIDTH * frame.scale / 2.0;
    frame.graph.draw_shader(NAME, draw.color(image, load).blended(), move |pass| DrawLines {
        views: views.read(pass),
        lines: pass.read(lines),
        pixels: pass.read(visibility.pixels),
        splats: visibility.read_splats(pass),
        line_count,
        half_width,
    });
}

fn draw_text(frame: &mut FrameContext, crop: Crop) -> ImageHandle {
    let in_pixels = |pair: [u32; 2]| -> Vec2 { UVec2::from(pair).as_vec2() };
    let texts = frame.world.texts();
    let mut canvas = Canvas::new();
    for (text, image) in texts.back_to_front() {
        let size = in_pixels(image.get().size());
        let in_image =
            (in_pixels(crop.image_size) - size) * text.anchor + text.offset * frame.scale;
        let corner = in_image.round() - in_pixels(crop.origin);
        let [r, g, b, alpha] = text.color.map(u32::from);
        let color = [r, g, b, 255].map(|level| ((level * alpha + 127) / 255) as u8);
        canvas.add_rectangle(Paint::Image(image.clone()), [corner, corner + size], color);
    }
    let image = frame.graph.image("text", ImageDesc::new(crop.size, Format::Rgba8Unorm));
    let linear_sampler = frame.linear_sampler();
    canvas::draw(frame.graph, &canvas, &texts.paints, None, image, linear_sampler);
    image
}
