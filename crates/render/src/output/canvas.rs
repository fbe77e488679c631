//! Paints a canvas for a window, or for reading back.

use pyrolith_gpu::Layout;
use pyrolith_graph::{Graph, ImageHandle};

use crate::passes::canvas;
use crate::pipeline::FrameScheduler;
use crate::resident::paints::PaintCache;
use crate::{Canvas, Result, Viewport};

/// Uploads the images of `canvas`, and adds the passes that draw it to `target`. It may show the last
/// picture of `viewport`.
pub(crate) fn paint(
    scheduler: &mut FrameScheduler,
    paints: &mut PaintCache,
    graph: &mut Graph,
    canvas: &Canvas,
    viewport: &Viewport,
    target: ImageHandle,
) -> Result<()> {
    paints.prepare(&mut scheduler.immediate, canvas.images())?;
    scheduler.immediate.uploader.flush()?;
    let picture = viewport.picture().ok();
    let picture =
        picture.map(|image| graph.import_image("picture", image, Layout::General, Layout::General));
    canvas::draw(graph, canvas, paints, picture, target, scheduler.assets.linear_sampler.index());
    Ok(())
}
