//! `pyrolith render`.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::{start_headless, with_gpu};
use crate::arguments::{SequenceOptions, ViewOptions};
use crate::failure::Result;
use crate::output;
use crate::sequence::Sequence;
use crate::shooting::Shooting;
use crate::subject::{Purpose, check_output, files_read};

const STEPS: usize = 10_000;

pub fn run(
    file: Option<&Path>,
    options: &ViewOptions,
    asked: &SequenceOptions,
    output: &Path,
) -> Result<()> {
    let sequence = Sequence::new(asked)?;
    with_gpu(&options.gpu, |device| {
        let is_numbered = sequence.is_numbered();
        let purpose = sequence.suit(Purpose::new(file, Some(output).filter(|_| !is_numbered)));
        let (mut subject, mut renderer, _) = start_headless(options, device, purpose)?;
        let name = file.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let frames = sequence.frames(&mut subject, options.model.time, &name)?;
        let picture =
            |number: String| if is_numbered { numbered(output, &number) } else { output.into() };
        let camera_list = is_numbered.then(|| output.with_extension("transforms.json"));
        let shooting = Shooting::new(&subject, &asked.aov, frames, picture, camera_list);

        let mut inputs = files_read(&subject.scene, &subject.assets);
        inputs.extend(file.map(PathBuf::from).into_iter().chain(asked.cameras.clone()));
        shooting.paths().try_for_each(|path| check_output(Some(&path), &inputs))?;
        let is_slow = is_numbered || subject.settings.traces_paths();
        let bar =
            if is_slow { output::progress_bar(STEPS, "{percent}%") } else { ProgressBar::hidden() };
        let outcome = shooting.run(&mut renderer, &mut subject, |share| {
            bar.set_position((share * STEPS as f32) as u64)
        });
        bar.finish_and_clear();
        outcome
    })
}

/// `x.png` becomes `x_000.png`.
fn numbered(output: &Path, number: &str) -> PathBuf {
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{number}."));
    name.push(output.extension().unwrap_or_default());
    output.with_file_name(name)
}
