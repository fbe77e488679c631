//! The contact sheet of a batch.

use pyrolith::assets::internal::{FileLog, LoadOptionsExt, ReadBound};
use pyrolith::{Assets, Document};
use pyrolith_batch::{Entry, Input, Outcome, contact_sheet};

use crate::arguments::Batch;
use crate::error::{Error, Result};
use crate::inputs::{Inputs, check_output};
use crate::reading;

/// In a batch of up to this many inputs, even those whose read bound excludes the sheet are scanned.
const MAX_INPUTS_SCANNED: usize = 1000;

/// Refuses a sheet that would replace a file which an input of any shard names.
pub fn protect_inputs(batch: &Batch, inputs: &[Input]) -> Result<()> {
    let Some(sheet) = batch.contact_sheet.as_deref().filter(|sheet| sheet.is_file()) else {
        return Ok(());
    };
    check_output(sheet, batch.options.settings.panorama.iter().chain(&batch.list))?;
    for input in inputs {
        let options = input.load_options(reading::load_options(&batch.options.reading));
        // Opening a million models would take hours, and most sheets lie outside their read bounds.
        let may_name_it = inputs.len() <= MAX_INPUTS_SCANNED
            || Document::is_scene_file(&input.path)
            || ReadBound::of_model(&input.path, &options)?.contains(sheet);
        if may_name_it {
            let files = Inputs::new(options.names_only(), FileLog::default());
            // Whatever is wrong with the input is for its worker to report.
            _ = Document::open(input.path.as_path(), &Assets::with_options(files.options.clone()));
            files.protect(sheet)?;
        }
    }
    Ok(())
}

/// Writes the sheet, if one was asked for, with the first picture of each of `entries`.
pub fn write(batch: &Batch, entries: &[&Entry]) -> Result<()> {
    let Some(sheet) = &batch.contact_sheet else { return Ok(()) };
    let mut pictures = Vec::new();
    for entry in entries {
        let Outcome::Ok { outputs } = &entry.outcome else { continue };
        for output in outputs {
            let path = batch.output.join(output);
            if path.file_name() == sheet.file_name() && check_output(sheet, [path]).is_err() {
                return Err(Error::Usage(format!(
                    "the contact sheet would overwrite the output {output:?}. Choose another name"
                )));
            }
        }
        if let Some(first) = outputs.first() {
            pictures.push((batch.output.join(first), !entry.flags().is_empty()));
        }
    }
    Ok(contact_sheet(&pictures)?.save(sheet)?)
}
