//! Whether the validation layer runs, and what it found.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::flags::flags;

/// Whether Vulkan calls are checked by the Khronos layer, synchronization included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// Nothing is validated. This is the default in release builds.
    Off,
    /// Calls are validated if the layer is installed, and a notice is logged if not. This is the
    /// default in debug builds.
    IfAvailable,
    /// Calls are validated, and a missing layer is an error.
    Required,
}

impl Default for Validation {
    fn default() -> Self {
        if cfg!(debug_assertions) { Self::IfAvailable } else { Self::Off }
    }
}

flags! {
    /// What validation does beyond checking calls and synchronization.
    Checks {
        /// Rewrites shaders to catch bad addresses and indices as they run.
        GPU_ASSISTED = 0,
        /// Carries what shaders print with `debugPrintfEXT` to the log.
        PRINTF = 1,
        /// Warns of what is valid but slow.
        BEST_PRACTICES = 2,
    }
}

/// What validation has reported. All of it is also logged through `tracing`.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<[Mutex<Vec<String>>; 2]>);

#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Error,
    Printed,
}

impl ValidationLog {
    /// The log is bounded, so that a message in every frame cannot fill memory.
    const CAPACITY: usize = 100;

    /// The first hundred errors.
    pub fn errors(&self) -> Vec<String> {
        self.0[Entry::Error as usize].lock().clone()
    }

    /// The first hundred lines that shaders printed.
    pub fn printed(&self) -> Vec<String> {
        self.0[Entry::Printed as usize].lock().clone()
    }

    pub(crate) fn record(&self, kind: Entry, message: &str) {
        let mut messages = self.0[kind as usize].lock();
        if messages.len() < Self::CAPACITY {
            messages.push(message.to_owned());
        }
    }
}
