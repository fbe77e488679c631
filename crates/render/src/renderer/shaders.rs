//! The renderer's side of users' passes and of hot reload.

use std::path::{Path, PathBuf};

use pyrolith_graph::Executor;
use pyrolith_shader::Watcher;

use super::Renderer;
use crate::{Passes, shader_library};

/// Where the built-in shaders were when the engine was compiled.
const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

impl Renderer {
    /// The passes that have been added to its frames. Asking for them [invalidates](Self::invalidate).
    pub fn passes_mut(&mut self) -> &mut Passes {
        self.invalidate();
        &mut self.scheduler.extensions.passes
    }

    /// Says that a pass now gives another picture, so that no viewport is left showing the old one.
    /// A pass that is animated needs this for each frame.
    pub fn invalidate(&mut self) {
        self.scheduler.extensions.shader_revision.invalidate();
    }

    /// Reloads the shaders of passes and materials when they are saved. The built-in ones are reloaded
    /// too, if their source is still where, and as, it was when the engine was compiled.
    pub fn watch_shaders(&mut self, watcher: &Watcher) {
        if !self.has_shader_folder && shader_library().matches(Path::new(CHECKOUT)) {
            self.set_shader_folder(CHECKOUT);
        }
        self.invalidate();
        for executor in self.executors() {
            executor.watch(watcher);
        }
        self.scheduler.assets.material_shaders.watch(watcher);
        self.scheduler.extensions.shader_revision.watcher = Some(watcher.clone());
    }

    /// Takes the built-in shaders from a copy of the [library](shader_library)'s files. It has its full
    /// effect while shaders are [watched](Self::watch_shaders).
    pub fn set_shader_folder(&mut self, folder: impl Into<PathBuf>) {
        let library = shader_library().in_folder(folder);
        for executor in self.executors() {
            executor.set_library(&library);
        }
        self.has_shader_folder = true;
    }

    /// What is wrong with shaders that frames are doing without: broken edits, and custom materials
    /// of the last scene that do not compile or are given the wrong parameters.
    pub fn shader_errors(&self) -> Vec<String> {
        let mut errors = Vec::new();
        if let Some(world) = self.scheduler.worlds.active() {
            errors = self.scheduler.assets.material_shaders.problems(world.shader_uses());
        }
        if let Some(watcher) = &self.scheduler.extensions.shader_revision.watcher {
            errors.extend(watcher.errors());
        }
        errors.sort();
        errors.dedup();
        errors
    }

    fn executors(&mut self) -> [&mut Executor; 2] {
        [&mut self.scheduler.executor, &mut self.scheduler.immediate.executor]
    }
}
