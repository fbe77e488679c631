//! Threads, locks and drivers do not survive a fork, so all work checks which process it is in.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use pyo3::prelude::*;
use pyrolith_batch::collect_warnings;

use crate::errors::{ForkError, Result, warn};

/// The id of the first process to do any work. An import does not count, so a pool may fork after one.
static OWNING_PROCESS: AtomicU32 = AtomicU32::new(0);

fn is_owning_process() -> bool {
    let current = std::process::id();
    match OWNING_PROCESS.compare_exchange(0, current, Ordering::Relaxed, Ordering::Relaxed) {
        Ok(_) => true,
        Err(owner) => owner == current,
    }
}

/// Runs `work` without the interpreter's lock. Every other lock is taken inside, which
/// rules out a deadlock with that one.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if !is_owning_process() {
        let message = "Pyrolith was used before this process was forked, and cannot be used after. \
            Start processes with multiprocessing's \"spawn\" or \"forkserver\", or use it only in the children";
        return Err(ForkError::new_err(message).into());
    }
    py.detach(work)
}

/// As [`detached`], for work that may log warnings.
pub fn detached_with_warnings<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let (result, warnings) = detached(py, || Ok(collect_warnings(work)))?;
    for warning in &warnings {
        warn(py, warning)?;
    }
    result
}

/// A value that a forked child leaks, since dropping it would call the parent's driver.
pub struct LeakAfterFork<T>(Option<T>);

impl<T> LeakAfterFork<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T> Deref for LeakAfterFork<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until it is dropped")
    }
}

impl<T> Drop for LeakAfterFork<T> {
    fn drop(&mut self) {
        if !is_owning_process() {
            std::mem::forget(self.0.take());
        }
    }
}
