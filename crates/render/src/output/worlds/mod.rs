//! Pictures of many worlds, for the host or for CUDA.

mod batches;
mod memory;
mod result;

use std::sync::{Arc, PoisonError};

use glam::Quat;
use pyrolith_gpu::cuda::{CudaBuffer, Interop, SharedBuffer, Stream};
use pyrolith_gpu::{self as gpu, Buffer, CommandList};
use pyrolith_scene::Scene;

use self::batches::{Batches, Destination, WorldsJob};
use self::memory::{MemoryLimits, Place};
pub use self::result::{CudaViews, WorldViews};
use super::capture::{MAX_PROBES, ReadbackPool, apply_exposure, meter_with};
use crate::frame::History;
use crate::frame::jitter::Sample;
use crate::many_worlds::{MeteredFor, Storage, WorldCameras, Worlds, invalid};
use crate::passes::shadows::warn_of_unshadowed;
use crate::pipeline::{FRAMES_IN_FLIGHT, FrameJob, FrameScheduler};
use crate::world::{LodPolicy, SyncOptions};
use crate::{Channel, Error, Result, Settings};

/// The longest side of a view of a world, which is never cut into tiles.
const MAX_SIZE: u32 = 4096;
/// The host may run this many calls ahead of the GPU, as long as they have no more frames than the second.
const MAX_AHEAD: [usize; 2] = [8, 256];

/// What is to be drawn of many worlds.
#[derive(Clone, Copy)]
pub(crate) struct WorldsRequest<'a> {
    pub scene: &'a Scene,
    pub worlds: &'a Worlds,
    pub cameras: &'a WorldCameras,
    pub settings: &'a Settings,
    pub size: [u32; 2],
    pub channels: &'a [Channel],
}

/// What a renderer keeps from one call for worlds to the next.
pub(crate) struct WorldsOutput {
    interop: Option<Interop>,
    limits: MemoryLimits,
    frames: Frames,
}

/// What the frames of worlds keep.
#[derive(Default)]
struct Frames {
    history: History,
    has_warned: bool,
}

impl WorldsOutput {
    pub fn new(device: &gpu::Device) -> Self {
        Self { interop: None, limits: MemoryLimits::new(device), frames: Frames::default() }
    }

    pub fn render_to_host(
        &mut self,
        scheduler: &mut FrameScheduler,
        readbacks: &mut ReadbackPool,
        request: WorldsRequest,
    ) -> Result<WorldViews> {
        Ok(self.render(scheduler, readbacks, request, Place::Host, Stream::LEGACY)?.0)
    }

    pub fn render_to_cuda(
        &mut self,
        scheduler: &mut FrameScheduler,
        readbacks: &mut ReadbackPool,
        request: WorldsRequest,
        stream: Stream,
    ) -> Result<CudaViews> {
        let (views, planes) = self.render(scheduler, readbacks, request, Place::Device, stream)?;
        Ok(CudaViews { exposure: views.exposure, planes })
    }

