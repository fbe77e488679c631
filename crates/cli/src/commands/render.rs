//! `pyrolith render`.

use std::path::Path;

use super::{start_headless, with_gpu};
use crate::arguments::ViewOptions;
use crate::failure::Result;
use crate::subject::Subject;
use crate::values::has_extension;

pub fn run(options: &ViewOptions, output: &Path) -> Result<()> {
    with_gpu(&options.gpu, |device| {
        let (subject, mut renderer, _) = start_headless(options, device, Some(output))?;
        let Subject { scene, camera, settings, .. } = &subject;
        if has_extension(output, "exr") {
            Ok(renderer.render_linear(scene, camera, settings, options.size)?.save(output)?)
        } else {
            Ok(renderer.render(scene, camera, settings, options.size)?.save(output)?)
        }
    })
}
