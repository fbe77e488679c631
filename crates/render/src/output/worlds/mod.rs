//! Pictures of many worlds, for the host or for CUDA.

mod batches;
mod frames;
mod memory;
mod result;

use pyrolith_gpu::cuda::{CudaBuffer, Interop, SharedBuffer, Stream};
use pyrolith_gpu::{self as gpu, Buffer};
use pyrolith_scene::Scene;

use self::batches::{Destination, WorldsJob};
use self::frames::Frames;
use self::memory::{MemoryLimits, Place};
pub use self::result::{CudaViews, WorldViews};
use super::capture::ReadbackPool;
use crate::many_worlds::{Storage, WorldCameras, Worlds, invalid};
use crate::pipeline::FrameScheduler;
use crate::{Channel, Error, Result, Settings};

/// The longest side of a view of a world, which is never cut into tiles.
const MAX_SIZE: u32 = 4096;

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
