//! The renderer's side of users' passes, hot reload and the graph's picture.

pub(crate) mod hooks;
pub(crate) mod in_flight;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pyrolith_gpu::CommandList;
use pyrolith_scene::{Camera, Scene};
use pyrolith_shader::{Library, Watcher};

use crate::{Passes, Renderer, Result, Settings, Viewport};

/// Where the built-in shaders were when the engine was compiled.
const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// The built-in shaders and includes. A renderer gives them to its passes by itself; a build script
/// that compiles a pass needs them for [`Source::library`](pyrolith_shader::Source::library).
pub fn shader_library() -> Library {
    Library::new(crate::shaders::FILES).with_include_root("shaders")
}

#[derive(Default)]
pub(crate) struct Extensions {
    pub passes: Passes,
    /// Counts the changes to passes.
    edits: Arc<AtomicU64>,
    watcher: Option<Watcher>,
    has_shader_folder: bool,
}

/// The count of changes to passes and shaders, at one moment.
#[derive(Clone)]
pub(crate) struct ShaderRevision {
    edits: Arc<AtomicU64>,
    watcher: Option<Watcher>,
    pub count: u64,
}

impl Extensions {
    pub fn shader_revision(&self) -> ShaderRevision {
        let shader_revision =
            ShaderRevision { edits: self.edits.clone(), watcher: self.watcher.clone(), count: 0 };
        ShaderRevision { count: shader_revision.latest(), ..shader_revision }
    }
}

impl ShaderRevision {
    pub fn is_current(&self) -> bool {
        self.latest() == self.count
    }

    fn latest(&self) -> u64 {
        self.edits.load(Ordering::Acquire) + self.watcher.as_ref().map_or(0, Watcher::revision)
    }
}

impl Renderer {
    /// The passes that have been added to its frames. Asking for them [invalidates](Self::invalidate).
    pub fn passes_mut(&mut self) -> &mut Passes {
        self.invalidate();
        &mut self.extensions.passes
    }

    /// Says that a pass now gives another picture, so that no viewport is left showing the old one.
    /// A pass that is animated needs this for each frame.
    pub fn invalidate(&mut self) {
        self.extensions.edits.fetch_add(1, Ordering::Release);
    }

    /// Reloads the shaders of passes and materials when they are saved. The built-in ones are reloaded
    /// too, if their source is still where, and as, it was when the engine was compiled.
    pub fn watch_shaders(&mut self, watcher: &Watcher) {
        if !self.extensions.has_shader_folder && shader_library().matches(Path::new(CHECKOUT)) {
            self.set_shader_folder(CHECKOUT);
        }
        self.invalidate();
        self.executors().into_iter().for_each(|executor| executor.watch(watcher));
        self.world.material_shaders.watch(watcher);
        self.extensions.watcher = Some(watcher.clone());
    }

    /// Takes the built-in shaders from a copy of the [library](shader_library)'s files. It has its full
    /// effect while shaders are [watched](Self::watch_shaders).
    pub fn set_shader_folder(&mut self, folder: impl Into<PathBuf>) {
        let library = shader_library().in_folder(folder);
        self.executors().into_iter().for_each(|executor| executor.set_library(&library));
        self.extensions.has_shader_folder = true;
    }

    /// What is wrong with shaders that frames are doing without: broken edits, and custom materials
    /// that do not compile or are given the wrong parameters.
    pub fn shader_errors(&self) -> Vec<String> {
        let mut errors = self.world.material_shaders.problems();
        errors.extend(self.extensions.watcher.iter().flat_map(Watcher::errors));
        errors.sort();
        errors.dedup();
        errors
    }

    /// Draws one real-time frame of `size` pixels, and returns its graph in Graphviz's DOT language.
    pub fn frame_as_graphviz(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<String> {
        let (text, viewport) = (RefCell::default(), &mut Viewport::new(size));
        self.draw_real_time(scene, camera, settings, viewport, CommandList::submit, |graph, _| {
            text.replace(graph.to_graphviz());
        })?;
        Ok(text.into_inner())
    }
}
