//! Turns the options for light and picture into settings.

use std::path::Path;

use pyrolith::render::{Background, Environment};
use pyrolith::{HdrImage, Settings};

use crate::arguments::LookOptions;
use crate::failure::Result;
use crate::values::Switch;

pub fn from_options(look: &LookOptions) -> Result<Settings> {
    let mut settings = Settings::default();
    match &look.env {
        Some(path) if path.as_os_str() == "none" => settings.environment = Environment::None,
        Some(path) => {
            settings.environment = Environment::Panorama(panorama(path)?.into());
            settings.background = Background::Environment;
        }
        None => {}
    }
    settings.background = look.background.unwrap_or(settings.background);
    settings.exposure = look.exposure;
    settings.tone_map = look.tonemap.into();
    settings.samples = look.samples.unwrap_or(settings.samples);
    settings.shadows = look.shadows == Switch::On;
    settings.shadow_distance = look.shadow_distance;
    settings.ambient_occlusion = look.ao == Switch::On;
    settings.bloom = look.bloom == Switch::On;
    settings.dither = look.dither == Switch::On;
    settings.rasterizer = look.raster.into();
    settings.check_graph = look.check_graph;
    Ok(settings)
}

fn panorama(path: &Path) -> Result<HdrImage> {
    let image = HdrImage::load(path)?;
    let [width, height] = image.size();
    if width.abs_diff(2 * height) > 2 + width / 100 {
        tracing::warn!(
            "{path:?} is {width}x{height}, and an equirectangular image is twice as wide as it is \
             high. It was stretched around the scene"
        );
    }
    Ok(image)
}
