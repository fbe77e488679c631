//! `pyrolith convert`.

use crate::arguments::Convert;
use crate::error::{Error, Result};
use crate::inputs::{Inputs, check_output};
use crate::{posing, reading};

pub fn run(convert: &Convert) -> Result<()> {
    let Convert { file, output, force, reading, model } = convert;
    check_output(output, [file])?;
    let inputs = Inputs::for_reading(reading);
    let (mut document, assets) = reading::open(file, reading, &inputs)?;
    inputs.protect(output)?;
    posing::arrange(&mut document.scene, model, file)?;
    posing::animate(&mut document.scene, model, file, posing::Playback::Still)?;
    if *force || !output.metadata().is_ok_and(|own| own.is_file() && own.len() > 0) {
        return Ok(document.save(output)?);
    }
    if document.is_saved_at(output, &assets) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{output:?} holds something else, which would be lost. Choose another name, or add --force"
    )))
}
