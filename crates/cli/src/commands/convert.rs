//! `pyrolith convert`.

use crate::arguments::Convert;
use crate::failure::Result;
use crate::subject::{check_output, files_read};
use crate::{posing, reading};

pub fn run(convert: &Convert) -> Result<()> {
    let Convert { file, output, reading, model } = convert;
    check_output(Some(output), std::slice::from_ref(file))?;
    let (mut document, assets) = reading::open(file, reading)?;
    check_output(Some(output), &files_read(&document.scene, &assets))?;
    posing::arrange(&mut document.scene, model, file)?;
    posing::animate(&mut document.scene, model, file, false)?;
    Ok(document.save(output)?)
}
