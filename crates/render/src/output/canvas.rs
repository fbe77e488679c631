//! Shows a canvas in a window, or reads it back.

use pyrolith_assets::Image;
use pyrolith_gpu::{self as gpu, Format, ImageDesc, ImageUsage, Layout, Load};
use pyrolith_graph::{Graph, ImageHandle};

use crate::{Canvas, Renderer, Result, Viewport};

impl Renderer {
    /// Shows a canvas in a window. It may include the last picture of `viewport`.
    #[cfg(feature = "window")]
    pub fn present_canvas(
        &mut self,
        canvas: &Canvas,
        viewport: &Viewport,
        window: pyrolith_gpu::SwapchainFrame,
    ) -> Result<()> {
        let mut graph = Graph::new();
        let desc = ImageDesc::new(window.image().desc().size, viewport.format());
        let painted = graph.image("painted canvas", desc);
        self.paint(&mut graph, canvas, viewport, painted)?;
        let output = crate::output::present::Output::window(&window, viewport);
        crate::output::present::present(&mut graph, painted, &output);
        window.present(self.record(graph)?)?;
        Ok(())
    }

    /// Waits for a picture of a canvas, with premultiplied alpha. It may include the last picture of `viewport`.
    pub fn render_canvas(
        &mut self,
        canvas: &Canvas,
        viewport: &Viewport,
        size: [u32; 2],
    ) -> Result<Image> {
        let usage = ImageUsage::ATTACHMENT | ImageUsage::COPY;
        let image = gpu::Image::new(
            &self.device,
            "canvas",
            ImageDesc::new(size, Format::Rgba8Unorm).with_usage(usage),
        )?;
        let mut graph = Graph::new();
        let painted = graph.import_image("canvas", &image, Layout::Undefined, Layout::General);
        self.paint(&mut graph, canvas, viewport, painted)?;
        self.run(graph)?;
        Ok(Image::from_rgba(size, self.read_back(&image)?).expect("a picture is 8-bit RGBA"))
    }

    fn paint(
        &mut self,
        graph: &mut Graph,
        canvas: &Canvas,
        viewport: &Viewport,
        target: ImageHandle,
    ) -> Result<()> {
        self.painter.prepare(&self.device, &mut self.uploader, canvas.images())?;
        self.uploader.flush()?;
        let picture = viewport.picture().ok();
        let picture = picture.map(|picture| {
            graph.import_image("picture", picture, Layout::General, Layout::General)
        });
        self.painter.draw(
            graph,
            canvas,
            picture,
            (target, Load::Clear),
            self.linear_sampler.index(),
        );
        Ok(())
    }
}
