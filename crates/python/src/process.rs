//! Threads, locks and drivers do not survive a fork, so all work checks which process it is in.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use pyo3::prelude::*;
use pyrolith_batch::collect_warnings;

use crate::errors::{ForkError, Result, warn};

/// The first to do any work. Importing alone is none, so a pool that is forked after it is sound.
static OWNER: AtomicU32 = AtomicU32::new(0);

fn is_owner() -> bool {
    let own = std::process::id();
    OWNER
        .compare_exchange(0, own, Ordering::Relaxed, Ordering::Relaxed)
        .err()
        .is_none_or(|owner| owner == own)
}

/// Runs `work` without the interpreter's lock. Every lock of ours is taken inside, so none deadlocks with it.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if !is_owner() {
        let message = "Pyrolith was used before this process was forked, and cannot be used after. \
            Start processes with multiprocessing's \"spawn\" or \"forkserver\", or use it only in the children";
        return Err(ForkError::new_err(message).into());
    }
    py.detach(work)
}

/// As [`detached`], for work that may log warnings.
pub fn detached_and_heard<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let (result, warnings) = detached(py, || Ok(collect_warnings(work)))?;
    warnings.iter().try_for_each(|warning| warn(py, warning))?;
    result
}

/// A value that a forked child leaves alone, since dropping it would call the parent's driver.
pub struct Unshared<T>(Option<T>);

impl<T> Unshared<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T> Deref for Unshared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until it is dropped")
    }
}

impl<T> Drop for Unshared<T> {
    fn drop(&mut self) {
        if !is_owner() {
            std::mem::forget(self.0.take());
        }
    }
}
