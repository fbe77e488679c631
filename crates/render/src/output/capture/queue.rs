//! Keeps the GPU supplied with groups of views, and draws a group again if a list overflowed.

use std::collections::VecDeque;

use pyrolith_denoise::Denoiser;
use pyrolith_gpu::CommandList;
use pyrolith_scene::Scene;

use super::batch::{Group, Shared};
use super::plan::Plan;
use crate::output::capture::tiles::{tile_margin, tile_side, tiles};
use crate::passes::statistics;
use crate::world::{LodPolicy, SyncOptions};
use crate::{
    Capture, Error, FrameReport, Renderer, Request, Result, Settings, Shot, apply_exposure,
};

/// The longest side of a still.
const MAX_STILL_SIZE: u32 = 16384;
/// The GPU draws one group while another is read.
const GROUPS_IN_FLIGHT: usize = 2;

/// The captures of [`Renderer::capture_all`]. It ends after an error.
pub struct Captures<'a> {
    renderer: &'a mut Renderer,
    plan: Plan<'a>,
    shared: Shared,
    /// The first job that no group has.
    next_job: usize,
    /// Each with the count of frames up to its last.
    pending: VecDeque<(Group, u64)>,
    ready: VecDeque<Capture>,
    /// The shot whose tiles are arriving.
    joined: Option<Capture>,
    submitted: u64,
    reported: u64,
    first_incomplete: Option<u64>,
    has_warned: bool,
}

impl<'a> Captures<'a> {
    pub(super) fn new(
        renderer: &'a mut Renderer,
        scene: &'a Scene,
        shots: &'a [Shot],
        settings: &'a Settings,
        request: &'a Request<'a>,
    ) -> Result<Self> {
        let (size, limit) = (request.size, MAX_STILL_SIZE);
        if !size.iter().all(|side| (1..=limit).contains(side)) {
            return Err(Error::InvalidSize { size, limit });
        }
        if !request.allows_placeholders
            && let Some(cause) = scene.missing_asset(settings)
        {
            return Err(Error::MissingAsset(cause));
        }
        if settings.traces_paths() && settings.path.denoise {
            Denoiser::load()?;
        }
        let mut settings = settings.clone();
        if request.pictures().next().is_some() {
            let metered = renderer.meter(scene, shots, &settings, size)?;
            metered.into_iter().for_each(|stops| apply_exposure(&mut settings, stops));
        }
        renderer.finish()?;
        renderer.world.material_shaders.retry_failures();
        let is_plane = |bytes| request.channels.iter().any(|channel| channel.bytes(size) == bytes);
        renderer.readbacks.keep_only(|bytes| is_plane(bytes) || bytes == statistics::bytes(size));
        let tiles = tiles(size, tile_side(&settings), tile_margin(&settings));
        let labels = if request.wants_aovs() { scene.labels() } else { Vec::new() };
        Ok(Self {
            plan: Plan {
                scene,
                shots,
                settings,
                request,
                tiles,
                labels,
                adapter: renderer.device.adapter().kind,
            },
            renderer,
            shared: Shared::default(),
            next_job: 0,
            pending: VecDeque::new(),
            ready: VecDeque::new(),
            joined: None,
            submitted: 0,
            reported: 0,
            first_incomplete: None,
            has_warned: false,
        })
    }

    /// The stops that all of them are exposed by.
    pub fn exposure(&self) -> f32 {
        self.plan.settings.exposure
    }

    fn advance(&mut self) -> Result<Option<Capture>> {
        while self.ready.is_empty() {
            while self.pending.len() < GROUPS_IN_FLIGHT
                && self.next_job < self.plan.job_count()
                && self.first_incomplete.is_none()
            {
                self.submit_group()?;
            }
            let Some((group, end)) = self.pending.pop_front() else { break };
            while self.reported < end {
                let report = self.renderer.in_flight.retire_oldest()?;
                self.note(report);
            }
            if self.first_incomplete.is_some_and(|frame| frame < end) {
                tracing::debug!("a list on the GPU overflowed and has grown; rendering again");
                self.start_again_at(group.first_job)?;
            } else {
                self.receive(group)?;
            }
        }
        Ok(self.ready.pop_front())
    }

    fn submit_group(&mut self) -> Result<()> {
        let mut group = Group::new(self.next_job);
        let options = SyncOptions {
            rotation: self.plan.job(self.next_job).0.camera.rotation,
            scale: 1.0,
            upload_budget: None,
            is_lit: self.plan.is_lit(),
            lod_policy: LodPolicy::for_still(&self.plan.settings),
        };
        let first_frame = self.submitted;
        let frames = self.plan.frames(self.next_job);
        for index in 0..frames {
            let Self { renderer, plan, shared, .. } = self;
            if index + 1 == frames {
                group.denoise(renderer, plan)?;
            }
            let mut readbacks = std::mem::take(&mut renderer.readbacks);
            let previous = renderer.submit(
                plan.scene,
                &plan.settings,
                options,
                CommandList::submit,
                |frame| group.draw(frame, plan, shared, &mut readbacks, index),
            );
            renderer.readbacks = readbacks;
            self.submitted += 1;
            self.note(previous?);
            let jobs =
                self.next_job as f32 + group.len() as f32 * (index + 1) as f32 / frames as f32;
            self.plan
                .request
                .progress
                .inspect(|progress| progress(jobs / self.plan.job_count() as f32));
            if self.first_incomplete.is_some_and(|frame| frame >= first_frame) {
                break;
            }
        }
        self.next_job += group.len();
        self.pending.push_back((group, self.submitted));
        Ok(())
    }

    fn note(&mut self, report: Option<FrameReport>) {
        let Some(report) = report else { return };
        if !report.is_complete {
            self.first_incomplete.get_or_insert(self.reported);
        }
        self.reported += 1;
    }

    fn start_again_at(&mut self, job: usize) -> Result<()> {
        self.renderer.finish()?;
        self.pending.clear();
        self.shared = Shared::default();
        (self.next_job, self.reported, self.first_incomplete) = (job, self.submitted, None);
        Ok(())
    }

    fn receive(&mut self, group: Group) -> Result<()> {
        if group.unshadowed_lights > 0 && !std::mem::replace(&mut self.has_warned, true) {
            let count = group.unshadowed_lights;
            tracing::warn!("the {count} least important lights cast no shadows: the atlas is full");
        }
        let Plan { request, tiles, settings, .. } = &self.plan;
        for (job, readback) in (group.first_job..).zip(group.into_readbacks()) {
            let tile = self.plan.job(job).1;
            let drawn = Capture::whole(tile.crop.size, settings.exposure, readback);
            if tiles.len() == 1 {
                self.ready.push_back(drawn);
                continue;
            }
            let blank = || Capture::blank(request.size, settings.exposure, &request.channels);
            self.joined.get_or_insert_with(blank).paste(tile, &drawn)?;
            self.ready.extend(self.joined.take_if(|_| (job + 1) % tiles.len() == 0));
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
