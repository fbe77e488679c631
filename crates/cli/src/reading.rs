//! Loads a model, showing its progress and its warnings.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pyrolith::Model;
use pyrolith::assets::LoadOptions;

use crate::arguments::ReadingOptions;
use crate::failure::Result;

/// A bar for a shorter load would only flash.
const PATIENCE: Duration = Duration::from_millis(400);
const STEPS: u64 = 1000;

pub fn load_options(reading: &ReadingOptions) -> LoadOptions {
    let mut options = LoadOptions::default();
    if let Some(scene) = &reading.scene {
        options = options.scene(scene);
    }
    if let Some(root) = &reading.asset_root {
        options = options.asset_root(root);
    }
    reading.limit.iter().fold(options, |options, &(limit, value)| options.limit(limit, value))
}

pub fn load_model(path: &Path, reading: &ReadingOptions) -> Result<Model> {
    let style = ProgressStyle::with_template("loading {bar:40} {percent:>3}%")
        .expect("the template is valid");
    // It draws only on a terminal.
    let (bar, started) = (ProgressBar::new(STEPS).with_style(style), Instant::now());
    let shown = bar.clone();
    let options = load_options(reading).progress(move |done| {
        if started.elapsed() > PATIENCE {
            shown.set_position((done * STEPS as f32) as u64);
        }
    });
    let model = Model::load_with(path, &options);
    bar.finish_and_clear();
    let model = model?;
    model.warnings().iter().for_each(|warning| tracing::warn!("{path:?}: {warning}"));
    Ok(model)
}
