//! What lies over the picture, untouched by light and tone mapping: grid, outlines, lines and text.

use pyrolith_gpu::{Format, ImageDesc, Load};
use pyrolith_graph::{Dispatch, Draw, ImageHandle};

use crate::frame::FrameContext;
use crate::passes::raster::VisibilityBuffer;
use crate::shaders::{CameraView, DrawGridAndOutlines, DrawLines, Line};

const NAME: &str = "overlay";
/// In points.
const OUTLINE_WIDTH: f32 = 2.0;
const LINE_WIDTH: f32 = 1.5;

/// Returns premultiplied sRGB levels, unless there is nothing to draw. `camera` has no jitter.
pub(crate) fn overlay(
    frame: &mut FrameContext,
    camera: CameraView,
    visibility: VisibilityBuffer,
) -> Option<ImageHandle> {
    let (scene, size, has_grid) = (frame.scene, camera.view.size, frame.settings.grid);
    let texts = frame.world.texts();
    let has_marks = has_grid || scene.has_outlines;
    if !has_marks && frame.debug_lines.is_empty() && texts.is_empty() {
        return None;
    }
    let image = frame.graph.image(NAME, ImageDesc::new(size, Format::Rgba8Unorm));
    let mut load = Load::Clear;
    if has_marks {
        let outline_width =
            if scene.has_outlines { (OUTLINE_WIDTH * frame.scale).ceil() as i32 } else { 0 };
        frame.graph.compute_shader(NAME, Dispatch::pixels(size), move |pass| DrawGridAndOutlines {
            camera,
            scene: scene.read(pass),
            visible: visibility.visible.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            has_grid: has_grid.into(),
            outline_width,
            overlay: pass.store(image),
            padding: 0,
        });
        load = Load::Keep;
    }
    if !frame.debug_lines.is_empty() {
        let rows = frame.debug_lines.iter().map(|line| {
            let [start, end] = line.ends.map(Into::into);
            Line { start, color: u32::from_le_bytes(line.color), end, padding: 0 }
        });
        let lines = frame.graph.upload("debug lines", &Vec::from_iter(rows));
        let draw =
            Draw::vertices(size, 6 * frame.debug_lines.len() as u32).color(image, load).blended();
        let half_width = LINE_WIDTH * frame.scale / 2.0;
        frame.graph.draw_shader(NAME, draw, move |pass| DrawLines {
            camera,
            lines: pass.read(lines),
            pixels: pass.read(visibility.pixels),
            half_width,
            padding: 0,
        });
        load = Load::Keep;
    }
    if !texts.is_empty() {
        texts.draw(&mut frame.graph, camera, image, load, frame.linear_sampler);
    }
    Some(image)
}
