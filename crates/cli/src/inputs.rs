//! The files that a command reads or that its inputs name, which no output may replace.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use pyrolith::assets::LoadOptions;
use pyrolith::assets::internal::{FileLog, LoadOptionsExt};
use pyrolith::render::shader_source;
use pyrolith::{Mesh, Scene};

use crate::arguments::ReadingOptions;
use crate::error::{Error, Result};

pub struct Inputs {
    pub log: FileLog,
    /// Every file that is loaded with these options is noted in the log.
    pub options: LoadOptions,
    /// The files by their length, since only paths of one length can be the same file.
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
        for entity in scene.entities_with::<Mesh>() {
            let Some(mesh) = scene.shown_mesh(entity) else { continue };
            for primitive in mesh.primitives() {
                if seen.insert(primitive.material.id())
                    && let Some(shader) = &primitive.material.get().shader
                {
                    for path in shader_source(shader).read().paths().iter() {
                        self.log.note(path);
                    }
                }
            }
        }
    }

    /// Refuses an output that is one of the files. They must all be loaded before the first call.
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
    path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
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
