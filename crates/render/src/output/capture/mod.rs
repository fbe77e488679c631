//! Complete pictures of many samples and of any size, with their ground truth.

mod batch;
mod metering;
mod path_steps;
mod plan;
mod queue;
mod readback;
mod request;
mod result;

use pyrolith_scene::Scene;

pub use self::metering::apply_exposure;
pub(crate) use self::metering::meter;
pub(super) use self::metering::{MAX_PROBES, meter_with};
pub use self::queue::Captures;
pub(super) use self::readback::Readback;
pub(crate) use self::readback::ReadbackPool;
pub use self::request::{Request, Shot};
pub use self::result::Capture;
use crate::pipeline::FrameScheduler;
use crate::{Error, Result, Settings};

/// The longest side of a still.
const MAX_STILL_SIZE: u32 = 16384;

/// Checks a request, meters its exposure if the settings ask for that, and starts its captures.
pub(crate) fn capture_all<'a>(
    scheduler: &'a mut FrameScheduler,
    readbacks: &'a mut ReadbackPool,
    scene: &'a Scene,
    shots: &'a [Shot],
    settings: &Settings,
    request: &'a Request<'a>,
) -> Result<Captures<'a>> {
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
        pyrolith_denoise::Denoiser::load()?;
    }
    let mut settings = settings.clone();
    if request.wants_picture()
        && let Some(stops) = meter(scheduler, readbacks, scene, shots, &settings, size)?
    {
        apply_exposure(&mut settings, stops);
    }
    Captures::new(scheduler, readbacks, scene, shots, settings, request)
}
