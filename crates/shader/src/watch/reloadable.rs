//! A value that is rebuilt when its shaders' files change.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Snapshot, Source, Watcher};

/// The latest good value built from some shaders. Dropping a `Reloadable` waits for a rebuild that
/// has begun.
pub struct Reloadable<T> {
    value: Arc<Mutex<Option<T>>>,
    job: Arc<Job>,
    watcher: Watcher,
}

/// The part of a [`Reloadable`] that the watcher's threads share.
pub(super) struct Job {
    sources: Mutex<Vec<Source>>,
    error: Mutex<Option<String>>,
    /// This is cleared when the [`Reloadable`] is dropped, since the closure may hold a GPU device.
    work: Mutex<Option<Work>>,
}

struct Work {
    /// The fingerprints of the text that was last tried, whether or not it compiled.
    fingerprints: Vec<u64>,
    /// Rebuilds the value, and returns whether it changed.
    rebuild: Rebuild,
}

type Rebuild = Box<dyn FnMut(&[Snapshot]) -> Result<bool, String> + Send>;

impl<T: Send + 'static> Reloadable<T> {
    pub(super) fn new<E: ToString>(
        watcher: &Watcher,
        sources: Vec<Source>,
        built_from: &[Snapshot],
        value: T,
        mut rebuild: impl FnMut(&[Snapshot]) -> Result<Option<T>, E> + Send + 'static,
    ) -> Self {
        let value = Arc::new(Mutex::new(Some(value)));
        let slot = Arc::clone(&value);
        let rebuild = Box::new(move |snapshots: &[Snapshot]| {
            let made = rebuild(snapshots).map_err(|error| error.to_string())?;
            Ok(made.map(|made| slot.lock().replace(made)).is_some())
        });
        let work = Work { fingerprints: fingerprints(built_from), rebuild };
        let job =
            Arc::new(Job { sources: sources.into(), error: None.into(), work: Some(work).into() });
        watcher.add(&job);
        Self { value, job, watcher: watcher.clone() }
    }
}

impl<T> Reloadable<T> {
    /// The current value. The call never waits for a rebuild.
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.value.lock().clone().expect("only `drop` takes the value")
    }

    /// Why the last edit was refused, until a good one follows.
    pub fn error(&self) -> Option<String> {
        self.job.error()
    }

    /// Replaces the sources, one for one, which counts as an edit.
    pub fn set_sources(&self, sources: impl IntoIterator<Item = Source>) {
        for (old, new) in self.job.sources.lock().iter_mut().zip(sources) {
            *old = new;
        }
        self.watcher.check(&self.job);
    }
}

impl<T> std::fmt::Debug for Reloadable<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reloadable").field("error", &self.error()).finish_non_exhaustive()
    }
}

impl<T> Drop for Reloadable<T> {
    fn drop(&mut self) {
        self.job.work.lock().take();
        self.job.error.lock().take();
        self.value.lock().take();
    }
}

impl Job {
    pub fn error(&self) -> Option<String> {
        self.error.lock().clone()
    }

    pub fn read(&self) -> Vec<Snapshot> {
        let sources = self.sources.lock().clone();
        sources.iter().map(Source::read).collect()
    }

    /// Rebuilds the value if the text has changed. Returns whether the value or the error changed.
    pub fn run(&self, snapshots: &[Snapshot]) -> bool {
        let (mut work, now) = (self.work.lock(), fingerprints(snapshots));
        let Some(work) = work.as_mut().filter(|work| work.fingerprints != now) else {
            return false;
        };
        work.fingerprints = now;
        let outcome = (work.rebuild)(snapshots);
        let error = outcome.as_ref().err();
        let previous_error = std::mem::replace(&mut *self.error.lock(), error.cloned());
        previous_error.as_ref() != error || outcome == Ok(true)
    }
}

fn fingerprints(snapshots: &[Snapshot]) -> Vec<u64> {
    snapshots.iter().map(Snapshot::fingerprint).collect()
}
