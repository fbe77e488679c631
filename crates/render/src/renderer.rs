//! The renderer, and its real-time frames.

use std::time::Instant;

use bytemuck::Pod;
use pyrolith_assets::Image;
use pyrolith_gpu::{
    self as gpu, Buffer, CommandList, Device, DeviceOptions, Layout, Memory, Sampler, SamplerDesc,
    Submission, Uploader, Wrap,
};
use pyrolith_graph::{Executor, Graph, ImageHandle, PassTimer};
use pyrolith_scene::{Camera, Scene};

use crate::environment::{Prefiltered, response_table};
use crate::frame::Frame;
use crate::in_flight::InFlight;
use crate::mirror::Mirror;
use crate::raster::Method;
use crate::shaders::Demand;
use crate::{Environment, FrameReport, Result, Settings, Viewport};

/// Draws scenes. It keeps the last scene that it drew on the GPU, and follows its changes.
pub struct Renderer {
    pub(crate) device: Device,
    executor: Executor,
    uploader: Uploader,
    mirror: Mirror,
    environment: Option<Prefiltered>,
    response_table: gpu::Image,
    filtering: Sampler,
    in_flight: InFlight,
    times_passes: bool,
}

impl Renderer {
    /// A renderer on the best adapter, with no window.
    pub fn headless() -> Result<Self> {
        Self::new(&Device::new(&DeviceOptions::default())?)
    }

    /// A renderer on `device`.
    pub fn new(device: &Device) -> Result<Self> {
        let mut graph = Graph::new();
        let mut filtering = SamplerDesc::default();
        filtering.wrap = [Wrap::Clamp; 2];
        let mut renderer = Self {
            device: device.clone(),
            executor: Executor::new(device),
            uploader: Uploader::new(device)?,
            mirror: Mirror::new(device)?,
            environment: None,
            response_table: response_table(device, &mut graph)?,
            filtering: Sampler::new(device, &filtering)?,
            in_flight: InFlight::new(device),
            times_passes: false,
        };
        renderer.run(graph)?;
        Ok(renderer)
    }

    /// The device that it draws with.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Whether to time each pass of later frames, which slows them a little.
    pub fn time_passes(&mut self, enabled: bool) {
        self.times_passes = enabled;
    }

    /// Starts a real-time frame. If it had to wait for an earlier one, it returns that one's report.
    pub fn draw(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
    ) -> Result<Option<FrameReport>> {
        self.draw_real_time(scene, camera, settings, viewport, CommandList::submit, |_, _| {})
    }

    /// As [`draw`](Self::draw), and shows the frame in a window. The viewport takes its size.
    #[cfg(feature = "window")]
    pub fn present(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
        window: pyrolith_gpu::SwapchainFrame,
    ) -> Result<Option<FrameReport>> {
        let target = window.image().clone();
        viewport.resize(target.desc().size);
        let present = |commands| window.present(commands);
        self.draw_real_time(scene, camera, settings, viewport, present, |graph, picture| {
            crate::present::present(graph, picture, &target);
        })
    }

    /// Waits for every frame that has not been reported yet, and returns their reports.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        self.in_flight.finish()
    }

    /// Waits for the last frame that was drawn to `viewport`, and returns it.
    pub fn read(&mut self, viewport: &Viewport) -> Result<Image> {
        let picture = viewport.picture()?;
        let bytes = self.read_back(picture)?;
        Ok(Image::from_rgba(picture.desc().size, bytes).expect("a picture is 8-bit RGBA"))
    }

    pub(crate) fn read_back<T: Pod>(&mut self, picture: &gpu::Image) -> Result<Vec<T>> {
        let length = picture.desc().bytes();
        let bytes = Buffer::new(&self.device, "picture read-back", length, Memory::Readback)?;
        let mut graph = Graph::new();
        let source = graph.import_image("picture", picture, Layout::General, Layout::General);
        graph.read_back_image(source, &bytes);
        let submission = self.run(graph)?;
        self.device.wait(submission)?;
        Ok(bytes.read(0, length as usize / size_of::<T>())?)
    }

    /// Syncs the scene, lets `describe` add passes, and hands the recorded frame to `submit`.
    pub(crate) fn submit(
        &mut self,
        scene: &Scene,
        settings: &Settings,
        submit: impl FnOnce(CommandList) -> gpu::Result<Submission>,
        describe: impl FnOnce(&mut Frame) -> Result<()>,
    ) -> Result<Option<FrameReport>> {
        let report = self.in_flight.make_room()?;
        let start = Instant::now();
        let method = Method::choose(settings.rasterizer, self.device.adapter())?;
        self.prefilter(&settings.environment)?;
        let wants_key_light = settings.environment == Environment::Studio;
        let deformations = self.mirror.sync(scene, wants_key_light, &mut self.uploader)?;

        let (mut graph, filtering) = (Graph::new(), self.filtering.index());
        let demand = graph.buffer::<Demand>("demand", 1);
        graph.clear(demand);
        let scene = self.mirror.import(&mut graph);
        deformations.add_to(&mut graph, scene);
        let environment =
            self.environment.as_ref().filter(|_| settings.environment != Environment::None);
        let table = &self.response_table;
        let mut frame = Frame {
            device: &self.device,
            settings,
            mirror: &self.mirror,
            scene,
            environment: environment.map(|maps| maps.import(&mut graph, filtering)),
            response_table: graph.import_image("response", table, Layout::General, Layout::General),
            filtering,
            method,
            capacities: self.in_flight.capacities,
            demand,
            graph,
        };
        describe(&mut frame)?;

        let mut feedback = self.in_flight.feedback()?;
        frame.graph.read_back_buffer(demand, &feedback.demand);
        feedback.timer.time_each_pass(self.times_passes);
        self.executor.set_checking(settings.check_graph);
        let mut commands = CommandList::new(&self.device)?;
        self.executor.record(frame.graph, &mut commands, &mut feedback.timer)?;
        self.in_flight.push(feedback, submit(commands)?, start.elapsed());
        self.mirror.confirm_poses();
        Ok(report)
    }

    /// The viewport changes only if the frame is submitted.
    fn draw_real_time(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
        submit: impl FnOnce(CommandList) -> gpu::Result<Submission>,
        show: impl FnOnce(&mut Graph, ImageHandle),
    ) -> Result<Option<FrameReport>> {
        let mut drawn = Viewport::new(viewport.size());
        let report = self.submit(scene, settings, submit, |frame| {
            let picture;
            (picture, drawn) = viewport.draw(frame, camera)?;
            show(&mut frame.graph, picture);
            Ok(())
        })?;
        *viewport = drawn;
        Ok(report)
    }

    fn prefilter(&mut self, wanted: &Environment) -> Result<()> {
        let is_ready = self.environment.as_ref().is_some_and(|known| known.is_of(wanted));
        if !is_ready && *wanted != Environment::None {
            let mut graph = Graph::new();
            let prefiltered =
                Prefiltered::new(&self.device, &mut self.uploader, &mut graph, wanted)?;
            self.run(graph)?;
            self.environment = Some(prefiltered);
        }
        Ok(())
    }

    /// Submits work that is no frame.
    fn run(&mut self, graph: Graph) -> Result<Submission> {
        let mut commands = CommandList::new(&self.device)?;
        self.executor.record(graph, &mut commands, &mut PassTimer::default())?;
        Ok(commands.submit()?)
    }
}
