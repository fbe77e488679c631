//! The renderer, and its real-time frames.

use std::time::Instant;

use glam::Vec2;
use pyrolith_assets::Image;
use pyrolith_gpu::{Buffer, CommandList, Device, DeviceOptions, Layout, Memory, Submission};
use pyrolith_graph::{Executor, Graph, ImageHandle, PassTimer};
use pyrolith_scene::{Camera, Scene};

use crate::display::Sample;
use crate::frame::Frame;
use crate::in_flight::InFlight;
use crate::mirror::Mirror;
use crate::raster::Method;
use crate::shaders::{Demand, View};
use crate::{Environment, FrameReport, Result, Settings, Viewport};

/// Draws scenes. It keeps the last scene that it drew on the GPU, and follows its changes.
pub struct Renderer {
    pub(crate) device: Device,
    executor: Executor,
    mirror: Mirror,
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
        Ok(Self {
            device: device.clone(),
            executor: Executor::new(device),
            mirror: Mirror::new(device)?,
            in_flight: InFlight::new(device),
            times_passes: false,
        })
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
        self.submit(scene, settings, CommandList::submit, |frame, device| {
            draw_real_time(frame, device, camera, settings, viewport).map(drop)
        })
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
        self.submit(scene, settings, present, |frame, device| {
            let picture = draw_real_time(frame, device, camera, settings, viewport)?;
            crate::present::present(&mut frame.graph, picture, &target);
            Ok(())
        })
    }

    /// Waits for every frame that has not been reported yet, and returns their reports.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        self.in_flight.finish()
    }

    /// Waits for the last frame that was drawn to `viewport`, and returns it.
    pub fn read(&mut self, viewport: &Viewport) -> Result<Image> {
        let picture = viewport.picture()?;
        let (size, length) = (picture.desc().size, picture.desc().bytes());
        let bytes = Buffer::new(&self.device, "picture read-back", length, Memory::Readback)?;
        let mut graph = Graph::new();
        let source = graph.import_image("picture", picture, Layout::General, Layout::General);
        graph.read_back_image(source, &bytes);
        let mut commands = CommandList::new(&self.device)?;
        self.executor.record(graph, &mut commands, &mut PassTimer::default())?;
        self.device.wait(commands.submit()?)?;
        Ok(Image::from_rgba(size, bytes.read(0, length as usize)?)
            .expect("a picture is 8-bit RGBA"))
    }

    /// Syncs the scene, lets `describe` add passes, and hands the recorded frame to `submit`.
    pub(crate) fn submit(
        &mut self,
        scene: &Scene,
        settings: &Settings,
        submit: impl FnOnce(CommandList) -> pyrolith_gpu::Result<Submission>,
        describe: impl FnOnce(&mut Frame, &Device) -> Result<()>,
    ) -> Result<Option<FrameReport>> {
        let report = self.in_flight.make_room()?;
        let start = Instant::now();
        let method = Method::choose(settings.rasterizer, self.device.adapter())?;
        self.mirror.sync(scene, settings.environment == Environment::Studio)?;

        let mut graph = Graph::new();
        let demand = graph.buffer::<Demand>("demand", 1);
        graph.clear(demand);
        let (scene, classes) = (self.mirror.import(&mut graph), &self.mirror.classes);
        let capacities = self.in_flight.capacities;
        let mut frame = Frame { graph, scene, classes, method, capacities, demand };
        describe(&mut frame, &self.device)?;

        let mut feedback = self.in_flight.feedback()?;
        frame.graph.read_back_buffer(demand, &feedback.demand);
        feedback.timer.time_each_pass(self.times_passes);
        self.executor.set_checking(settings.check_graph);
        let mut commands = CommandList::new(&self.device)?;
        self.executor.record(frame.graph, &mut commands, &mut feedback.timer)?;
        self.in_flight.push(feedback, submit(commands)?, start.elapsed());
        Ok(report)
    }
}

fn draw_real_time(
    frame: &mut Frame,
    device: &Device,
    camera: &Camera,
    settings: &Settings,
    viewport: &mut Viewport,
) -> Result<ImageHandle> {
    let picture = viewport.import(device, &mut frame.graph)?;
    let view = View::new(camera, viewport.size(), Vec2::ZERO)?;
    frame.draw(settings, view, Sample::ONLY, picture)?;
    Ok(picture)
}
