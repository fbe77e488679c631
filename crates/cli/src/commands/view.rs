//! `pyrolith view`, and `pyrolith` with no command.

use std::path::Path;

use pyrolith::App;
use pyrolith::app::Error::NoDisplay;
use pyrolith::gpu::{PresentMode, PresentOptions};
use pyrolith_batch::dataset::remove_stale_aovs;
use pyrolith_editor::{Editor, Log};

use super::{render, with_gpu};
use crate::arguments::{PresentingOptions, SequenceOptions, View};
use crate::error::{Error, Result};
use crate::posing::Playback;
use crate::staged_scene::{Purpose, StagedScene};
use crate::values::{ColorSpace, Switch};

pub fn run(view: &View, log: Log) -> Result<()> {
    let present = present_options(&view.presenting)?;
    App::check_display()?;
    let options = &view.options;
    super::refuse_denoising(options)?;
    let subject = StagedScene::load(
        options,
        Purpose {
            playback: Playback::Window,
            ..Purpose::new(view.file.as_deref(), view.screenshot.as_deref())
        },
    )?;
    // A scripted run has nobody to ask, and must not take what a crash left for the user.
    let mut editor =
        Editor::new().log(log).panels(view.panels == Switch::On).recovery(view.frames.is_none());
    editor = editor.overridden(subject.overridden);
    editor = view.file.iter().fold(editor, Editor::file);
    editor = subject.aim.up.iter().fold(editor, |editor, up| editor.up(up.as_vec3()));
    with_gpu(&options.gpu, |device| {
        let mut app = App::new(subject.scene)
            .camera(subject.camera)
            .settings(subject.settings)
            .assets(subject.assets)
            // The editor can switch to paths at any time.
            .device_options(device.clone().prefer_feature(pyrolith::gpu::Feature::RayPipelines))
            .size(subject.size)
            .present(present)
            .hdr(view.presenting.hdr_nits.unwrap_or_default())
            .on_demand();
        app = view.frames.into_iter().fold(app, App::frame_limit);
        app = view.screenshot.iter().fold(app, App::screenshot);
        app.run(editor)?;
        Ok(view.screenshot.iter().try_for_each(|path| remove_stale_aovs(path, false))?)
    })
}

pub fn run_or_render(view: &View, log: Log) -> Result<()> {
    match run(view, log) {
        Err(Error::Window(NoDisplay(cause))) => {
            let output = view.screenshot.as_deref().unwrap_or(Path::new("pyrolith.png"));
            render::run(view.file.as_deref(), &view.options, &SequenceOptions::default(), output)?;
            tracing::info!(
                "there is no display ({cause}), so the picture is in {}",
                output.display()
            );
            Ok(())
        }
        outcome => outcome,
    }
}

fn present_options(given: &PresentingOptions) -> Result<PresentOptions> {
    if given.hdr_nits.is_some() && given.color_space == ColorSpace::Srgb {
        return Err(Error::Usage("--hdr-nits needs --color-space hdr10 or scrgb".into()));
    }
    let by_vsync =
        if given.vsync == Switch::On { PresentMode::Fifo } else { PresentMode::Immediate };
    let mut options = PresentOptions::default()
        .mode(given.present_mode.map_or(by_vsync, Into::into))
        .color_space(given.color_space.into());
    options = given.swapchain_images.into_iter().fold(options, PresentOptions::image_count);
    Ok(given.frame_latency.into_iter().fold(options, PresentOptions::frame_latency))
}
