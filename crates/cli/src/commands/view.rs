//! `pyrolith view`, and `pyrolith` with no command.

use std::path::Path;

use pyrolith::Viewer;
use pyrolith::app::Error::NoDisplay;

use super::{render, with_gpu};
use crate::arguments::View;
use crate::failure::{Failure, Result};
use crate::subject::Subject;
use crate::values::Switch;

pub fn run(view: &View) -> Result<()> {
    Viewer::check_display()?;
    let options = &view.options;
    let mut subject = Subject::load(options, view.screenshot.as_deref())?;
    let title = match options.file.as_deref().and_then(Path::file_name) {
        Some(name) => format!("{} - Pyrolith", name.display()),
        None => "Pyrolith".into(),
    };
    with_gpu(&options.gpu, |device| {
        let mut viewer = Viewer::new(&mut subject.scene, subject.camera)
            .settings(subject.settings)
            .device_options(device.clone())
            .title(title)
            .size(options.size)
            .vsync(view.vsync == Switch::On);
        if let Some(up) = subject.up {
            viewer = viewer.up(up.as_vec3());
        }
        if let Some(clip) = subject.clip.filter(|_| options.model.time.is_none()) {
            viewer = viewer.animate(move |scene, seconds| clip.pose_looping(scene, seconds));
        }
        if let Some(frames) = view.frames {
            viewer = viewer.frame_limit(frames);
        }
        match (viewer.run()?, &view.screenshot) {
            (Some(frame), Some(path)) => Ok(frame.save(path)?),
            (None, Some(_)) => {
                Err(Failure::Other("the window closed before its first frame".into()))
            }
            (_, None) => Ok(()),
        }
    })
}

pub fn run_or_render(view: &View) -> Result<()> {
    match run(view) {
        Err(Failure::Window(NoDisplay(cause))) => {
            let output = view.screenshot.as_deref().unwrap_or(Path::new("pyrolith.png"));
            render::run(&view.options, output)?;
            tracing::info!(
                "there is no display ({cause}), so the picture is in {}",
                output.display()
            );
            Ok(())
        }
        outcome => outcome,
    }
}
