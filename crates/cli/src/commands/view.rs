//! `pyrolith view`, and `pyrolith` with no command.

use std::path::Path;

use pyrolith::app::Error::NoDisplay;
use pyrolith::gpu::{PresentMode, PresentOptions};
use pyrolith::scene::{ModelInstance, Property};
use pyrolith::{App, Document};
use pyrolith_batch::dataset::remove_stale_aovs;
use pyrolith_editor::{Editor, Log, Overridden};
use pyrolith_staging::{Axes, Placement, Playback, StagedScene, UpAxis};

use super::{render, with_gpu};
use crate::arguments::{PresentingOptions, SequenceOptions, View};
use crate::error::{Error, Result};
use crate::reading::OpenedFile;
use crate::values::{ColorSpace, Switch};

pub fn run(view: &View, log: Log) -> Result<()> {
    let present = present_options(&view.presenting)?;
    App::check_display()?;
    let options = &view.options;
    super::refuse_denoising(options)?;
    let OpenedFile { document, path, mut staging, assets, .. } =
        OpenedFile::new(view.file.as_deref(), options, view.screenshot.as_deref())?;
    staging.playback = Playback::Window;
    let overridden = overridden(&document, path, &staging.placement);
    let staged = StagedScene::new(document, path, &staging)?;
    let camera = staged.camera()?;

    // A scripted run has nobody to ask, and must not take the recovery file that a crash left.
    let mut editor = Editor::new()
        .log(log)
        .panels(view.panels == Switch::On)
        .recovery(view.frames.is_none())
        .overridden(overridden);
    if let Some(file) = &view.file {
        editor = editor.file(file);
    }
    if let Some(up) = staged.rig.up {
        editor = editor.up(up.as_vec3());
    }
    with_gpu(&options.gpu, |device| {
        let mut app = App::new(staged.scene)
            .camera(camera)
            .settings(staged.settings)
            .assets(assets)
            .device_options(device.clone())
            .size(staged.size)
            .present(present)
            .hdr(view.presenting.hdr_nits.unwrap_or_default())
            .on_demand();
        if let Some(frames) = view.frames {
            app = app.frame_limit(frames);
        }
        if let Some(path) = &view.screenshot {
            app = app.screenshot(path);
        }
        app.run(editor)?;
        if let Some(path) = &view.screenshot {
            remove_stale_aovs(path, false)?;
        }
        Ok(())
    })
}

/// Opens the editor, or renders a picture where there is no display.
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

/// Records the file's values that the options are about to change, so that the editor saves those.
fn overridden(document: &Document, path: &Path, placement: &Placement) -> Overridden {
    let mut overridden = Overridden::new(document.settings.clone());
    // For a model the placement says how it is imported, and so it is saved.
    if !Document::is_scene_file(path) {
        return overridden;
    }
    let scene = &document.scene;
    if placement.up_axis == Some(UpAxis::Z) {
        overridden.turn = Axes::of_scene(scene, path, placement.up_axis).turn;
        for root in scene.roots() {
            if let Some(transform) = scene.transform(root) {
                overridden.properties.push((root, Property::Transform(transform)));
            }
        }
    }
    if !placement.joints.is_empty() {
        for root in scene.robots() {
            let Some(copy) = scene.get::<ModelInstance>(root) else { continue };
            for link in copy.model().get().joints().iter().map(|joint| copy.nodes()[joint.node]) {
                let transform = scene.transform(link).map(Property::Transform);
                overridden.properties.extend(transform.map(|transform| (link, transform)));
            }
        }
    }
    if placement.has_pose() {
        for root in scene.entities_with::<ModelInstance>() {
            overridden.properties.push((root, Property::AnimationPlayer(scene.cloned(root))));
        }
    }
    overridden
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
    if let Some(count) = given.swapchain_images {
        options = options.image_count(count);
    }
    if let Some(frames) = given.frame_latency {
        options = options.frame_latency(frames);
    }
    Ok(options)
}
