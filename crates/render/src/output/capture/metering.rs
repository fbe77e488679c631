//! Finds the exposure that shows a subject, from small pictures of it.
//!
//! It measures the light that falls on the subject, as an incident-light meter does, and not what the
//! subject reflects. So a dark model stays dark, and a white one white.

use glam::Vec3;
use pyrolith_scene::internal::{SceneExt, SettingsExt};
use pyrolith_scene::{Metering, Scene};
use rustc_hash::FxHashSet;

use super::{Captures, ReadbackPool};
use crate::passes::statistics::{BLACK_LEVEL, WHITE_LEVEL};
use crate::pipeline::FrameScheduler;
use crate::{Background, Capture, Channel, Request, Result, Settings, Shot};

/// The longer side of a probe.
const PROBE_SIDE: u32 = 128;
pub(crate) const MAX_PROBES: usize = 8;
const MAX_READINGS: usize = 4;
const PROBE_PATHS: u32 = 16;
/// This fraction of the lit pixels is kept at or below white.
const PERCENTILE: f32 = 0.95;
/// Darker surfaces owe most of their light to reflections and emission, so they count as this bright.
const DARKEST_ALBEDO: f32 = 0.25;
/// No exposure would show a darker surface.
const BLACK_ALBEDO: f32 = 0.02;
/// Light is held in 16-bit floats, so a reading of more stops than this is taken again from there.
const RELIABLE_STOPS: f32 = 6.0;

/// Gives `settings` an exposure that was [metered](crate::Renderer::meter), with a notice unless that was asked for.
pub fn apply_exposure(settings: &mut Settings, stops: f32) {
    if settings.metering == Metering::WhenNeeded && stops != settings.exposure {
        let fault = if stops < settings.exposure { "white" } else { "black" };
        tracing::warn!(
            "much of the picture would be {fault}, so its exposure is {stops} stops, as with --exposure auto. Give one to choose another"
        );
    }
    (settings.exposure, settings.metering) = (stops, Metering::Off);
}

/// The one exposure that the metering of `settings` chooses for all `shots`, in pictures of `size`.
pub(crate) fn meter(
    scheduler: &mut FrameScheduler,
    readbacks: &mut ReadbackPool,
    scene: &Scene,
    shots: &[Shot],
    settings: &Settings,
    size: [u32; 2],
) -> Result<Option<f32>> {
    if shots.is_empty() {
        return Ok(None);
    }
    meter_with(scene, settings, size, |settings, size, channels| {
        let spread = shots.iter().copied().step_by(shots.len().div_ceil(MAX_PROBES));
        let (shots, request) =
            (Vec::from_iter(spread), Request::new(size, channels.iter().copied()));
        Captures::new(scheduler, readbacks, scene, &shots, settings.clone(), &request)?.collect()
    })
}

/// As [`meter`], from the views that `draw` makes with the settings, the size and the channels that it is given.
pub(crate) fn meter_with(
    scene: &Scene,
    settings: &Settings,
    size: [u32; 2],
    mut draw: impl FnMut(&Settings, [u32; 2], &[Channel]) -> Result<Vec<Capture>>,
) -> Result<Option<f32>> {
    if !settings.needs_metering(|| scene.has_strong_light()) {
        return Ok(None);
    }
    let longest = size[0].max(size[1]).max(1);
    let size = size.map(|side| (side * PROBE_SIDE / longest).max(1));
    let mut probe_settings = settings.clone();
    probe_settings.metering = Metering::Off;
    probe_settings.samples = 1;
    probe_settings.bloom = false;
    probe_settings.ground = None;
    probe_settings.path.samples = PROBE_PATHS;
    probe_settings.path.denoise = false;
    let mut probe = |settings: &Settings, channels: &[Channel]| draw(settings, size, channels);

    // No exposure changes the background or a splat.
    let clouds = scene.labels().into_iter().filter(|label| scene.shows_splats(label.entity));
    let unexposed: FxHashSet<u32> = clouds.map(|label| label.id).chain([0]).collect();
    let picture = [Channel::Color, Channel::Id];
    let mut clipping = None;
    if settings.metering == Metering::WhenNeeded {
        let found = Clipping::of(&probe(&probe_settings, &picture)?, &unexposed)?;
        if !found.may_matter() {
            return Ok(found.is_covered.then_some(settings.exposure));
        }
        clipping = Some(found);
    }
    // Over a transparent background, tinted glass has a colour that no exposure changes.
    probe_settings.background =
        if scene.has_glass() { Background::Color([0; 3]) } else { Background::Transparent };
    for _ in 0..MAX_READINGS {
        let reading = Reading::of(
            &probe(&probe_settings, &[Channel::Linear, Channel::BaseColor, Channel::Id])?,
            &unexposed,
        )?;
        let is_first = probe_settings.exposure == settings.exposure;
        // Faint light can round to nothing, so an empty first reading is taken again, much brighter.
        let Some(stops) = reading.stops.or(is_first.then_some(16.0)) else { break };
        probe_settings.exposure = (probe_settings.exposure + stops).clamp(-64.0, 64.0);
        if stops.abs() > RELIABLE_STOPS {
            continue;
        }
        let change = probe_settings.exposure - settings.exposure;
        let is_needed = match clipping {
            None => true,
            Some(found) if found.calls_for(change, reading.is_black) => true,
            // A light that is far too strong on one side is dimmed if the other can still be seen.
            Some(found)
                if found.saturated > 0.25
                    && change <= -4.0
                    && scene.has_strong_punctual_light() =>
            {
                Clipping::of(&probe(&probe_settings, &picture)?, &unexposed)?.black < 0.5
            }
            Some(_) => false,
        };
        // Adding zero turns −0 into 0.
        return Ok(Some(if is_needed { probe_settings.exposure + 0.0 } else { settings.exposure }));
    }
    Ok(None)
}

