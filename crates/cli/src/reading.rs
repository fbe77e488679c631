//! Opens a model or a scene, showing its progress and its warnings.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pyrolith::assets::{LoadOptions, Source};
use pyrolith::{Assets, Document};

use crate::arguments::ReadingOptions;
use crate::error::{Error, Result};
use crate::inputs::Inputs;

/// A bar for a shorter load would only flash.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);
const STEPS: u64 = 1000;

/// Also returns the cache that holds its assets.
pub fn open(path: &Path, reading: &ReadingOptions, inputs: &Inputs) -> Result<(Document, Assets)> {
    if reading.scene.is_some() && Document::is_scene_file(path) {
        return Err(Error::Usage("--scene is for glTF files. Leave it out".into()));
    }
    let style = ProgressStyle::with_template("loading {bar:40} {percent:>3}%")
        .expect("the template is valid");
    // It draws only on a terminal.
    let (bar, started) = (ProgressBar::new(STEPS).with_style(style), Instant::now());
    let shown = bar.clone();
    let assets = Assets::with_options(inputs.options.clone().progress(move |done| {
        if started.elapsed() > PROGRESS_DELAY && !shown.is_finished() {
            shown.set_position((done * STEPS as f32) as u64);
        }
    }));
    inputs.log.note(path);
    let document =
        Document::open(reading.scene.iter().fold(Source::from(path), Source::with_scene), &assets);
    bar.finish_and_clear();
    let document = document?;
    document.warnings.iter().for_each(|warning| tracing::warn!("{path:?}: {warning}"));
    if Document::is_scene_file(path) {
        inputs.note_shaders(&document.scene);
    }
    Ok((document, assets))
}

pub fn load_options(reading: &ReadingOptions) -> LoadOptions {
    let options = reading.asset_root.iter().fold(LoadOptions::default(), LoadOptions::asset_root);
    reading.limit.iter().fold(options, |options, &(limit, value)| options.limit(limit, value))
}