    /// Returns what was read back for the host, and what was shared with CUDA. One of them is empty.
    fn render(
        &mut self,
        scheduler: &mut FrameScheduler,
        readbacks: &mut ReadbackPool,
        request: WorldsRequest,
        place: Place,
        stream: Stream,
    ) -> Result<(WorldViews, Vec<(Channel, SharedBuffer)>)> {
        let WorldsRequest { scene, worlds, settings, size, .. } = request;
        check(request)?;
        let cameras = request.cameras.shaped(worlds, size)?;
        let channels: Vec<_> =
            Channel::ALL.iter().copied().filter(|own| request.channels.contains(own)).collect();
        let device = scheduler.device().clone();
        let plane_bytes = |channel: &Channel| (channel.bytes(size) * cameras.per_world) as u64;
        let (count, world_bytes) = (worlds.count(), channels.iter().map(plane_bytes).sum());

        let mut inputs = Vec::new();
        for (argument, array) in worlds.arrays().chain(cameras.arrays()) {
            if let Storage::Cuda(buffer) = &array.storage {
                inputs.push((argument, buffer));
            }
        }
        let Self { interop, limits, frames } = self;
        let needs_cuda = place == Place::Device || !inputs.is_empty();
        if needs_cuda && interop.is_none() {
            *interop = Some(Interop::new(&device)?);
        }
        limits.check(&device, place, count, world_bytes)?;
        let explain = |error| match error {
            Error::Gpu(gpu::Error::OutOfMemory(_)) => {
                limits.refusal(&device, place, count, world_bytes).unwrap_or(error)
            }
            error => error,
        };

        let (mut exchange, mut cuda_inputs, mut outputs) = (None, Vec::new(), Vec::new());
        if let Some(interop) = interop.as_mut().filter(|_| needs_cuda) {
            let inputs = on_one_card(&inputs, interop.ordinal())?;
            let shared = channels.iter().filter(|_| place == Place::Device);
            let bytes: Vec<_> = shared.map(|channel| plane_bytes(channel) * count as u64).collect();
            let begun =
                interop.begin(stream, &inputs, &bytes).map_err(|error| explain(error.into()))?;
            for (index, input) in inputs.into_iter().enumerate() {
                let (buffer, offset) = begun.input(index);
                cuda_inputs.push((input, buffer.clone(), offset));
            }
            outputs.extend((0..bytes.len()).map(|index| Buffer::clone(begun.output(index))));
            exchange = Some(begun);
        }

        let mut job = WorldsJob {
            scene,
            worlds,
            cameras: &cameras,
            cuda_inputs: &cuda_inputs,
            settings,
            size,
            channels: &channels,
            view_count: count * cameras.per_world,
            batch_bytes: limits.batch_bytes(place),
        };
        let settings = frames.metered(scheduler, readbacks, job)?;
        job.settings = &settings;
        let destination = match place {
            Place::Host => Destination::Host(readbacks),
            Place::Device => Destination::Device(&outputs),
        };
        let views = frames.draw(scheduler, &job, destination).map_err(explain)?;
        let shared = exchange.map(|exchange| exchange.finish()).transpose()?;
        Ok((views, channels.into_iter().zip(shared.unwrap_or_default()).collect()))
    }
}

impl Frames {
    /// The job's settings, with their exposure. It is metered once for each lighting, from the first views, so that it
    /// holds still from step to step and no later call waits for it.
    fn metered(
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
    fn draw(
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
            traces_paths: false,
        };
        let frame_job = FrameJob { scene, settings, options, choices: &job.worlds.choices };
        let mut views = WorldViews { size, exposure: settings.exposure, batches: Vec::new() };
        // The first frame makes the batches, since their size depends on the synced scene.
        let (mut batches, mut is_complete, mut batch) = (None::<Batches>, true, 0);
        scheduler.in_flight.limit = MAX_AHEAD[1];
        loop {
            for index in 0..job.samples() {
                let at = (batch, Sample::of_still(index, job.samples()));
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
                let frames = batches.count() * job.samples() as usize;
                is_complete &= scheduler.in_flight.wait_until_pending(MAX_AHEAD[0] * frames)?;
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

fn check(WorldsRequest { scene, worlds, settings, size, .. }: WorldsRequest) -> Result<()> {
    if !worlds.scene.ptr_eq(&scene.lifetime()) {
        return Err(invalid("worlds", "are copies of another scene"));
    }
    if !size.iter().all(|side| (1..=MAX_SIZE).contains(side)) {
        return Err(Error::InvalidSize { size, limit: MAX_SIZE });
    }
    if settings.traces_paths() {
        return Err(invalid("integrator", "must be the raster one for worlds"));
    }
    scene.missing_asset(settings).map_or(Ok(()), |cause| Err(Error::MissingAsset(cause)))
}

fn on_one_card<'a>(
    inputs: &[(&'static str, &'a CudaBuffer)],
    ordinal: u32,
) -> Result<Vec<&'a CudaBuffer>> {
    if let Some((argument, buffer)) = inputs.iter().find(|input| input.1.ordinal() != ordinal) {
        let other = buffer.ordinal();
        let problem = format!(
            "is on cuda:{other}, but the renderer is on cuda:{ordinal}. Start one for each card"
        );
        return Err(invalid(argument, problem));
    }
    Ok(inputs.iter().map(|input| input.1).collect())
}
