//! Flat, textured triangles, such as those of a user interface.

use std::ops::Range;

use glam::Vec2;
use pyrolith_assets::{self as assets, Handle};
use pyrolith_gpu::Load;
use pyrolith_graph::{Draw, Graph, ImageHandle};

use crate::resident::paints::PaintCache;
use crate::shaders::{DrawCanvas, PackedCanvasVertex};

/// Triangles in pixels, drawn in order, each over those before.
#[derive(Clone, Debug, Default)]
pub struct Canvas {
    corners: Vec<PackedCanvasVertex>,
    indices: Vec<u32>,
    runs: Vec<(Paint, Range<u32>)>,
}

/// A corner of a triangle on a [`Canvas`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CanvasVertex {
    /// The position, in pixels from the top left.
    pub position: Vec2,
    /// The texture coordinates, from (0, 0) at the top left to (1, 1).
    pub uv: Vec2,
    /// The colour that multiplies the paint, in premultiplied sRGB.
    pub color: [u8; 4],
}

impl CanvasVertex {
    /// A corner with these fields.
    pub fn new(position: Vec2, uv: Vec2, color: [u8; 4]) -> Self {
        Self { position, uv, color }
    }
}

/// What triangles on a [`Canvas`] show.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Paint {
    /// An image whose sRGB levels are premultiplied by its alpha.
    Image(Handle<assets::Image>),
    /// The picture of the viewport that the canvas is shown with.
    Picture,
}

impl Canvas {
    /// An empty canvas.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds triangles, cut to the rectangle between two corners. Any with an index out of range are left out.
    pub fn add(
        &mut self,
        paint: Paint,
        clip: [Vec2; 2],
        vertices: impl IntoIterator<Item = CanvasVertex>,
        triangles: &[[u32; 3]],
    ) {
        let scissor = clip
            .map(|corner| corner.round().as_u16vec2())
            .map(|at| u32::from(at.x) | u32::from(at.y) << 16);
        let (first_corner, start) = (self.corners.len() as u32, self.indices.len() as u32);
        self.corners.extend(vertices.into_iter().map(|CanvasVertex { position, uv, color }| {
            PackedCanvasVertex {
                position: position.into(),
                uv: uv.into(),
                scissor,
                color: u32::from_le_bytes(color),
                padding: 0,
            }
        }));
        let count = self.corners.len() as u32 - first_corner;
        let whole = triangles.iter().filter(|triangle| triangle.iter().all(|&index| index < count));
        self.indices.extend(whole.flatten().map(|index| first_corner + index));
        let end = self.indices.len() as u32;
        match self.runs.last_mut() {
            Some((last, run)) if *last == paint => run.end = end,
            _ => self.runs.push((paint, start..end)),
        }
    }

    /// Adds a rectangle between two corners that shows the whole paint.
    pub fn add_rectangle(&mut self, paint: Paint, [min, max]: [Vec2; 2], color: [u8; 4]) {
        let vertices = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|uv| CanvasVertex {
            position: min + (max - min) * uv,
            uv,
            color,
        });
        self.add(paint, [min, max], vertices, &[[0, 1, 2], [2, 1, 3]]);
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Handle<assets::Image>> {
        self.runs.iter().filter_map(|(paint, _)| match paint {
            Paint::Image(image) => Some(image),
            Paint::Picture => None,
        })
    }
}

/// Clears `target` and draws `canvas` on it. `paints` must hold its images, and `picture` is an array of one layer.
pub(crate) fn draw(
    graph: &mut Graph,
    canvas: &Canvas,
    paints: &PaintCache,
    picture: Option<ImageHandle>,
    target: ImageHandle,
    linear_sampler: u32,
) {
    let size = graph.image_desc(target).size;
    let corners = graph.upload("canvas corners", &canvas.corners);
    let indices = graph.upload("canvas indices", &canvas.indices);
    // An empty canvas has one empty draw, which clears the target.
    let empty_run = canvas.runs.is_empty().then_some((Paint::Picture, 0..0));
    let mut load = Load::Clear;
    for (paint, run) in canvas.runs.iter().chain(&empty_run) {
        let image = match paint {
            Paint::Image(image) => Some(paints.import(graph, image)),
            Paint::Picture => picture,
        };
        let first_index = run.start;
        let draw = Draw::vertices(size, if image.is_some() { run.len() as u32 } else { 0 })
            .specialized([(*paint == Paint::Picture).into()]);
        graph.draw_shader("canvas", draw.color(target, load).blended(), move |pass| DrawCanvas {
            corners: pass.read(corners),
            indices: pass.read(indices),
            size: size.map(|side| side as f32),
            first_index,
            image: image.map_or(0, |image| pass.sample(image)),
            linear_sampler,
            padding: 0,
        });
        load = Load::Keep;
    }
}
