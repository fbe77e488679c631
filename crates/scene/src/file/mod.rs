//! The JSON scene file. `docs/scenes.md` describes the format.

mod json_format;
mod labels;
mod origin;
mod read;
pub(crate) mod record;
mod references;
mod resolve;
pub(crate) mod schema;
mod write;

use std::path::{Path, PathBuf};

use pyrolith_assets::internal::files;
use pyrolith_assets::{Assets, Model, Source};

use crate::internal::DocumentExt;
use crate::{Camera, EntityId, Scene, Settings};

/// The version that is written, and the newest that is read.
const VERSION: u64 = 2;

/// What a scene file holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Document {
    /// The entities.
    pub scene: Scene,
    /// How the scene is lit and shown.
    pub settings: Settings,
    /// The view that the scene was saved with.
    pub camera: Option<Camera>,
    /// The assets that were missing, and the guesses that reading made.
    pub warnings: Vec<String>,
}

/// Why a scene could not be read or written.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// A file could not be read or written.
    #[error(transparent)]
    Asset(#[from] pyrolith_assets::Error),
    /// The file is not a valid scene.
    #[error(
        "{path:?} is not a valid scene: {cause}. Mend it in a text editor, or restore an earlier copy"
    )]
    #[non_exhaustive]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong, with its line and column or its entity.
        cause: String,
    },
    /// The file is from a later release.
    #[error(
        "{path:?} is a scene of version {version}, and this program reads up to version {VERSION}. Update Pyrolith"
    )]
    #[non_exhaustive]
    NewerVersion {
        /// The file.
        path: PathBuf,
        /// The file's version.
        version: u64,
    },
    /// The scene holds something that the format cannot. Any earlier file is intact.
    #[error("cannot save {path:?}: {cause}. Change that, and save again")]
    #[non_exhaustive]
    Unsavable {
        /// The file.
        path: PathBuf,
        /// The value that the format cannot hold.
        cause: String,
    },
    /// A registered component does not fit its type, or cannot be JSON.
    #[error("the component {name:?} of the entity {entity} does not fit its type: {cause}")]
    #[non_exhaustive]
    Component {
        /// The name that the component is registered under.
        name: String,
        /// The entity that has the component.
        entity: EntityId,
        /// Serde's error message.
        cause: String,
    },
}

/// `main` prints the error that it returns through `Debug`, so this must give the remedy too.
impl std::fmt::Debug for FileError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl Document {
    /// Reads a scene file, which is named `.json`, or makes a scene of any model file.
    ///
    /// A model is turned to [face +Z](Model::front_rotation), and metered [when needed](crate::Metering::WhenNeeded).
    /// An asset that a scene file names and that cannot be read becomes a placeholder and a warning.
    /// A window shows it, and a still is [refused](Scene::missing_asset).
    pub fn open(source: impl Into<Source>, assets: &Assets) -> Result<Self, FileError> {
        let source = source.into();
        if Self::is_scene_file(source.path()) {
            return read::read(source.path(), assets);
        }
        let model = assets.load::<Model>(source.clone())?;
        Ok(Self::of_model(model, source.path()))
    }

    /// Whether a path has the extension of a scene file.
    pub fn is_scene_file(path: impl AsRef<Path>) -> bool {
        path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    }

    /// As [`Scene::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.scene.save(path, &self.settings, self.camera.as_ref())
    }
}

impl From<Scene> for Document {
    fn from(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }
}

impl Scene {
    /// Writes a scene file, atomically. Assets that were made or changed in memory go to a folder
    /// beside it, named as the file is with `.assets` in place of `.json`.
    pub fn save(
        &self,
        path: impl AsRef<Path>,
        settings: &Settings,
        camera: Option<&Camera>,
    ) -> Result<(), FileError> {
        let (text, sidecar_files) = self.encode(path.as_ref(), settings, camera)?;
        for (path, bytes) in sidecar_files {
            files::create_folder(path.parent().unwrap_or(&path))?;
            files::write_durably(&path, &bytes)?;
        }
        Ok(files::write_durably(path.as_ref(), &text)?)
    }

    /// The text of a scene file at `path`, and the assets that have yet to be written beside it.
    pub(crate) fn encode(
        &self,
        path: &Path,
        settings: &Settings,
        camera: Option<&Camera>,
    ) -> Result<(Vec<u8>, references::SidecarFiles), FileError> {
        let unsavable = |cause: String| FileError::Unsavable { path: path.into(), cause };
        if !Document::is_scene_file(path) {
            return Err(unsavable("the name of a scene file must end in .json".into()));
        }
        let (file, sidecar_files) =
            write::describe(self, settings, camera, Source::from(path).path())?;
        let text = json_format::to_text(&file).map_err(|error| unsavable(error.to_string()))?;
        // serde_json writes `null` for NaN and the infinities, so a text with any does not parse
        // again.
        if let Err(error) = serde_json::from_slice::<schema::File>(&text) {
            let line = text.split(|&byte| byte == b'\n').nth(error.line() - 1).unwrap_or_default();
            let line = String::from_utf8_lossy(line.trim_ascii());
            return Err(unsavable(format!("a number is not finite, in `{line}`")));
        }
        Ok((text, sidecar_files))
    }
}
