//! Opens a model or a scene, showing its progress and its warnings.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pyrolith::assets::{LoadOptions, Source};
use pyrolith::{Assets, Document};
use pyrolith_staging::{Selector, StagingOptions, open_document};

use crate::arguments::{DEFAULT_SIZE, ReadingOptions, ViewOptions};
use crate::error::{Error, Result};
use crate::inputs::{Inputs, check_output};
use crate::showcase;

/// A progress bar for a shorter load would only flash.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);
const PROGRESS_STEPS: u64 = 1000;

/// The file of `render`, `view` or `bench`, opened but not yet staged.
pub struct OpenedFile<'a> {
    pub document: Document,
    /// The file's path, or a description of the built-in scene, for messages.
    pub path: &'a Path,
    pub staging: StagingOptions,
    /// The cache that holds the document's assets.
    pub assets: Assets,
    pub inputs: Inputs,
}

impl<'a> OpenedFile<'a> {
    /// Opens `file` or the built-in scene, and the environment. It refuses an `output` that would
    /// replace one of the files read.
    pub fn new(
        file: Option<&'a Path>,
        options: &ViewOptions,
        output: Option<&Path>,
    ) -> Result<Self> {
        if let Some(output) = output {
            check_output(
                output,
                [file, options.settings.panorama.as_deref()].into_iter().flatten(),
            )?;
        }
        let inputs = Inputs::for_reading(&options.reading);
        let placement = options.model.placement();
        let (document, assets) = match file {
            Some(path) => open(path, &options.reading, placement.variant.as_ref(), &inputs)?,
            None if placement.animation.is_some() || placement.variant.is_some() => {
                let message = "the built-in scene has no animations or variants. Name a file";
                return Err(Error::Usage(message.into()));
            }
            None => (showcase::document(), Assets::with_options(inputs.options.clone())),
        };
        let staging = options.staging(options.settings.load(&assets)?, DEFAULT_SIZE);
        if let Some(output) = output {
            inputs.protect(output)?;
        }
        let path = file.unwrap_or(Path::new("the built-in scene"));
        Ok(Self { document, path, staging, assets, inputs })
    }
}

/// Returns the document, and the cache that holds its assets.
pub fn open(
    path: &Path,
    reading: &ReadingOptions,
    variant: Option<&Selector>,
    inputs: &Inputs,
) -> Result<(Document, Assets)> {
    let mut source = Source::from(path);
    if let Some(scene) = &reading.scene {
        if Document::is_scene_file(path) {
            return Err(Error::Usage("--scene is for glTF files. Leave it out".into()));
        }
        source = source.with_scene(scene);
    }
    let style = ProgressStyle::with_template("loading {bar:40} {percent:>3}%")
        .expect("the template is valid");
    // The bar draws only on a terminal.
    let bar = ProgressBar::new(PROGRESS_STEPS).with_style(style);
    let started = Instant::now();
    let loader_bar = bar.clone();
    let assets = Assets::with_options(inputs.options.clone().progress(move |done| {
        if started.elapsed() > PROGRESS_DELAY && !loader_bar.is_finished() {
            loader_bar.set_position((done * PROGRESS_STEPS as f32) as u64);
        }
    }));
    inputs.log.note(path);
    let document = open_document(path, source, &assets, variant);
    bar.finish_and_clear();
    let document = document?;
    for warning in &document.warnings {
        tracing::warn!("{path:?}: {warning}");
    }
    if Document::is_scene_file(path) {
        inputs.note_shaders(&document.scene);
    }
    Ok((document, assets))
}

pub fn load_options(reading: &ReadingOptions) -> LoadOptions {
    let mut options = LoadOptions::default();
    for root in &reading.asset_root {
        options = options.asset_root(root);
    }
    for &(limit, value) in &reading.limit {
        options = options.limit(limit, value);
    }
    options
}
