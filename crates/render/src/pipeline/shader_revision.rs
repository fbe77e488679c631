//! Tells whether the passes or the shaders have changed since a frame was drawn.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pyrolith_shader::Watcher;

/// The count of changes to passes and shaders at one moment, with the means to take it again.
#[derive(Clone, Default)]
pub(crate) struct ShaderRevision {
    pass_edits: Arc<AtomicU64>,
    pub watcher: Option<Watcher>,
    pub count: u64,
}

impl ShaderRevision {
    /// Counts a change to the passes, which makes every clone out of date.
    pub fn invalidate(&self) {
        self.pass_edits.fetch_add(1, Ordering::Release);
    }

    pub fn update(&mut self) {
        self.count = self.latest();
    }

    pub fn is_current(&self) -> bool {
        self.latest() == self.count
    }

    fn latest(&self) -> u64 {
        self.pass_edits.load(Ordering::Acquire) + self.watcher.as_ref().map_or(0, Watcher::revision)
    }
}
