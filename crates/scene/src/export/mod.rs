//! Exports a scene as glTF, or its splats as PLY. `docs/formats/export.md` says what is kept.

mod animations;
mod entities;
mod variants;

use std::path::Path;

use glam::DMat3;
use pyrolith_assets::internal::{ExportFormat, files};

use self::entities::Exporter;
use crate::{Camera, Document, FileError, Metering, Scene, Settings};

impl Scene {
    /// Writes the scene as it is shown, with its animations, to one self-contained `.glb` or `.gltf`
    /// file, atomically. Returns a warning for each kind of thing that glTF cannot hold.
    ///
    /// A `.ply` file gets only the Gaussian splats that are shown, merged into one cloud.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<Vec<String>, FileError> {
        write(self, path.as_ref(), &Settings::default(), None)
    }
}

impl Document {
    /// As [`Scene::export`]. The saved view becomes the file's first camera.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<Vec<String>, FileError> {
        write(&self.scene, path.as_ref(), &self.settings, self.camera.as_ref())
    }
}

pub(crate) fn write(
    scene: &Scene,
    path: &Path,
    settings: &Settings,
    view: Option<&Camera>,
) -> Result<Vec<String>, FileError> {
    let (bytes, warnings) = encode(scene, path, settings, view, DMat3::IDENTITY)?;
    files::write_atomically(path, &bytes)?;
    Ok(warnings)
}

/// The bytes of the file at `path`, and the warnings. `upright` is the rotation that the scene's
/// roots have been given, and that its origin has not.
pub(crate) fn encode(
    scene: &Scene,
    path: &Path,
    settings: &Settings,
    view: Option<&Camera>,
    upright: DMat3,
) -> Result<(Vec<u8>, Vec<String>), FileError> {
    let unsavable = |cause: String| FileError::Unsavable { path: path.into(), cause };
    let Some(format) = ExportFormat::of(path) else {
        return Err(unsavable(
            "the name of an exported file must end in .glb, .gltf or .ply".into(),
        ));
    };
    if let Some(cause) = scene.missing_asset(&Settings::default()) {
        return Err(unsavable(format!("the scene lacks an asset: {cause}")));
    }
    let mut exporter = Exporter::new(scene, view);
    if format == ExportFormat::Ply {
        // The warnings so far say what glTF lacks.
        exporter.warnings.clear();
    } else {
        exporter.add_variants();
        exporter.add_animations();
        exporter.warn_of(settings);
    }
    exporter.warn_of_models();
    exporter.export.origin = upright * scene.origin();
    let (bytes, warnings) = format.encode(&exporter.export).map_err(unsavable)?;
    Ok((bytes, exporter.warnings.into_iter().map(String::from).chain(warnings).collect()))
}

impl Exporter<'_> {
    fn warn_of(&mut self, settings: &Settings) {
        let usual = Settings::default();
        if settings.environment != usual.environment {
            self.warnings.insert("glTF has no environment, so that was left out");
        }
        // Any model file is metered when needed, and the others here do not belong to a scene.
        let has_own_metering = !matches!(settings.metering, Metering::Off | Metering::WhenNeeded);
        let others = Settings {
            environment: usual.environment.clone(),
            metering: usual.metering,
            rasterizer: usual.rasterizer,
            grid: usual.grid,
            check_graph: usual.check_graph,
            ..settings.clone()
        };
        if others != usual || has_own_metering {
            self.warnings.insert(
                "glTF has no settings, such as exposure and background, so those were left out",
            );
        }
    }
}
