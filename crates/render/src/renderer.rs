//! The renderer, and its real-time frames.

use std::time::Instant;

use bytemuck::Pod;
use pyrolith_assets::Image;
use pyrolith_gpu::{
    self as gpu, Buffer, CommandList, Device, DeviceOptions, Feature, Layout, Memory, Sampler,
    SamplerDesc, Submission, Uploader, Wrap,
};
use pyrolith_graph::{Executor, Graph, ImageHandle, PassTimer};
use pyrolith_scene::{Camera, Scene};

use crate::frame::FrameContext;
use crate::output::capture::ReadbackPool;
use crate::output::viewport::level_of_half;
use crate::passes::canvas::Painter;
use crate::passes::path_tracer::RayScene;
use crate::passes::raster::RasterMode;
use crate::pipeline::in_flight::InFlight;
use crate::pipeline::{Extensions, ShaderRevision};
use crate::resident::environment::{ResidentEnvironment, brdf_lut};
use crate::shaders::ListSizes;
use crate::world::{LodPolicy, RenderWorld, SceneBindings, SyncOptions};
use crate::{Environment, FrameReport, Result, Settings, Viewport};

/// Draws scenes. It keeps the last scene that it drew on the GPU, and follows its changes.
pub struct Renderer {
    pub(crate) device: Device,
    executor: Executor,
    /// The last frame's, emptied. The next is described in its memory.
    spare_graph: Graph,
    /// For all but frames, so that it does not make their transient memory look idle.
    side_executor: Executor,
    pub(crate) uploader: Uploader,
    pub(crate) world: RenderWorld,
    pub(crate) extensions: Extensions,
    environment: Option<ResidentEnvironment>,
    ray_scene: RayScene,
    brdf_lut: gpu::Image,
    pub(crate) linear_sampler: Sampler,
    pub(crate) in_flight: InFlight,
    pub(crate) readbacks: ReadbackPool,
    pub(crate) painter: Painter,
    times_passes: bool,
    upload_budget: Option<u64>,
}

impl Renderer {
    /// A renderer on the best adapter, with no window.
    pub fn headless() -> Result<Self> {
        Self::new(&Device::new(&DeviceOptions::default())?)
    }

    /// As [`headless`](Self::headless), and able to trace paths if the adapter is. It starts more slowly.
    pub fn headless_with_rays() -> Result<Self> {
        Self::new(&Device::new(&DeviceOptions::default().prefer_feature(Feature::RayPipelines))?)
    }

    /// Starts again from `options` if `settings` trace paths, and the adapter could but the device
    /// cannot. Ray tracing slows the start of a device, so callers leave it off until then.
    #[doc(hidden)]
    pub fn start_rays_for(&mut self, settings: &Settings, options: &DeviceOptions) -> Result<()> {
        let rays = Feature::RayPipelines;
        if settings.traces_paths()
            && self.device.adapter().supports(rays)
            && !self.device.supports(rays)
        {
            *self = Self::new(&Device::new(&options.clone().require_feature(rays))?)?;
        }
        Ok(())
    }

    /// A renderer on `device`.
    pub fn new(device: &Device) -> Result<Self> {
        let mut graph = Graph::new();
        let mut linear_sampler = SamplerDesc::default();
        linear_sampler.wrap = [Wrap::Clamp; 2];
        let mut renderer = Self {
            device: device.clone(),
            executor: Executor::new(device),
            spare_graph: Graph::new(),
            side_executor: Executor::new(device),
            uploader: Uploader::new(device)?,
            world: RenderWorld::new(device)?,
            extensions: Extensions::default(),
            environment: None,
            ray_scene: RayScene::default(),
            brdf_lut: brdf_lut(device, &mut graph)?,
            linear_sampler: Sampler::new(device, &linear_sampler)?,
            in_flight: InFlight::new(device),
            readbacks: ReadbackPool::default(),
            painter: Painter::default(),
            times_passes: false,
            upload_budget: None,
        };
        renderer.executor.set_library(&crate::shader_library());
        renderer.run(graph)?;
        Ok(renderer)
    }

    /// The device that it draws with.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Whether to time each pass of later frames, which slows them a little.
    pub fn set_pass_timing(&mut self, enabled: bool) {
        self.times_passes = enabled;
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
        let output = crate::output::present::Output::window(&window, viewport);
        viewport.resize(window.image().desc().size);
        let present = |commands| window.present(commands);
        self.draw_real_time(scene, camera, settings, viewport, present, |graph, picture| {
            crate::output::present::present(graph, picture, &output);
        })
    }

    /// Returns the reports of the frames that have finished since the last report, with no waiting.
    pub fn poll(&mut self) -> Result<Vec<FrameReport>> {
        self.in_flight.poll()
    }

