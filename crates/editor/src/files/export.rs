//! Exports the scene as glTF, or its splats as PLY.

use std::path::Path;

use pyrolith::Scene;
use pyrolith::app::Context;
use pyrolith::scene::ModelInstance;
use pyrolith::scene::internal::SceneExt;

use super::Files;

impl Files {
    /// Exports the scene as it is shown, with the viewport's view as the first camera.
    pub(super) fn export(&mut self, path: &Path, context: &Context) {
        let Context { scene, settings, camera, .. } = context;
        if is_used_by(scene, path) {
            return self.fail(format!("the scene is made from {path:?}. Choose another name"));
        }
        let warnings = match scene.export_with(path, settings, Some(camera)) {
            Ok(warnings) => warnings,
            Err(error) => return self.fail(error),
        };
        tracing::info!("exported {path:?}");
        for warning in warnings {
            tracing::warn!("{path:?}: {warning}");
        }
    }
}

/// Whether one of the scene's models was read from `path`, and would be reloaded as the whole scene.
fn is_used_by(scene: &Scene, path: &Path) -> bool {
    let Ok(real) = path.canonicalize() else { return false };
    let is_same = |file: &Path| file.canonicalize().is_ok_and(|file| file == real);
    let mut is_used = false;
    scene.for_each::<ModelInstance>(|_, copy| {
        is_used |= copy.model().get().files().iter().any(|file| is_same(file));
    });
    is_used
}
