//! Turns the options for light and picture into settings.

use std::path::Path;

use pyrolith::render::{self, Background, Environment, Metering};
use pyrolith::{Assets, Handle, HdrImage, Settings};

use crate::arguments::{LookOptions, PathOptions, ViewOptions};
use crate::error::{Error, Result};
use crate::values::{Exposure, Integrator, Switch};

/// Changes only what was given.
pub fn apply(
    ViewOptions { look, path, .. }: &ViewOptions,
    settings: &mut Settings,
    assets: &Assets,
) -> Result<()> {
    apply_paths(path, settings)?;
    settings.path.samples = look.samples.unwrap_or(settings.path.samples);
    if let Some(environment) = environment(look, assets)? {
        if environment != Environment::None {
            settings.background = Background::Environment;
        }
        settings.environment = environment;
    }
    settings.background = look.background.unwrap_or(settings.background);
    match look.exposure {
        Some(Exposure::Auto) => (settings.exposure, settings.metering) = (0.0, Metering::Auto),
        Some(Exposure::Stops(stops)) => {
            (settings.exposure, settings.metering) = (stops, Metering::Off)
        }
        None => {}
    }
    settings.tone_map = look.tonemap.map_or(settings.tone_map, Into::into);
    settings.samples = look.samples.unwrap_or(settings.samples);
    settings.shadow_distance = look.shadow_distance.or(settings.shadow_distance);
    for (given, setting) in [
        (look.shadows, &mut settings.shadows),
        (look.ao, &mut settings.ambient_occlusion),
        (look.lod, &mut settings.level_of_detail),
        (look.occlusion_culling, &mut settings.occlusion_culling),
        (look.bloom, &mut settings.bloom),
        (look.dither, &mut settings.dither),
    ] {
        *setting = given.map_or(*setting, |given| given == Switch::On);
    }
    settings.debug_view = look.debug_view.map(Into::into);
    settings.rasterizer = look.raster.into();
    settings.check_graph = look.check_graph;
    Ok(())
}

/// That of `--env`.
pub fn environment(look: &LookOptions, assets: &Assets) -> Result<Option<Environment>> {
    Ok(match &look.env {
        Some(path) if path.as_os_str() == "none" => Some(Environment::None),
        Some(path) => Some(Environment::Panorama(panorama(path, assets)?)),
        None => None,
    })
}

pub fn apply_paths(options: &PathOptions, settings: &mut Settings) -> Result<()> {
    let PathOptions { integrator, bounces, noise_seed, clamp, aperture, focus_distance, denoise } =
        *options;
    settings.integrator = match integrator {
        Some(Integrator::Raster) => render::Integrator::Raster,
        Some(Integrator::Path) => render::Integrator::Path,
        None => settings.integrator,
    };
    if settings.integrator == render::Integrator::Raster {
        let is_given = bounces.or(noise_seed).is_some() || clamp.or(aperture).is_some() || denoise;
        let message = "--bounces, --noise-seed, --clamp, --aperture and --denoise are for paths. Add --integrator path";
        return if is_given { Err(Error::Usage(message.into())) } else { Ok(()) };
    }
    let path = &mut settings.path;
    (path.bounces, path.seed) = (bounces.unwrap_or(path.bounces), noise_seed.unwrap_or(path.seed));
    (path.clamp, path.aperture) = (clamp.or(path.clamp), aperture.unwrap_or(path.aperture));
    (path.focus_distance, path.denoise) = (focus_distance.or(path.focus_distance), denoise);
    Ok(())
}

/// Takes the lengths that were given to count in `unit`s of the scene.
pub fn rescale(ViewOptions { look, path, .. }: &ViewOptions, settings: &mut Settings, unit: f32) {
    let scaled = |given: Option<f32>| given.map(|length| length * unit);
    settings.shadow_distance = scaled(look.shadow_distance).or(settings.shadow_distance);
    settings.path.focus_distance = scaled(path.focus_distance).or(settings.path.focus_distance);
    settings.path.aperture = scaled(path.aperture).unwrap_or(settings.path.aperture);
}

fn panorama(path: &Path, assets: &Assets) -> Result<Handle<HdrImage>> {
    let image = assets.load::<HdrImage>(path)?;
    let [width, height] = image.get().size();
    if width.abs_diff(2 * height) > 2 + width / 100 {
        tracing::warn!(
            "{path:?} is {width}x{height}, and an equirectangular image is twice as wide as it is \
             high. It was stretched around the scene"
        );
    }
    Ok(image)
}
