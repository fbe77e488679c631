//! Takes each frame to the GPU: it syncs the scene, has the graph described, records it and submits it.

use std::time::Instant;

use pyrolith_gpu::{self as gpu, CommandList, Device, Submission};
use pyrolith_graph::{Executor, Graph};
use pyrolith_scene::Scene;

use super::hooks::Passes;
use super::in_flight::{Feedback, InFlight};
use super::{FrameReport, ShaderRevision};
use crate::frame::{FrameContext, History, RasterMode};
use crate::resident::{ImmediateContext, ResidentAssets};
use crate::shaders::{Fragment, ListSizes, shader_library};
use crate::world::{Choices, RayUse, RenderWorld, SyncOptions, WorldCache};
use crate::{Error, Result, Settings};

/// All state that a renderer's frames share, whoever asks for them.
pub(crate) struct FrameScheduler {
    pub immediate: ImmediateContext,
    pub assets: ResidentAssets,
    pub worlds: WorldCache,
    pub extensions: Extensions,
    pub executor: Executor,
    pub in_flight: InFlight,
    pub times_passes: bool,
    /// The fragments of layers for each pixel in the last batch of stills that had any. It sizes the next.
    pub depth_complexity: f32,
    /// The last frame's graph, emptied. The next one is described in its memory.
    spare_graph: Graph,
}

/// What users have changed about the frame.
#[derive(Default)]
pub(crate) struct Extensions {
    pub passes: Passes,
    pub shader_revision: ShaderRevision,
}

/// The scene that a frame draws, and how.
#[derive(Clone, Copy)]
pub(crate) struct FrameJob<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub options: SyncOptions,
    /// The assets that it needs besides the scene's.
    pub choices: &'a Choices,
}

/// A frame that is ready to submit.
struct RecordedFrame<T> {
    commands: CommandList,
    feedback: Feedback,
    history: History,
    described: T,
}

impl FrameScheduler {
    pub fn new(device: &Device) -> Result<Self> {
        let mut immediate = ImmediateContext::new(device)?;
        let mut executor = Executor::new(device);
        executor.set_library(&shader_library());
        Ok(Self {
            assets: ResidentAssets::new(&mut immediate)?,
            immediate,
            worlds: WorldCache::new(device),
            extensions: Extensions::default(),
            executor,
            in_flight: InFlight::new(device),
            times_passes: false,
            depth_complexity: 0.0,
            spare_graph: Graph::new(),
        })
    }

    pub fn device(&self) -> &Device {
        &self.immediate.device
    }

    /// Submits one frame, whose passes `describe` adds. That may run several times, and only its last
    /// result and its last changes to `history` count.
    ///
    /// If it had to wait for an earlier frame, it also returns that frame's report.
    pub fn submit<T>(
        &mut self,
        job: FrameJob,
        history: &mut History,
        submit: impl FnOnce(CommandList) -> gpu::Result<Submission>,
        mut describe: impl FnMut(&mut FrameContext, &Extensions) -> Result<T>,
    ) -> Result<(T, Option<FrameReport>)> {
        let report = self.in_flight.make_room()?;
        let start = Instant::now();
        // The count is taken first, so that an edit which arrives later calls for another frame.
        self.extensions.shader_revision.update();
        let mut recorded = self.record(job, history, &mut describe);
        if matches!(recorded, Err(Error::Gpu(gpu::Error::OutOfMemory(_))))
            && self.worlds.evict(0, &mut self.assets)
        {
            self.immediate.wait_for_freed_memory()?;
            recorded = self.record(job, history, &mut describe);
        }
        let recorded = recorded?;
        let submission = submit(recorded.commands)?;
        self.in_flight.push(recorded.feedback, submission, start.elapsed());
        self.worlds.confirm();
        *history = recorded.history;
        Ok((recorded.described, report))
    }

    fn record<T>(
        &mut self,
        job: FrameJob,
        history: &History,
        describe: &mut impl FnMut(&mut FrameContext, &Extensions) -> Result<T>,
    ) -> Result<RecordedFrame<T>> {
        let Self { immediate, assets, worlds, extensions, executor, in_flight, .. } = self;
        let capacities = in_flight.capacities;
        let world =
            worlds.sync(job.scene, job.settings, job.options, job.choices, assets, immediate)?;
        if world.is_holding_back() {
            // A frame that is never run finds the pipelines which the new materials need.
            let (mut graph, mut history) = (Graph::new(), history.clone());
            let device = &immediate.device;
            let mut frame =
                begin_frame(&mut graph, &mut history, device, assets, world, job, capacities)?;
            frame.scene.needs = world.full_needs();
            describe(&mut frame, extensions)?;
            if executor.prepare_in_background(&graph)? {
                world.admit_all_materials();
            }
        }
        world.flush(job.options.rays, assets, immediate)?;

        let (mut graph, mut history) = (std::mem::take(&mut self.spare_graph), history.clone());
        let device = &immediate.device;
        let mut frame =
            begin_frame(&mut graph, &mut history, device, assets, world, job, capacities)?;
        let list_sizes = frame.list_sizes;
        let described = describe(&mut frame, extensions)?;
        let capacities = frame.capacities;

        let mut feedback = in_flight.feedback(capacities)?;
        graph.read_back_buffer(list_sizes, &feedback.list_sizes);
        feedback.pass_count = graph.pass_count();
        feedback.timer.time_each_pass(self.times_passes);
        executor.set_checking(job.settings.check_graph);
        let mut commands = CommandList::new(device)?;
        executor.record(&mut graph, &mut commands, &mut feedback.timer)?;
        self.spare_graph = graph;
        Ok(RecordedFrame { commands, feedback, history, described })
    }
}

fn begin_frame<'a>(
    graph: &'a mut Graph,
    history: &'a mut History,
    device: &'a Device,
    assets: &'a ResidentAssets,
    world: &'a RenderWorld,
    job: FrameJob<'a>,
    capacities: ListSizes,
) -> Result<FrameContext<'a>> {
    let list_sizes = graph.buffer::<ListSizes>("list sizes", 1);
    graph.clear(list_sizes);
    Ok(FrameContext {
        scene: world.import(graph, assets, device),
        // Fragments count from 1.
        fragments: graph.buffer::<Fragment>("layers", u64::from(capacities.fragments) + 1),
        graph,
        history,
        device,
        settings: job.settings,
        assets,
        world,
        debug_lines: job.scene.debug_lines(),
        scale: job.options.scale,
        raster_mode: RasterMode::choose(job.settings.rasterizer, device.adapter())?,
        traces_rays: job.options.rays != RayUse::None && world.ray_scene().is_some(),
        capacities,
        draws_overflow: false,
        list_sizes,
    })
}
