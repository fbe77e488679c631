//! `pyrolith render`.

use std::path::Path;

use super::{start_headless, with_gpu};
use crate::arguments::ViewOptions;
use crate::failure::Result;

pub fn run(options: &ViewOptions, output: &Path) -> Result<()> {
    with_gpu(&options.gpu, |device| {
        let (subject, mut renderer, _) = start_headless(options, device, Some(output))?;
        let image =
            renderer.render(&subject.scene, &subject.camera, &subject.settings, options.size)?;
        Ok(image.save(output)?)
    })
}
