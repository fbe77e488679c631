//! Keeps the GPU supplied with batches of views, and draws a batch again if a list overflowed.

use std::collections::VecDeque;
use std::sync::Arc;

use pyrolith_gpu::CommandList;
use pyrolith_scene::Scene;
use pyrolith_scene::internal::SceneExt;

use super::batch::{BatchOutput, CaptureBatch, MAX_BATCH_FRAGMENTS};
use super::plan::{Plan, Stage};
use super::readback::ReadbackPool;
use crate::frame::History;
use crate::passes::{path_tracer, shadows};
use crate::pipeline::{FrameJob, FrameScheduler};
use crate::world::{Choices, LodPolicy, RayUse, SyncOptions};
use crate::{Capture, FrameReport, Request, Result, Settings, Shot};

/// The GPU draws one batch while another is read.
const BATCHES_IN_FLIGHT: usize = 2;

/// The captures of [`Renderer::capture_all`](crate::Renderer::capture_all). It ends after an error.
pub struct Captures<'a> {
    scheduler: &'a mut FrameScheduler,
    readbacks: &'a mut ReadbackPool,
    plan: Plan<'a>,
    history: History,
    /// The first job that no batch has.
    next_job: usize,
    pending: VecDeque<PendingBatch>,
    ready: VecDeque<Capture>,
    /// The shot whose tiles are arriving.
    joined: Option<Capture>,
    /// How many frames have been submitted, and how many of them have finished.
    submitted: u64,
    reported: u64,
    /// The number of the first frame in which a list overflowed.
    first_incomplete: Option<u64>,
    /// The fragments that each finished frame of the pending batches needed, in order.
    fragments: VecDeque<u32>,
    has_warned: bool,
}

struct PendingBatch {
    batch: CaptureBatch,
    /// A batch that was cut short by an overflow has none.
    output: Option<BatchOutput>,
    /// The count of frames up to its last.
    end_frame: u64,
}

impl<'a> Captures<'a> {
    /// The exposure of `settings` is final.
    pub(super) fn new(
        scheduler: &'a mut FrameScheduler,
        readbacks: &'a mut ReadbackPool,
        scene: &'a Scene,
        shots: &'a [Shot],
        settings: Settings,
        request: &'a Request<'a>,
    ) -> Result<Self> {
        scheduler.in_flight.finish()?;
        scheduler.assets.material_shaders.retry_failures();
        readbacks.begin_call();
        Ok(Self {
            plan: Plan::new(scene, shots, settings, request, scheduler.device().adapter().kind),
            scheduler,
            readbacks,
            history: History::default(),
            next_job: 0,
            pending: VecDeque::new(),
            ready: VecDeque::new(),
            joined: None,
            submitted: 0,
            reported: 0,
            first_incomplete: None,
            fragments: VecDeque::new(),
            has_warned: false,
        })
    }

    /// The stops that all of the captures are exposed by.
    pub fn exposure(&self) -> f32 {
        self.plan.settings.exposure
    }

    fn advance(&mut self) -> Result<Option<Capture>> {
        while self.ready.is_empty() {
            while self.pending.len() < BATCHES_IN_FLIGHT
                && self.next_job < self.plan.job_count()
                && self.first_incomplete.is_none()
            {
                self.submit_batch()?;
            }
            let Some(PendingBatch { batch, output, end_frame }) = self.pending.pop_front() else {
                break;
            };
            while self.reported < end_frame {
                let report = self.scheduler.in_flight.retire_oldest()?;
                self.note(report);
            }
            self.measure_depth_complexity(&batch, end_frame);
            match output {
                Some(output) if self.first_incomplete.is_none_or(|frame| frame >= end_frame) => {
                    self.receive(&batch, output)?;
                }
                _ => {
                    tracing::debug!("a list on the GPU overflowed and has grown; rendering again");
                    self.start_again_at(&batch)?;
                }
            }
        }
        Ok(self.ready.pop_front())
    }

    fn submit_batch(&mut self) -> Result<()> {
        let (first_job, first_frame) = (self.next_job, self.submitted);
        let (stages, frame_count) = self.plan.stages(first_job);
        let (mut batch, mut output) = (None, None);
        for stage in stages {
            output = self.submit_frame(&mut batch, stage)?;
            if let Some(progress) = self.plan.request.progress
                && let Some(batch) = &batch
            {
                let fraction = (self.submitted - first_frame) as f32 / frame_count as f32;
                let jobs = first_job as f32 + batch.jobs.len() as f32 * fraction;
                progress(jobs / self.plan.job_count() as f32);
            }
            if self.first_incomplete.is_some_and(|frame| frame >= first_frame) {
                break;
            }
        }
        let batch = batch.expect("a batch has at least one frame, which gathers it");
        self.next_job = batch.jobs.end;
        self.pending.push_back(PendingBatch { batch, output, end_frame: self.submitted });
        Ok(())
    }

