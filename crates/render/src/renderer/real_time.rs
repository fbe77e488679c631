//! The renderer's real-time frames, and the ways to show them.

use pyrolith_assets::Image;
use pyrolith_gpu::{
    self as gpu, ColorSpace, CommandList, Format, ImageDesc, ImageUsage, Layout, Submission,
};
use pyrolith_graph::{Graph, ImageHandle};
use pyrolith_scene::{Camera, Scene};

use super::Renderer;
use crate::output::canvas::paint;
use crate::output::present::{PresentTarget, present};
use crate::pipeline::FrameJob;
use crate::world::{Choices, LodPolicy, RayUse, SyncOptions};
use crate::{Canvas, Error, FrameReport, Result, Settings, Viewport};

impl Renderer {
    /// Whether to time each pass of later frames, which slows them a little.
    pub fn set_pass_timing(&mut self, enabled: bool) {
        self.scheduler.times_passes = enabled;
    }

    /// Keeps new meshes and textures from stalling real-time frames. Beyond a little, they are
    /// uploaded on another thread, about `bytes` of them for each frame, and each appears when it and
    /// its pipelines are ready. With `None`, as at first, a frame waits for all of them. Stills always do.
    pub fn set_upload_budget(&mut self, bytes: Option<u64>) {
        self.upload_budget = bytes;
    }

    /// Starts a real-time frame. If it had to wait for an earlier one, it returns that one's report.
    pub fn draw(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
    ) -> Result<Option<FrameReport>> {
        self.draw_viewport(scene, camera, settings, viewport, CommandList::submit, |_, _| {})
    }

    /// As [`draw`](Self::draw), and shows the frame in a window. The viewport takes its size.
    #[cfg(feature = "window")]
    pub fn present(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
        window: gpu::SwapchainFrame,
    ) -> Result<Option<FrameReport>> {
        let target = PresentTarget::window(&window, viewport);
        viewport.resize(window.image().desc().size);
        let submit = |commands| window.present(commands);
        self.draw_viewport(scene, camera, settings, viewport, submit, |graph, picture| {
            present(graph, picture, &target);
        })
    }

    /// Draws one real-time frame of `size` pixels, and returns its graph in Graphviz's DOT language.
    pub fn frame_as_graphviz(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<String> {
        let mut text = String::new();
        let viewport = &mut Viewport::new(size);
        self.draw_viewport(scene, camera, settings, viewport, CommandList::submit, |graph, _| {
            text = graph.to_graphviz();
        })?;
        Ok(text)
    }

    /// Returns the reports of the frames that have finished since the last report, with no waiting.
    pub fn poll(&mut self) -> Result<Vec<FrameReport>> {
        self.scheduler.in_flight.poll()
    }

    /// Waits for every frame that has not been reported yet, and returns their reports.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        self.scheduler.in_flight.finish()
    }

    /// Waits for the last frame that was drawn to `viewport`, and returns it, clipped at white.
    pub fn read(&mut self, viewport: &Viewport) -> Result<Image> {
        let picture = viewport.picture()?;
        let immediate = &mut self.scheduler.immediate;
        let levels = if viewport.hdr().is_some() {
            let level = |bits| (meshopt::dequantize_half(bits) * 255.0).round() as u8;
            immediate.read_image(picture)?.into_iter().map(level).collect()
        } else {
            immediate.read_image(picture)?
        };
        Ok(Image::from_rgba(picture.desc().size, levels).expect("a picture is 8-bit RGBA"))
    }

    /// Draws the last picture of `viewport` to `target`, just as a window in `color_space` would get it,
    /// and leaves that in [`Layout::General`]. It is an attachment of the viewport's size, in one of the
    /// colour space's [formats](ColorSpace::formats).
    pub fn encode(
        &mut self,
        viewport: &Viewport,
        color_space: ColorSpace,
        target: &gpu::Image,
    ) -> Result<Submission> {
        let (picture, desc) = (viewport.picture()?, target.desc());
        let size = picture.desc().size;
        let fits = desc.size == size && desc.usage.contains(ImageUsage::ATTACHMENT);
        if !fits || !color_space.formats().contains(&desc.format) {
            return Err(Error::WrongTarget { size, color_space });
        }
        let mut graph = Graph::new();
        let picture = graph.import_image("picture", picture, Layout::General, Layout::General);
        present(
            &mut graph,
            picture,
            &PresentTarget::new(target, color_space, viewport, Layout::General),
        );
        self.scheduler.immediate.run(graph)
    }

    /// Shows a canvas in a window. It may include the last picture of `viewport`.
    #[cfg(feature = "window")]
    pub fn present_canvas(
        &mut self,
        canvas: &Canvas,
        viewport: &Viewport,
        window: gpu::SwapchainFrame,
    ) -> Result<()> {
        let mut graph = Graph::new();
        let painted =
            graph.image("painted canvas", viewport.picture_desc(window.image().desc().size));
        paint(&mut self.scheduler, &mut self.paints, &mut graph, canvas, viewport, painted)?;
        present(&mut graph, painted, &PresentTarget::window(&window, viewport));
        window.present(self.scheduler.immediate.record(graph)?)?;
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
        let desc = ImageDesc::new(size, Format::Rgba8Unorm).with_usage(usage);
        let image = gpu::Image::new(self.device(), "canvas", desc)?;
        let mut graph = Graph::new();
        let painted = graph.import_image("canvas", &image, Layout::Undefined, Layout::General);
        paint(&mut self.scheduler, &mut self.paints, &mut graph, canvas, viewport, painted)?;
        self.scheduler.immediate.run(graph)?;
        let levels = self.scheduler.immediate.read_image(&image)?;
        Ok(Image::from_rgba(size, levels).expect("a picture is 8-bit RGBA"))
    }

    fn draw_viewport(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
        submit: impl FnOnce(CommandList) -> gpu::Result<Submission>,
        show: impl FnMut(&mut Graph, ImageHandle),
    ) -> Result<Option<FrameReport>> {
        let options = SyncOptions {
            rotation: camera.rotation,
            scale: viewport.scale(),
            upload_budget: self.upload_budget,
            lod_policy: LodPolicy::for_real_time(settings),
            rays: RayUse::Scene.if_needed_by(settings),
        };
        viewport.draw(
            &mut self.scheduler,
            FrameJob { scene, settings, options, choices: Choices::none() },
            camera,
            submit,
            show,
        )
    }
}
