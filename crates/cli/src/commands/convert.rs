//! `pyrolith convert`.

use std::path::Path;

use pyrolith::Document;
use pyrolith::assets::internal::files;
use pyrolith::glam::Quat;
use pyrolith::scene::FileError;
use pyrolith::scene::internal::DocumentExt;
use pyrolith_staging::{Axes, Playback};

use crate::arguments::Convert;
use crate::error::{Error, Result};
use crate::inputs::{Inputs, check_output};
use crate::reading;

pub fn run(convert: &Convert) -> Result<()> {
    let Convert { file, output, force, reading, model } = convert;
    check_output(output, [file])?;
    let inputs = Inputs::for_reading(reading);
    let placement = model.placement();
    let (mut document, assets) = reading::open(file, reading, placement.variant.as_ref(), &inputs)?;
    inputs.protect(output)?;
    let axes = Axes::of_scene(&document.scene, file, placement.up_axis);
    axes.stand_upright(&mut document.scene)?;
    placement.pose(&mut document.scene, file, Playback::Still)?;
    let has_contents = output.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    let may_write = *force || !has_contents;
    if !Document::is_scene_file(output) {
        export(document, output, axes, may_write)
    } else if may_write {
        Ok(document.save(output)?)
    } else if document.is_saved_at(output, &assets) {
        Ok(())
    } else {
        Err(would_be_lost(output))
    }
}

fn export(mut document: Document, output: &Path, axes: Axes, may_write: bool) -> Result<()> {
    // The saved view does not turn with the scene, and `render` passes it over too.
    if axes.turn != Quat::IDENTITY && document.camera.take().is_some() {
        tracing::warn!("{output:?}: --up-axis turns the scene, so its saved view was left out");
    }
    let (bytes, warnings) = document.exported(output, axes.turn_matrix())?;
    if may_write {
        files::write_atomically(output, &bytes).map_err(FileError::from)?;
    } else if !files::read(output).is_ok_and(|earlier| earlier == bytes) {
        return Err(would_be_lost(output));
    }
    for warning in warnings {
        tracing::warn!("{output:?}: {warning}");
    }
    Ok(())
}

fn would_be_lost(output: &Path) -> Error {
    Error::Usage(format!(
        "{output:?} holds something else, which would be lost. Choose another name, or add --force"
    ))
}
