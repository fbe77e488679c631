//! Submits the frames of many worlds, and draws them again if a list overflowed.

use std::sync::{Arc, PoisonError};

use glam::Quat;
use pyrolith_gpu::CommandList;

use super::WorldViews;
use super::batches::{Batches, Destination, WorldsJob};
use crate::frame::History;
use crate::many_worlds::MeteredFor;
use crate::output::capture::{MAX_PROBES, ReadbackPool, apply_exposure, meter_with};
use crate::passes::shadows::warn_of_unshadowed;
use crate::pipeline::{FRAMES_IN_FLIGHT, FrameJob, FrameScheduler};
use crate::world::{LodPolicy, RayUse, SyncOptions};
use crate::{Channel, Result, Settings};

/// The host may run this many calls ahead of the GPU, and this many frames.
const MAX_CALLS_AHEAD: usize = 8;
const MAX_FRAMES_AHEAD: usize = 256;

/// What the frames of worlds keep.
#[derive(Default)]
pub(super) struct Frames {
    history: History,
    has_warned: bool,
}

impl Frames {
    /// The job's settings, with their exposure. It is metered once for each lighting, from the first views, so that it
    /// holds still from step to step and no later call waits for it.
    pub fn metered(
        &mut self,
        scheduler: &mut FrameScheduler,
        readbacks: &mut ReadbackPool,
        job: WorldsJob,
    ) -> Result<Settings> {
        let mut settings = job.settings.clone();
        let mut metered = job.worlds.metered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((stops, metered_for)) = &*metered
            && *metered_for == MeteredFor::new(job.scene, job.settings)
        {
            settings.exposure = *stops;
        } else if job.wants_picture() {
            let view_count = job.view_count.min(MAX_PROBES);
            let probe = |settings: &Settings, size, channels: &[Channel]| {
                let job = WorldsJob { settings, size, channels, view_count, ..job };
                let views = self.draw(scheduler, &job, Destination::Host(readbacks))?;
                Ok((0..view_count).filter_map(|view| views.view(view)).collect())
            };
            if let Some(stops) = meter_with(job.scene, job.settings, job.size, probe)? {
                apply_exposure(&mut settings, stops);
                *metered = Some((stops, MeteredFor::new(job.scene, job.settings)));
            }
        }
        Ok(settings)
    }

    /// Draws all batches. It waits for them only if the host reads them, or if a list could overflow.
    pub fn draw(
        &mut self,
        scheduler: &mut FrameScheduler,
        job: &WorldsJob,
        mut destination: Destination,
    ) -> Result<WorldViews> {
        if let Destination::Host(readbacks) = &mut destination {
            readbacks.begin_call();
        }
        scheduler.assets.material_shaders.retry_failures();
        // The reports of earlier frames make the lists grow.
        scheduler.in_flight.poll()?;
        loop {
            let submitted = self.submit_all(scheduler, job, &mut destination);
            scheduler.in_flight.limit = FRAMES_IN_FLIGHT;
            let (views, is_safe, mut is_complete) = submitted?;
            self.history.drop_unused();
            if is_safe && matches!(destination, Destination::Device(_)) {
                return Ok(views);
            }
            is_complete &= scheduler.in_flight.finish()?.iter().all(|report| report.is_complete);
            if is_complete {
                return Ok(views);
            }
            tracing::debug!("a list on the GPU overflowed and has grown; rendering again");
        }
    }

    /// Also returns whether the batches are [safe](Batches::is_safe), and whether the frames that have
    /// finished meanwhile are complete.
    fn submit_all(
        &mut self,
        scheduler: &mut FrameScheduler,
        job: &WorldsJob,
        destination: &mut Destination,
    ) -> Result<(WorldViews, bool, bool)> {
        let WorldsJob { scene, settings, size, .. } = *job;
        let options = SyncOptions {
            rotation: Quat::IDENTITY,
            scale: 1.0,
            upload_budget: None,
            lod_policy: LodPolicy::for_still(settings),
            rays: if job.wants_picture() {
                RayUse::Worlds.if_needed_by(settings)
            } else {
                RayUse::None
            },
        };
        let frame_job = FrameJob { scene, settings, options, choices: &job.worlds.choices };
        let mut views = WorldViews { size, exposure: settings.exposure, batches: Vec::new() };
        // The first frame makes the batches, since their size depends on the synced scene.
        let (mut batches, mut is_complete, mut batch) = (None::<Batches>, true, 0);
        scheduler.in_flight.limit = MAX_FRAMES_AHEAD;
        loop {
            for sample in job.frames() {
                let at = (batch, sample);
                let (readback, report) = scheduler.submit(
                    frame_job,
                    &mut self.history,
                    CommandList::submit,
                    |frame, extensions| {
                        let batches = match &mut batches {
                            Some(batches) => batches,
                            None => batches.insert(Batches::new(frame, &extensions.passes, job)?),
                        };
                        let readback =
                            batches.describe(frame, &extensions.passes, job, at, destination)?;
                        Ok(readback.map(|readback| (batches.views(batch), Arc::new(readback))))
                    },
                )?;
                views.batches.extend(readback);
                is_complete &= report.is_none_or(|report| report.is_complete);
            }
            let batches = batches.as_ref().expect("the first frame has made the batches");
            batch += 1;
            if batch == batches.count() {
                let frames = batches.count() * job.frames().len();
                is_complete &= scheduler.in_flight.wait_until_pending(MAX_CALLS_AHEAD * frames)?;
                if !self.has_warned
                    && let Some(shadows) = batches.shadows
                {
                    warn_of_unshadowed(shadows.unshadowed_lights);
                    self.has_warned = shadows.unshadowed_lights > 0;
                }
                return Ok((views, batches.is_safe, is_complete));
            }
        }
    }
}