    /// Waits for every frame that has not been reported yet, and returns their reports.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        self.in_flight.finish()
    }

    /// Waits for the last frame that was drawn to `viewport`, and returns it, clipped at white.
    pub fn read(&mut self, viewport: &Viewport) -> Result<Image> {
        let picture = viewport.picture()?;
        let bytes = match viewport.hdr() {
            Some(_) => self.read_back(picture)?.into_iter().map(level_of_half).collect(),
            None => self.read_back(picture)?,
        };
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
        options: SyncOptions,
        submit: impl FnOnce(CommandList) -> gpu::Result<Submission>,
        mut describe: impl FnMut(&mut FrameContext) -> Result<()>,
    ) -> Result<Option<FrameReport>> {
        let traces = settings.traces_paths() && options.is_lit;
        if traces {
            RayScene::check_support(&self.device)?;
        }
        let report = self.in_flight.make_room()?;
        // Before anything is taken up, so that an edit which arrives later calls for another frame.
        let (start, shader_revision) = (Instant::now(), self.extensions.shader_revision());
        self.prefilter(&settings.environment)?;
        let wants_key_light = settings.environment == Environment::Studio;
        let deformations = self.world.sync(scene, options, wants_key_light, &mut self.uploader)?;
        if self.world.is_holding_back() {
            let mut rehearsal = self.begin_frame(
                Graph::new(),
                scene,
                settings,
                options,
                &shader_revision,
                RenderWorld::import_whole,
            )?;
            describe(&mut rehearsal)?;
            let graph = rehearsal.graph;
            if self.executor.prepare_in_background(&graph)? {
                self.world.admit_all();
            }
        }
        if let Some(moves) = self.world.upload_moves(&mut self.uploader)? {
            self.run(moves)?;
        }
        self.world.upload(&mut self.uploader)?;
        if traces {
            self.ray_scene.sync(
                &self.device,
                &self.world,
                &settings.environment,
                &mut self.uploader,
            )?;
        } else {
            self.ray_scene.forget_if_stale(&self.world);
        }

        let graph = std::mem::take(&mut self.spare_graph);
        let mut frame = self.begin_frame(
            graph,
            scene,
            settings,
            options,
            &shader_revision,
            RenderWorld::import,
        )?;
        deformations.add_to(&mut frame.graph, frame.scene);
        frame.ray_scene =
            traces.then(|| self.ray_scene.import(&mut frame.graph, frame.scene)).flatten();
        describe(&mut frame)?;
        let FrameContext { mut graph, list_sizes, .. } = frame;

        let mut feedback = self.in_flight.feedback()?;
        graph.read_back_buffer(list_sizes, &feedback.list_sizes);
        feedback.timer.time_each_pass(self.times_passes);
        self.executor.set_checking(settings.check_graph);
        let mut commands = CommandList::new(&self.device)?;
        self.executor.record(&mut graph, &mut commands, &mut feedback.timer)?;
        self.spare_graph = graph;
        self.in_flight.push(feedback, submit(commands)?, start.elapsed());
        self.world.confirm_poses();
        if traces {
            self.ray_scene.confirm();
        }
        Ok(report)
    }

    fn begin_frame<'a>(
        &'a self,
        mut graph: Graph,
        scene: &'a Scene,
        settings: &'a Settings,
        options: SyncOptions,
        shader_revision: &'a ShaderRevision,
        import: fn(&RenderWorld, &mut Graph) -> SceneBindings,
    ) -> Result<FrameContext<'a>> {
        let linear_sampler = self.linear_sampler.index();
        let list_sizes = graph.buffer::<ListSizes>("demand", 1);
        graph.clear(list_sizes);
        let environment =
            self.environment.as_ref().filter(|_| settings.environment != Environment::None);
        let table = &self.brdf_lut;
        Ok(FrameContext {
            device: &self.device,
            settings,
            world: &self.world,
            passes: &self.extensions.passes,
            shader_revision,
            scene: import(&self.world, &mut graph),
            debug_lines: scene.debug_lines(),
            scale: options.scale,
            environment: environment.map(|maps| maps.import(&mut graph, linear_sampler)),
            ray_scene: None,
            brdf_lut: graph.import_image("response", table, Layout::General, Layout::General),
            linear_sampler,
            method: RasterMode::choose(settings.rasterizer, self.device.adapter())?,
            culls_occluded: settings.occlusion_culling,
            fragments: None,
            capacities: self.in_flight.capacities,
            list_sizes,
            graph,
        })
    }

    /// The viewport changes only if the frame is submitted.
    pub(crate) fn draw_real_time(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
        submit: impl FnOnce(CommandList) -> gpu::Result<Submission>,
        show: impl Fn(&mut Graph, ImageHandle),
    ) -> Result<Option<FrameReport>> {
        let options = SyncOptions {
            rotation: camera.rotation,
            scale: viewport.scale(),
            upload_budget: self.upload_budget,
            is_lit: true,
            lod_policy: LodPolicy::for_real_time(settings),
        };
        let mut last_drawn = None;
        let report = self.submit(scene, settings, options, submit, |frame| {
            let (picture, drawn) = viewport.draw(frame, camera)?;
            show(&mut frame.graph, picture);
            last_drawn = Some(drawn);
            Ok(())
        })?;
        viewport.keep(last_drawn);
        Ok(report)
    }

    pub(crate) fn executors(&mut self) -> [&mut Executor; 2] {
        [&mut self.executor, &mut self.side_executor]
    }

    fn prefilter(&mut self, wanted: &Environment) -> Result<()> {
        let is_ready = self.environment.as_ref().is_some_and(|known| known.is_of(wanted));
        if !is_ready && *wanted != Environment::None {
            let mut graph = Graph::new();
            let prefiltered =
                ResidentEnvironment::new(&self.device, &mut self.uploader, &mut graph, wanted)?;
            self.run(graph)?;
            self.environment = Some(prefiltered);
        }
        Ok(())
    }

    /// Submits work that is no frame.
    pub(crate) fn run(&mut self, graph: Graph) -> Result<Submission> {
        Ok(self.record(graph)?.submit()?)
    }

    pub(crate) fn record(&mut self, mut graph: Graph) -> Result<CommandList> {
        let mut commands = CommandList::new(&self.device)?;
        self.side_executor.record(&mut graph, &mut commands, &mut PassTimer::default())?;
        Ok(commands)
    }
}
