//! `pyrolith convert`.

use pyrolith_staging::Playback;

use crate::arguments::Convert;
use crate::error::{Error, Result};
use crate::inputs::{Inputs, check_output};
use crate::reading;
use pyrolith::scene::internal::DocumentExt;

pub fn run(convert: &Convert) -> Result<()> {
    let Convert { file, output, force, reading, model } = convert;
    check_output(output, [file])?;
    let inputs = Inputs::for_reading(reading);
    let placement = model.placement();
    let (mut document, assets) = reading::open(file, reading, placement.variant.as_ref(), &inputs)?;
    inputs.protect(output)?;
    placement.stand_upright(&mut document.scene)?;
    placement.pose(&mut document.scene, file, Playback::Still)?;
    let has_contents = output.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    if *force || !has_contents {
        return Ok(document.save(output)?);
    }
    if document.is_saved_at(output, &assets) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{output:?} holds something else, which would be lost. Choose another name, or add --force"
    )))
}