    /// The first frame gathers the `batch`, since its size depends on the synced scene.
    fn submit_frame(
        &mut self,
        batch: &mut Option<CaptureBatch>,
        stage: Stage,
    ) -> Result<Option<BatchOutput>> {
        let Self { scheduler, readbacks, plan, history, next_job: first_job, .. } = self;
        let (shot, tile) = plan.job(*first_job);
        let settings = &plan.settings;
        if let Some(batch) = batch
            && matches!(stage, Stage::Sample(sample) if sample.index == 0)
            && plan.is_traced()
            && settings.path.denoise
        {
            let views = (tile.crop.size, batch.jobs.len());
            path_tracer::denoise(
                &mut scheduler.immediate,
                history,
                settings,
                views,
                plan.is_tiled(),
                plan.scene.has_glass(),
            )?;
        }
        let options = SyncOptions {
            rotation: shot.camera.rotation,
            scale: 1.0,
            upload_budget: None,
            lod_policy: LodPolicy::for_still(settings),
            rays: if plan.request.wants_picture() {
                RayUse::Scene.if_needed_by(settings)
            } else {
                RayUse::None
            },
        };
        let depth_complexity = scheduler.depth_complexity;
        let job = FrameJob { scene: plan.scene, settings, options, choices: Choices::none() };
        let (output, report) =
            scheduler.submit(job, history, CommandList::submit, |frame, extensions| {
                let passes = &extensions.passes;
                let batch = match batch {
                    Some(batch) => batch,
                    None => batch.insert(CaptureBatch::gather(
                        frame,
                        passes,
                        plan,
                        *first_job,
                        depth_complexity,
                    )?),
                };
                batch.describe(frame, passes, plan, stage, readbacks)
            })?;
        self.submitted += 1;
        self.note(report);
        Ok(output)
    }

    fn note(&mut self, report: Option<FrameReport>) {
        let Some(report) = report else { return };
        if !report.is_complete {
            self.first_incomplete.get_or_insert(self.reported);
        }
        self.fragments.push_back(report.fragments);
        self.reported += 1;
    }

    /// Takes the counts of fragments of a batch whose frames, up to `end_frame`, have all finished.
    fn measure_depth_complexity(&mut self, batch: &CaptureBatch, end_frame: u64) {
        let frame_count = self.fragments.len() - (self.reported - end_frame) as usize;
        let fragments = self.fragments.drain(..frame_count).max().unwrap_or(0);
        if fragments > 0 {
            let [width, height] = self.plan.job(batch.jobs.start).1.crop.size;
            let pixels = (width * height) as f32 * batch.jobs.len() as f32;
            self.scheduler.depth_complexity = fragments as f32 / pixels;
        }
    }

    /// Drops all that was drawn from `batch` on. A tile takes the earlier tiles of its shot with it,
    /// since their overview is lost too.
    fn start_again_at(&mut self, batch: &CaptureBatch) -> Result<()> {
        let (in_flight, job) = (&mut self.scheduler.in_flight, batch.jobs.start);
        in_flight.finish()?;
        if batch.jobs.len() > 1 {
            in_flight.capacities.fragments =
                in_flight.capacities.fragments.min(MAX_BATCH_FRAGMENTS);
        }
        self.fragments.clear();
        self.pending.clear();
        self.history = History::default();
        self.joined = None;
        self.next_job = job - job % self.plan.tiles.len();
        self.reported = self.submitted;
        self.first_incomplete = None;
        Ok(())
    }

    fn receive(&mut self, batch: &CaptureBatch, output: BatchOutput) -> Result<()> {
        if !self.has_warned {
            shadows::warn_of_unshadowed(batch.unshadowed_lights());
            self.has_warned = batch.unshadowed_lights() > 0;
        }
        let Plan { request, tiles, settings, .. } = &self.plan;
        let readback = Arc::new(output.readback);
        for (view, job) in batch.jobs.clone().enumerate() {
            let tile = self.plan.job(job).1;
            let drawn = Capture::of_view(tile.crop.size, settings.exposure, readback.clone(), view);
            if !self.plan.is_tiled() {
                self.ready.push_back(drawn);
                continue;
            }
            let blank = || Capture::blank(request.size, settings.exposure, &request.channels);
            self.joined.get_or_insert_with(blank).paste(tile, &drawn)?;
            if (job + 1).is_multiple_of(tiles.len()) {
                self.ready.extend(self.joined.take());
            }
        }
        Ok(())
    }
}

impl Iterator for Captures<'_> {
    type Item = Result<Capture>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.advance();
        if next.is_err() {
            self.next_job = self.plan.job_count();
            self.pending.clear();
        }
        next.transpose()
    }
}

impl std::fmt::Debug for Captures<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Captures")
            .field("shots", &self.plan.shots.len())
            .field("request", self.plan.request)
            .finish_non_exhaustive()
    }
}
