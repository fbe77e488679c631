//! `pyrolith render`.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use pyrolith::gpu::AdapterKind;
use pyrolith_batch::dataset::DatasetJob;
use pyrolith_staging::StagedScene;

use super::{start_renderer_during, with_gpu};
use crate::arguments::{SequenceOptions, ViewOptions};
use crate::error::Result;
use crate::output;
use crate::reading::OpenedFile;

const PROGRESS_STEPS: usize = 10_000;

pub fn run(
    file: Option<&Path>,
    options: &ViewOptions,
    asked: &SequenceOptions,
    output: &Path,
) -> Result<()> {
    let sequence = asked.sequence(options, false)?;
    let is_numbered = sequence.is_numbered();
    let load = || {
        let single_output = (!is_numbered).then_some(output);
        let OpenedFile { document, path, mut staging, inputs, .. } =
            OpenedFile::new(file, options, single_output)?;
        sequence.configure(&mut staging);
        let mut staged = StagedScene::new(document, path, &staging)?;
        let name = file.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let frames = sequence.frames(&mut staged, &name)?;
        Ok((staged, frames, inputs))
    };
    with_gpu(&options.gpu, |device| {
        let ((mut staged, frames, inputs), mut renderer, _) = start_renderer_during(device, load)?;
        // A CPU would take many minutes over all samples of the built-in scene's bounced light.
        let is_software = renderer.device().adapter().kind == AdapterKind::Software;
        if file.is_none() && is_software && options.settings.patch.get("samples").is_none() {
            staged.settings.samples = 1;
        }
        let picture =
            |number: String| if is_numbered { numbered(output, &number) } else { output.into() };
        let camera_list = is_numbered.then(|| output.with_extension("transforms.json"));
        let job =
            DatasetJob::new(&mut renderer, &mut staged, &asked.aov, frames, picture, camera_list)?;

        if let Some(path) = &asked.cameras {
            inputs.log.note(path);
        }
        for path in job.paths() {
            inputs.protect(&path)?;
        }
        let bar = if is_numbered || staged.settings.traces_paths() || staged.settings.gi {
            output::progress_bar(PROGRESS_STEPS, "{percent}%")
        } else {
            ProgressBar::hidden()
        };
        let outcome = job.run(&mut renderer, &mut staged, |fraction| {
            bar.set_position((fraction * PROGRESS_STEPS as f32) as u64)
        });
        bar.finish_and_clear();
        outcome?;
        if is_numbered {
            warn_of_old_frames(output, &job);
        }
        Ok(())
    })
}

/// Old frames may be all that is left of a longer run, so they are not removed.
fn warn_of_old_frames(output: &Path, job: &DatasetJob) {
    let written: HashSet<_> = job.pictures().filter_map(|picture| picture.file_name()).collect();
    let is_old_frame = |name: &OsString| {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let number = stem.rsplit('_').next().unwrap_or_default();
        number.len() >= 3
            && number.bytes().all(|byte| byte.is_ascii_digit())
            && numbered(output, number).file_name() == Some(name)
            && !written.contains(name.as_os_str())
    };
    let entries = Path::new(".").join(output).with_file_name("").read_dir().into_iter().flatten();
    let old: BTreeSet<_> =
        entries.flatten().map(|entry| entry.file_name()).filter(is_old_frame).collect();
    if let Some(first) = old.first() {
        tracing::warn!(
            "an earlier sequence has left frames that do not belong to this one: {} from {first:?} on. Remove them",
            old.len()
        );
    }
}

/// `x.png` becomes `x_000.png`.
fn numbered(output: &Path, number: &str) -> PathBuf {
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{number}."));
    name.push(output.extension().unwrap_or_default());
    output.with_file_name(name)
}
