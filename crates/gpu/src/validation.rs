//! Whether the validation layer runs, and what it found.

use std::sync::Arc;

use parking_lot::Mutex;

/// Whether Vulkan calls are checked by the Khronos layer, synchronization included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// No checks. The default in release builds.
    Off,
    /// Checks if the layer is installed, and a notice if not. The default in debug builds.
    IfAvailable,
    /// Checks, or an error if the layer is missing.
    Required,
}

impl Default for Validation {
    fn default() -> Self {
        if cfg!(debug_assertions) { Self::IfAvailable } else { Self::Off }
    }
}

/// The errors that validation has reported. Each is also logged through `tracing`.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<Mutex<Vec<String>>>);

impl ValidationLog {
    /// An error in every frame must not fill memory.
    const CAPACITY: usize = 100;

    /// The first hundred errors.
    pub fn errors(&self) -> Vec<String> {
        self.0.lock().clone()
    }

    pub(crate) fn record(&self, message: &str) {
        let mut errors = self.0.lock();
        if errors.len() < Self::CAPACITY {
            errors.push(message.to_owned());
        }
    }
}
