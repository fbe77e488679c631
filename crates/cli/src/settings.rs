//! Turns the options for light and picture into settings.

use std::path::Path;

use pyrolith::render::{Background, Environment};
use pyrolith::{Assets, Handle, HdrImage, Settings};

use crate::arguments::LookOptions;
use crate::failure::Result;
use crate::values::Switch;

/// Changes only what was given.
pub fn apply(look: &LookOptions, settings: &mut Settings, assets: &Assets) -> Result<()> {
    match &look.env {
        Some(path) if path.as_os_str() == "none" => settings.environment = Environment::None,
        Some(path) => {
            settings.environment = Environment::Panorama(panorama(path, assets)?);
            settings.background = Background::Environment;
        }
        None => {}
    }
    settings.background = look.background.unwrap_or(settings.background);
    settings.exposure = look.exposure.unwrap_or(settings.exposure);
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
