//! Rebuilds what was made from shaders when their files change.

mod folders;
mod layouts;
mod reloadable;
mod worker;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use self::folders::Folders;
use self::reloadable::Job;
pub use self::reloadable::Reloadable;
use self::worker::Message;
use crate::{Error, Result, Shader, Snapshot, Source};

/// Watches the files of shaders, and rebuilds on its own threads. Clones are the same watcher.
#[derive(Clone)]
pub struct Watcher(Arc<Owner>);

/// Stops the thread when the last user is gone.
struct Owner {
    messages: Sender<Message>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    revision: AtomicU64,
    jobs: Mutex<Vec<Weak<Job>>>,
    listeners: Mutex<Vec<Arc<dyn Fn() + Send + Sync>>>,
    /// Why a folder is not being watched.
    watch_error: Mutex<Option<String>>,
}

impl Watcher {
    /// A watcher with nothing to watch yet.
    pub fn new() -> Result<Self> {
        let ((messages, inbox), shared) = (channel(), Arc::<Shared>::default());
        let (folders, for_thread) = (Folders::new(messages.clone())?, Arc::clone(&shared));
        std::thread::Builder::new()
            .name("shader watcher".into())
            .spawn(move || worker::run(&inbox, folders, &for_thread))
            .map_err(|error| Error::Watch(error.to_string()))?;
        Ok(Self(Arc::new(Owner { messages, shared })))
    }

    /// Compiles `sources` and makes something from the shaders, such as a pipeline. It does so again,
    /// on another thread, whenever a saved file changes their code. A failure then keeps the last value.
    ///
    /// ```no_run
    /// # use pyrolith_shader::{Error, Source, Watcher};
    /// let watcher = Watcher::new()?;
    /// let size = watcher.build([Source::from_file("blur.comp")], |[shader]| {
    ///     Ok::<_, Error>(shader.reflection().workgroup_size)
    /// })?;
    /// println!("{:?}", size.get());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn build<T, E, const N: usize>(
        &self,
        sources: [Source; N],
        mut make: impl FnMut(&[Shader; N]) -> Result<T, E> + Send + 'static,
    ) -> Result<Reloadable<T>>
    where
        T: Send + 'static,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let mut make = move |shaders: &[Shader]| {
            make(&std::array::from_fn(|i| shaders[i].clone())).map_err(|e| Error::Build(e.into()))
        };
        let snapshots = sources.each_ref().map(Source::read);
        let originals = snapshots.iter().map(Snapshot::compile).collect::<Result<Vec<_>>>()?;
        let mut shaders = originals.clone();
        Ok(self.follow(sources.into(), &snapshots, make(&shaders)?, move |snapshots| {
            let edited = snapshots.iter().map(|edited| edited.compile_to_replace(&originals));
            let edited = edited.collect::<Result<Vec<_>>>()?;
            let value = (edited != shaders).then(|| make(&edited)).transpose()?;
            shaders = edited;
            Ok::<_, Error>(value)
        }))
    }

    /// As [`build`](Self::build), for a `value` that was already built from the snapshots
    /// `built_from`. `rebuild` is called whenever the text of `sources` changes, and returns `None`
    /// to keep the current value.
    pub fn follow<T: Send + 'static, E: ToString>(
        &self,
        sources: Vec<Source>,
        built_from: &[Snapshot],
        value: T,
        rebuild: impl FnMut(&[Snapshot]) -> Result<Option<T>, E> + Send + 'static,
    ) -> Reloadable<T> {
        Reloadable::new(self, sources, built_from, value, rebuild)
    }

    /// The errors of the shaders whose last edit was refused, without repeats.
    pub fn errors(&self) -> Vec<String> {
        let jobs = self.0.shared.jobs.lock();
        let mut errors: Vec<_> = jobs.iter().filter_map(|job| job.upgrade()?.error()).collect();
        errors.extend(self.0.shared.watch_error.lock().clone());
        errors.sort();
        errors.dedup();
        errors
    }

    /// A counter that grows whenever a value or an error has changed, before any listener is
    /// called.
    pub fn revision(&self) -> u64 {
        self.0.shared.revision.load(Ordering::Acquire)
    }

    /// Calls `listener`, on the watcher's thread, whenever a value or an error has changed.
    pub fn on_change(&self, listener: impl Fn() + Send + Sync + 'static) {
        self.0.shared.listeners.lock().push(Arc::new(listener));
    }

    fn add(&self, job: &Arc<Job>) {
        let mut jobs = self.0.shared.jobs.lock();
        jobs.retain(|job| job.strong_count() > 0);
        jobs.push(Arc::downgrade(job));
        self.check(job);
    }

    fn check(&self, job: &Arc<Job>) {
        _ = self.0.messages.send(Message::Check(Arc::downgrade(job)));
    }
}

impl std::fmt::Debug for Watcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watcher").finish_non_exhaustive()
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        _ = self.messages.send(Message::Stop);
    }
}
