//! Decides when a scene is metered. All frames of one scene share one exposure.

use pyrolith_render::{Renderer, Shot, apply_exposure};
use pyrolith_scene::internal::{SceneExt, SettingsExt};
use pyrolith_scene::{Metering, Settings};

use crate::{Frame, Result, StagedScene};

/// How many poses of an animation are metered.
const MAX_METERED_POSES: usize = 4;

/// Fixes the exposure for all `frames`, metering them if the settings ask for that. The darkest
/// reading of the metered poses wins.
pub fn meter_frames(
    renderer: &mut Renderer,
    staged: &mut StagedScene,
    frames: &[Frame],
) -> Result<()> {
    let StagedScene { scene, settings, timeline, .. } = staged;
    let poses: Vec<_> = frames.chunk_by(|a, b| a.now.time == b.now.time).collect();
    let mut darkest: Option<f32> = None;
    // A light may be weak in the present pose, and strong in another.
    if settings.needs_metering(|| poses.len() > 1 || scene.has_strong_light()) {
        let count = poses.len().min(MAX_METERED_POSES);
        for index in 0..count {
            // The metered poses are evenly spaced, and include the first and the last.
            let views = poses[index * (poses.len() - 1) / (count - 1).max(1)];
            let time_varies = count > 1 || views.iter().any(|view| view.next.time != view.now.time);
            if time_varies && let Some(time) = views[0].now.time {
                timeline.seek(scene, time);
            }
            let shots: Vec<_> = views.iter().map(|view| Shot::from(view.now.camera)).collect();
            if let Some(stops) = renderer.meter(scene, &shots, settings, views[0].size)? {
                darkest = Some(darkest.map_or(stops, |darkest| darkest.min(stops)));
            }
        }
    }
    let stops = darkest.unwrap_or(settings.exposure);
    apply_exposure(settings, stops);
    Ok(())
}

/// Meters the scene's one view, but only if the exposure is `auto`. A benchmark uses this, since its
/// times do not depend on the exposure.
pub fn meter_if_auto(renderer: &mut Renderer, staged: &mut StagedScene) -> Result<()> {
    if staged.settings.metering == Metering::Auto {
        let shots = [staged.camera()?.into()];
        let metered = renderer.meter(&staged.scene, &shots, &staged.settings, staged.size)?;
        staged.settings.exposure = metered.unwrap_or(0.0);
    }
    Ok(())
}

/// Turns metering off where it would change nothing. A caller that caches `has_strong_light` thereby
/// saves the renderer a visit to every mesh in every call.
pub fn skip_needless_metering(settings: &mut Settings, has_strong_light: impl FnOnce() -> bool) {
    if !settings.needs_metering(has_strong_light) {
        settings.metering = Metering::Off;
    }
}
