//! Runs users' passes on a batch. Each sees one view at a time, with its colour as a 2D image.

use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Dispatch, Graph, ImageHandle};

use super::{BuiltIn, PassContext, Passes, Place, Point};
use crate::Result;
use crate::frame::{FrameContext, Illumination, ViewDesc, VisibilityBuffer};
use crate::shaders::CopyLayer;

/// A user's passes, with what the frame has worked out so far.
#[derive(Clone, Copy)]
pub(crate) struct Hooks<'a> {
    passes: &'a Passes,
    views: &'a [ViewDesc],
    pub visibility: VisibilityBuffer,
    pub illumination: Illumination,
    pub motion: Option<ImageHandle>,
}

impl<'a> Hooks<'a> {
    pub fn new(
        passes: &'a Passes,
        views: &'a [ViewDesc],
        visibility: VisibilityBuffer,
        illumination: Illumination,
    ) -> Self {
        Self { passes, views, visibility, illumination, motion: None }
    }

    pub fn has_any(&self, frame: &FrameContext, point: Point) -> bool {
        self.passes.has_any(Place::At(point), frame.settings)
    }

    /// Runs the passes at `point` on `color`, and returns the colour that they leave.
    pub fn run(
        &self,
        frame: &mut FrameContext,
        point: Point,
        color: ImageHandle,
    ) -> Result<ImageHandle> {
        Ok(self.run_if_any(frame, Place::At(point), Some(color))?.unwrap_or(color))
    }

    /// Runs the passes at `point` on `color`, and writes the colour that they leave to `output`.
    pub fn run_into(
        &self,
        frame: &mut FrameContext,
        point: Point,
        color: ImageHandle,
        output: ImageHandle,
    ) -> Result<()> {
        self.run_each_view(frame, Place::At(point), Some(color), output)
    }

    /// Returns what the replacement of `built_in` makes of `color`, if there is a replacement.
    pub fn replace(
        &self,
        frame: &mut FrameContext,
        built_in: BuiltIn,
        color: Option<ImageHandle>,
    ) -> Result<Option<ImageHandle>> {
        self.run_if_any(frame, Place::Instead(built_in), color)
    }

    fn run_if_any(
        &self,
        frame: &mut FrameContext,
        place: Place,
        color: Option<ImageHandle>,
    ) -> Result<Option<ImageHandle>> {
        if !self.passes.has_any(place, frame.settings) {
            return Ok(None);
        }
        let desc = self.visibility.views.image_desc(Format::Rgba16Float);
        let output = frame.graph.image("colour after users' passes", desc);
        self.run_each_view(frame, place, color, output)?;
        Ok(Some(output))
    }

    fn run_each_view(
        &self,
        frame: &mut FrameContext,
        place: Place,
        input: Option<ImageHandle>,
        output: ImageHandle,
    ) -> Result<()> {
        let views = self.visibility.views;
        let desc = ImageDesc::new(views.size(), frame.graph.image_desc(output).format);
        for (layer, view) in (0..).zip(self.views) {
            let mut color = None;
            if let Some(input) = input {
                let copy = frame.graph.image("colour of one view", desc);
                copy_layer(frame.graph, input, copy, layer, Direction::FromArray);
                color = Some(copy);
            }
            let row = views.row(view, layer, frame.settings.ground)?;
            let mut context = PassContext::new(frame.reborrow(), *self, row, color, desc);
            for pass in self.passes.at(place) {
                pass(&mut context)?;
            }
            let result = context.color();
            copy_layer(frame.graph, result, output, layer, Direction::ToArray);
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Direction {
    FromArray,
    ToArray,
}

fn copy_layer(
    graph: &mut Graph,
    source: ImageHandle,
    destination: ImageHandle,
    layer: u32,
    direction: Direction,
) {
    let size = graph.image_desc(source).size;
    let dispatch = Dispatch::pixels(size).specialized([direction as u32]);
    graph.compute_shader("copy colour", dispatch, move |pass| CopyLayer {
        size,
        source: pass.sample(source),
        // The views write layers of their own, so they need not wait for each other.
        destination: pass.store_shared(destination),
        layer,
    });
}
