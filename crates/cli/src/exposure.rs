//! Gives all frames of one subject one exposure.

use pyrolith::Renderer;
use pyrolith::render::{Metering, Shot, apply_exposure};

use crate::error::Result;
use crate::sequence::Frame;
use crate::staged_scene::StagedScene;

/// How many poses of an animation are metered.
const MOST_POSES: usize = 4;

/// Meters the subject if its settings ask for that. Returns whether the exposure must be written
/// beside the pictures: it was asked to be metered, or they are `linear` and it has changed.
pub fn settle(
    renderer: &mut Renderer,
    subject: &mut StagedScene,
    frames: &[Frame],
    linear: bool,
) -> Result<bool> {
    let StagedScene { scene, settings, timeline, .. } = subject;
    let (metering, before) = (settings.metering, settings.exposure);
    let poses: Vec<_> = frames.chunk_by(|a, b| a.now.time == b.now.time).collect();
    let mut darkest = None;
    if settings.needs_metering(|| poses.len() > 1 || scene.has_strong_light()) {
        // The first and the last are among them.
        let count = poses.len().min(MOST_POSES);
        for frames in (0..count).map(|index| poses[index * (poses.len() - 1) / (count - 1).max(1)])
        {
            if let Some(time) = frames[0]
                .now
                .time
                .filter(|_| frames.iter().any(|own| own.next.time != own.now.time) || count > 1)
            {
                timeline.seek(scene, time);
            }
            let shots: Vec<_> = frames.iter().map(|frame| Shot::from(frame.now.camera)).collect();
            let metered = renderer.meter(scene, &shots, settings, frames[0].size)?;
            darkest = darkest.into_iter().chain(metered).reduce(f32::min);
        }
    }
    apply_exposure(settings, darkest.unwrap_or(before));
    Ok(metering == Metering::Auto || (linear && settings.exposure != before))
}
