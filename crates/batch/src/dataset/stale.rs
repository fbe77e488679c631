//! Removes the AOVs of a picture that has been replaced.

use std::path::Path;

use pyrolith_assets::internal::files;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::aov_channels;
use super::writer::{array_path, meta_path};
use crate::{Error, Result};

/// The keys that identify a `meta.json` as Pyrolith's. Release 0.1 wrote neither `format` nor `aovs`.
#[derive(Deserialize)]
struct EarlierMeta {
    #[serde(rename = "world_from_camera")]
    _camera: IgnoredAny,
    #[serde(rename = "ids")]
    _ids: IgnoredAny,
    format: Option<String>,
    aovs: Option<Vec<String>>,
}

/// Removes the `meta.json` beside a picture that was just written, and the arrays that it lists.
/// They stay if they belong to a picture of the same name in another format, unless the new picture
/// `has_aovs` to take their place.
pub fn remove_stale_aovs(picture: &Path, has_aovs: bool) -> Result<()> {
    let meta_file = meta_path(picture);
    if !meta_file.is_file() {
        return Ok(());
    }
    let Ok(meta) = serde_json::from_str::<EarlierMeta>(&files::read_text(&meta_file)?) else {
        return Ok(());
    };
    let formats = match &meta.format {
        Some(format) => vec![format.as_str()],
        None => vec!["png", "jpg", "jpeg", "exr"],
    };
    let mut owners = formats.into_iter().map(|format| picture.with_extension(format));
    if let Some(other) = owners.find(|other| other != picture && other.is_file()) {
        if !has_aovs {
            tracing::warn!("the ground truth beside {picture:?} is that of {other:?}");
            return Ok(());
        }
        tracing::warn!("the ground truth of {picture:?} has replaced that of {other:?}");
    }
    let mut stale = Vec::new();
    for channel in aov_channels() {
        if meta.aovs.as_ref().is_none_or(|names| names.iter().any(|name| name == channel.name())) {
            stale.push(array_path(picture, channel));
        }
    }
    stale.push(meta_file);
    for file in stale.iter().filter(|file| file.is_file()) {
        std::fs::remove_file(file).map_err(Error::output(file))?;
    }
    Ok(())
}
