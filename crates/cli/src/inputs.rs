//! The files that a command reads or that its inputs name, which no output may replace.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use pyrolith::assets::{FileLog, LoadOptions};
use pyrolith::render::shader_source;
use pyrolith::{Mesh, Scene};

use crate::arguments::ReadingOptions;
use crate::error::{Error, Result};

pub struct Inputs {
    pub log: FileLog,
    /// What is loaded with them is noted in the log.
    pub options: LoadOptions,
    /// By length, since only files of one length can be the same.
    files: OnceCell<HashMap<u64, Vec<PathBuf>>>,
}

impl Inputs {
    pub fn new(options: LoadOptions, log: FileLog) -> Self {
        Self { options: options.log(&log), log, files: OnceCell::new() }
    }

    pub fn for_reading(reading: &ReadingOptions) -> Self {
        Self::new(crate::reading::load_options(reading), FileLog::default())
    }

    /// Notes the files of the scene's shaders, which are read only once it is rendered.
    pub fn note_shaders(&self, scene: &Scene) {
        let mut seen = HashSet::new();
        for mesh in
            scene.entities_with::<Mesh>().into_iter().filter_map(|own| scene.shown_mesh(own))
        {
            for part in mesh.primitives().iter().filter(|part| seen.insert(part.material.id())) {
                if let Some(shader) = &part.material.get().shader {
                    shader_source(shader)
                        .read()
                        .paths()
                        .iter()
                        .for_each(|path| self.log.note(path));
                }
            }
        }
    }

    /// Refuses an output that is one of the files. All must have been loaded by the first call.
    pub fn protect(&self, output: &Path) -> Result<()> {
        let Some(length) = length_of(output) else { return Ok(()) };
        let files = self.files.get_or_init(|| {
            let mut files = HashMap::<_, Vec<_>>::new();
            for file in self.log.named_files(&self.options) {
                files.entry(length_of(&file).unwrap_or(u64::MAX)).or_default().push(file);
            }
            files
        });
        check_output(output, files.get(&length).into_iter().flatten())
    }
}

fn length_of(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|own| own.is_file()).map(|own| own.len())
}

/// Refuses an output that is one of `inputs`.
pub fn check_output(output: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
    for input in inputs {
        let input = input.as_ref();
        if output.is_file()
            && input.is_file()
            && same_file::is_same_file(input, output).unwrap_or(false)
        {
            return Err(Error::Usage(format!(
                "the output would overwrite the input {input:?}. Choose another name"
            )));
        }
    }
    Ok(())
}