/// The fractions of a subject that are clipped.
#[derive(Clone, Copy, Default)]
struct Clipping {
    is_covered: bool,
    /// The fraction that is white, in the worst view.
    white: f32,
    /// The fraction that is clipped in any one channel, as in a colour that is washed out.
    saturated: f32,
    /// The fraction that is black, in all views together, since one may show only the side that is in shadow.
    black: f32,
}

impl Clipping {
    fn of(captures: &[Capture], unexposed: &FxHashSet<u32>) -> Result<Self> {
        let (mut worst, mut covered, mut black) = (Self::default(), 0, 0);
        for capture in captures {
            let (colors, ids) =
                (capture.read::<[u8; 4]>(Channel::Color)?, capture.read::<u32>(Channel::Id)?);
            let shown = colors.iter().zip(ids).filter(|(_, id)| !unexposed.contains(id));
            let ranges: Vec<_> =
                shown.map(|(&[r, g, b, _], _)| (r.min(g).min(b), r.max(g).max(b))).collect();
            let fraction = |count: usize| count as f32 / ranges.len().max(1) as f32;
            worst.white = worst
                .white
                .max(fraction(ranges.iter().filter(|range| range.0 >= WHITE_LEVEL).count()));
            worst.saturated = worst
                .saturated
                .max(fraction(ranges.iter().filter(|range| range.1 >= WHITE_LEVEL).count()));
            black += ranges.iter().filter(|range| range.1 <= BLACK_LEVEL).count();
            covered += ranges.len();
        }
        Ok(Self { is_covered: covered > 0, black: black as f32 / covered.max(1) as f32, ..worst })
    }

    fn may_matter(self) -> bool {
        self.saturated > 0.25 || self.black > 0.5
    }

    /// Whether it is worth a `change` of so many stops. A white subject in fair light is not, and
    /// nor is a black one.
    fn calls_for(self, change: f32, is_subject_black: bool) -> bool {
        (self.white > 0.5 && change <= -0.5)
            || (self.saturated > 0.5 && change <= -3.0)
            || (self.black > 0.5 && change >= 2.0 && !is_subject_black)
    }
}

struct Reading {
    /// The stops to add to the exposure, rounded to a quarter. It is `None` if nothing is lit.
    stops: Option<f32>,
    /// Whether most of the subject has a black albedo.
    is_black: bool,
}

impl Reading {
    fn of(captures: &[Capture], unexposed: &FxHashSet<u32>) -> Result<Self> {
        let (mut levels, mut covered, mut black) = (Vec::new(), 0, 0);
        for capture in captures {
            let light = capture.read::<[f32; 4]>(Channel::Linear)?;
            let (albedos, ids) =
                (capture.read::<Vec3>(Channel::BaseColor)?, capture.read::<u32>(Channel::Id)?);
            for ((&[r, g, b, alpha], albedo), _) in
                light.iter().zip(albedos).zip(ids).filter(|(_, id)| !unexposed.contains(id))
            {
                let level = r.max(g).max(b) / alpha / albedo.max_element().max(DARKEST_ALBEDO);
                if level.is_normal() {
                    levels.push(level);
                }
                covered += 1;
                black += usize::from(albedo.max_element() < BLACK_ALBEDO);
            }
        }
        levels.sort_by(f32::total_cmp);
        let level = levels.get((PERCENTILE * levels.len() as f32) as usize);
        Ok(Self {
            stops: level.map(|level| (-4.0 * level.log2()).round() / 4.0),
            is_black: 2 * black > covered,
        })
    }
}
