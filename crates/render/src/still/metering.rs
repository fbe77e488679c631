//! Finds the exposure that shows a subject, from small pictures of it.
//!
//! It measures the light that falls on the subject, as an incident-light meter does, and not what the
//! subject reflects. So a dark model stays dark, and a white one white.

use glam::Vec3;
use pyrolith_scene::internal::{SceneExt, SettingsExt};
use pyrolith_scene::{Metering, Scene};

use crate::statistics::{BLACK_LEVEL, WHITE_LEVEL};
use crate::{Background, Capture, Channel, Renderer, Request, Result, Settings, Shot};

/// The longer side of a probe.
const PROBE_SIDE: u32 = 128;
const MOST_PROBES: usize = 8;
const PROBE_PATHS: u32 = 16;
/// This share of the lit pixels is kept at or below white.
const PERCENTILE: f32 = 0.95;
/// Darker surfaces owe most of their light to reflections and emission, so they count as this bright.
const DARKEST_ALBEDO: f32 = 0.25;
/// No exposure would show a darker surface.
const BLACK_ALBEDO: f32 = 0.02;
/// Light is held in 16-bit floats, so a reading of more stops than this is taken again from there.
const SURE_STOPS: f32 = 6.0;

/// Gives `settings` an exposure that was [metered](Renderer::meter), with a notice unless that was asked for.
#[doc(hidden)]
pub fn apply_exposure(settings: &mut Settings, stops: f32) {
    if settings.metering == Metering::WhenNeeded && stops != settings.exposure {
        let fault = if stops < settings.exposure { "white" } else { "black" };
        tracing::warn!(
            "much of the picture would be {fault}, so its exposure is {stops} stops, as with --exposure auto. Give one to choose another"
        );
    }
    (settings.exposure, settings.metering) = (stops, Metering::Off);
}

impl Renderer {
    /// The one exposure that the [metering](Settings::metering) of `settings` chooses for all `shots`,
    /// in pictures of `size`. `None` if that is off, or no lit surface is in view.
    pub fn meter(
        &mut self,
        scene: &Scene,
        shots: &[Shot],
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<Option<f32>> {
        if !settings.needs_metering(|| scene.has_strong_light()) || shots.is_empty() {
            return Ok(None);
        }
        let shots: Vec<_> =
            shots.iter().copied().step_by(shots.len().div_ceil(MOST_PROBES)).collect();
        let longest = size[0].max(size[1]).max(1);
        let size = size.map(|side| (side * PROBE_SIDE / longest).max(1));
        let mut plain = settings.clone();
        (plain.metering, plain.samples, plain.bloom, plain.ground) =
            (Metering::Off, 1, false, None);
        (plain.path.samples, plain.path.denoise) = (PROBE_PATHS, false);
        let mut probe = |settings: &Settings, request: Request| -> Result<Vec<Capture>> {
            self.capture_all(scene, &shots, settings, &request.allowing_placeholders())?.collect()
        };

        let pictures = || Request::new(size, [Channel::Color, Channel::Id]);
        let clipping = match settings.metering {
            Metering::WhenNeeded => Some(Clipping::of(&probe(&plain, pictures())?)?),
            _ => None,
        };
        if let Some(found) = clipping.filter(|found| !found.may_matter()) {
            return Ok(found.is_covered.then_some(settings.exposure));
        }
        plain.background = Background::Transparent;
        for _ in 0..4 {
            let request = Request::new(size, [Channel::Linear, Channel::BaseColor, Channel::Id]);
            let reading = Reading::of(&probe(&plain, request)?)?;
            let is_first = plain.exposure == settings.exposure;
            // Faint light can round to nothing.
            let Some(stops) = reading.stops.or(is_first.then_some(16.0)) else { break };
            plain.exposure = (plain.exposure + stops).clamp(-64.0, 64.0);
            if stops.abs() > SURE_STOPS {
                continue;
            }
            let change = plain.exposure - settings.exposure;
            let is_needed = match clipping {
                Some(found) if found.calls_for(change, reading.is_black) => true,
                // A light that is far too strong on one side is dimmed if the other can still be seen.
                Some(found)
                    if found.saturated > 0.25
                        && change <= -4.0
                        && scene.has_strong_punctual_light() =>
                {
                    Clipping::of(&probe(&plain, pictures())?)?.black < 0.5
                }
                found => found.is_none(),
            };
            // Adding zero turns −0 into 0.
            return Ok(Some(if is_needed { plain.exposure + 0.0 } else { settings.exposure }));
        }
        Ok(None)
    }
}

/// The shares of a subject that are clipped.
#[derive(Clone, Copy, Default)]
struct Clipping {
    is_covered: bool,
    /// In the worst view.
    white: f32,
    /// The same for any one channel, as in a colour that is washed out.
    saturated: f32,
    /// In all views together, since one may show only the side that is in shadow.
    black: f32,
}

impl Clipping {
    fn of(captures: &[Capture]) -> Result<Self> {
        let (mut this, mut covered, mut black) = (Self::default(), 0, 0);
        for capture in captures {
            let (colors, ids) =
                (capture.read::<[u8; 4]>(Channel::Color)?, capture.read::<u32>(Channel::Id)?);
            let shown = colors.iter().zip(ids).filter(|(_, id)| *id != 0);
            let ranges: Vec<_> =
                shown.map(|(&[r, g, b, _], _)| (r.min(g).min(b), r.max(g).max(b))).collect();
            let share = |count: usize| count as f32 / ranges.len().max(1) as f32;
            this.white =
                this.white.max(share(ranges.iter().filter(|own| own.0 >= WHITE_LEVEL).count()));
            this.saturated =
                this.saturated.max(share(ranges.iter().filter(|own| own.1 >= WHITE_LEVEL).count()));
            black += ranges.iter().filter(|own| own.1 <= BLACK_LEVEL).count();
            covered += ranges.len();
        }
        Ok(Self { is_covered: covered > 0, black: black as f32 / covered.max(1) as f32, ..this })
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
    /// What to add to the exposure, in quarters of a stop. `None` if nothing is lit.
    stops: Option<f32>,
    /// Whether most of the subject is.
    is_black: bool,
}

impl Reading {
    fn of(captures: &[Capture]) -> Result<Self> {
        let (mut levels, mut covered, mut black) = (Vec::new(), 0, 0);
        for capture in captures {
            let light = capture.read::<[f32; 4]>(Channel::Linear)?;
            let (albedos, ids) =
                (capture.read::<Vec3>(Channel::BaseColor)?, capture.read::<u32>(Channel::Id)?);
            for ((&[r, g, b, alpha], albedo), _) in
                light.iter().zip(albedos).zip(ids).filter(|(_, id)| *id != 0)
            {
                let level = r.max(g).max(b) / alpha / albedo.max_element().max(DARKEST_ALBEDO);
                levels.extend(Some(level).filter(|level| level.is_normal()));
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
