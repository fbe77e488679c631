//! `pyrolith render`.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::{start_headless, with_gpu};
use crate::arguments::{SequenceOptions, ViewOptions};
use crate::dataset_job::DatasetJob;
use crate::error::Result;
use crate::output;
use crate::sequence::Sequence;
use crate::staged_scene::Purpose;

const STEPS: usize = 10_000;

pub fn run(
    file: Option<&Path>,
    options: &ViewOptions,
    asked: &SequenceOptions,
    output: &Path,
) -> Result<()> {
    let sequence = Sequence::new(asked, options)?;
    with_gpu(&options.gpu, |device| {
        let is_numbered = sequence.is_numbered();
        let purpose = sequence.suit(Purpose::new(file, Some(output).filter(|_| !is_numbered)));
        let (mut subject, mut renderer, _) = start_headless(options, device, purpose)?;
        let name = file.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let frames = sequence.frames(&mut subject, options.model.time, &name)?;
        let picture =
            |number: String| if is_numbered { numbered(output, &number) } else { output.into() };
        let camera_list = is_numbered.then(|| output.with_extension("transforms.json"));
        let shooting =
            DatasetJob::new(&mut renderer, &mut subject, &asked.aov, frames, picture, camera_list)?;

        asked.cameras.iter().for_each(|path| subject.inputs.log.note(path));
        shooting.paths().try_for_each(|path| subject.inputs.protect(&path))?;
        let is_slow = is_numbered || subject.settings.traces_paths();
        let bar =
            if is_slow { output::progress_bar(STEPS, "{percent}%") } else { ProgressBar::hidden() };
        let outcome = shooting.run(&mut renderer, &mut subject, |share| {
            bar.set_position((share * STEPS as f32) as u64)
        });
        bar.finish_and_clear();
        outcome?;
        if is_numbered {
            warn_of_old_frames(output, &shooting);
        }
        Ok(())
    })
}

/// They may be all that is left of a longer run, so they are not removed.
fn warn_of_old_frames(output: &Path, shooting: &DatasetJob) {
    let written: HashSet<_> =
        shooting.pictures().filter_map(|picture| picture.file_name()).collect();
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
