//! Removes the ground truth of a picture that has been replaced.

use std::path::Path;

use pyrolith_assets::files;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::AOVS;
use crate::{Error, Result};

/// What shows that a `meta.json` is ours. Release 0.1 wrote neither `format` nor `aovs`.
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
/// Those of a namesake in another format stay, unless this picture `has_aovs` to take their place.
pub fn remove_stale_aovs(picture: &Path, has_aovs: bool) -> Result<()> {
    let path = picture.with_extension("meta.json");
    let text = path.is_file().then(|| files::read_text(&path)).transpose()?;
    let Some(meta) = text.and_then(|text| serde_json::from_str::<EarlierMeta>(&text).ok()) else {
        return Ok(());
    };
    let formats = meta.format.as_deref().map_or(vec!["png", "jpg", "jpeg", "exr"], |own| vec![own]);
    let mut described = formats.into_iter().map(|format| picture.with_extension(format));
    if let Some(other) = described.find(|other| other != picture && other.is_file()) {
        if !has_aovs {
            tracing::warn!("the ground truth beside {picture:?} is that of {other:?}");
            return Ok(());
        }
        tracing::warn!("the ground truth of {picture:?} has replaced that of {other:?}");
    }
    let is_listed =
        |name: &&str| meta.aovs.as_ref().is_none_or(|all| all.iter().any(|own| own == name));
    let names = AOVS.into_iter().map(|(name, _)| name).filter(is_listed);
    let arrays = names.map(|name| picture.with_extension(format!("{name}.npy")));
    for file in arrays.chain([path]).filter(|file| file.is_file()) {
        std::fs::remove_file(&file).map_err(Error::output(&file))?;
    }
    Ok(())
}
