//! One file of the cache: loading it, and noticing when it changes.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Asset, AssetReport};
use crate::files::Stamp;
use crate::handle::HandleExt;
use crate::handle::WeakHandle;
use crate::internal::Origin;
use crate::{Handle, LoadOptions, Source, Status};

struct Watched {
    path: PathBuf,
    when_read: Option<Stamp>,
    last_seen: Option<Stamp>,
}

pub(super) struct Entry<T> {
    source: Source,
    handle: WeakHandle<T>,
    /// The files to watch. The lock is held while the asset is being read.
    files: Mutex<Vec<Watched>>,
}

pub(super) fn placeholder<T: Asset>(source: &Source, error: &impl ToString) -> Handle<T> {
    let handle = Handle::with_status(T::placeholder(source), Status::Failed(error.to_string()));
    handle.set_origin(|| Origin::File(source.clone()));
    handle
}

impl<T: Asset> Entry<T> {
    pub fn new(source: &Source) -> (Arc<Self>, Handle<T>) {
        let handle = Handle::with_status(T::loading_value(source), Status::Loading);
        handle.set_origin(|| Origin::File(source.clone()));
        let entry =
            Self { source: source.clone(), handle: handle.downgrade(), files: Mutex::default() };
        (Arc::new(entry), handle)
    }

    pub fn handle(&self) -> Option<Handle<T>> {
        self.handle.upgrade()
    }

    /// Reads the asset, unless it is ready or becomes so while another thread reads it.
    pub fn load<E: ToString>(
        &self,
        handle: &Handle<T>,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<(), E> {
        if handle.status() == Status::Ready {
            return Ok(());
        }
        // A rayon thread that waits for parts of a model steals other work, which may be this call.
        // Blocking on the lock would then deadlock.
        let may_be_the_reader = T::USES_OTHER_ASSETS && rayon::current_thread_index().is_some();
        let mut files =
            if may_be_the_reader { self.files.try_lock() } else { Some(self.files.lock()) };
        if handle.status() == Status::Ready {
            return Ok(());
        }
        self.first_read(files.as_deref_mut().unwrap_or(&mut Vec::new()), handle, read)
    }

    pub fn load_unless_taken(&self, options: &LoadOptions) {
        let Some(handle) = self.handle() else { return };
        let Some(mut files) = self.files.try_lock() else { return };
        if handle.status() != Status::Loading {
            return;
        }
        match self.first_read(&mut files, &handle, || T::read(&self.source, options)) {
            Ok(()) => self.log_warnings(&handle),
            Err(error) => tracing::error!("{error}"),
        }
    }

    fn first_read<E: ToString>(
        &self,
        files: &mut Vec<Watched>,
        handle: &Handle<T>,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<(), E> {
        let value = self.watching(files, read).inspect_err(|error| {
            handle.fill(T::placeholder(&self.source), Status::Failed(error.to_string()));
        })?;
        handle.fill(value, Status::Ready);
        Ok(())
    }

    /// Reads the asset and records its files. Known files are stamped before the read, so that a
    /// write during it is noticed.
    fn watching<E>(
        &self,
        files: &mut Vec<Watched>,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let watched = |path: &Path| {
            let now = Stamp::of(path);
            Watched { path: path.into(), when_read: now, last_seen: now }
        };
        for file in files.iter_mut() {
            *file = watched(&file.path);
        }
        if files.is_empty() {
            files.push(watched(self.source.path()));
        }
        let value = read()?;
        for path in value.other_files() {
            if files.iter().all(|file| file.path != path) {
                files.push(watched(&path));
            }
        }
        Ok(value)
    }

    fn log_warnings(&self, handle: &Handle<T>) {
        for warning in handle.get().warnings() {
            tracing::warn!("{:?}: {warning}", self.source.spelling());
        }
    }
}

pub(super) trait AnyEntry: Any + Send + Sync {
    fn source(&self) -> &Source;
    fn is_in_use(&self) -> bool;
    fn is_loading(&self) -> bool;
    fn uses_other_assets(&self) -> bool;
    /// Whether a file has changed since it was read. With `debounces`, only once no file has
    /// changed since the last call.
    fn has_changed(&self, debounces: bool) -> bool;
    /// Reads the asset again, and returns whether it was replaced.
    fn reload(&self, options: &LoadOptions) -> bool;
    fn report(&self) -> Option<AssetReport>;
}

impl<T: Asset> AnyEntry for Entry<T> {
    fn source(&self) -> &Source {
        &self.source
    }

    fn is_in_use(&self) -> bool {
        self.handle.handle_count() > 0
    }

    fn is_loading(&self) -> bool {
        self.handle().is_some_and(|handle| handle.status() == Status::Loading)
    }

    fn uses_other_assets(&self) -> bool {
        T::USES_OTHER_ASSETS
    }

    fn has_changed(&self, debounces: bool) -> bool {
        // While the asset loads, the lock is left to the thread that is about to read it.
        if !self.is_in_use() || self.is_loading() {
            return false;
        }
        let mut files = self.files.lock();
        let mut is_stable = true;
        for file in files.iter_mut() {
            let before = std::mem::replace(&mut file.last_seen, Stamp::of(&file.path));
            is_stable &= before == file.last_seen;
        }
        (is_stable || !debounces) && files.iter().any(|file| file.last_seen != file.when_read)
    }

    fn reload(&self, options: &LoadOptions) -> bool {
        let Some(handle) = self.handle() else { return false };
        let path = self.source.spelling();
        match self.watching(&mut self.files.lock(), || T::read(&self.source, options)) {
            Ok(new) if new.seems_truncated() && !handle.get().seems_truncated() => {
                tracing::warn!("{path:?} seems half-written, and was not reloaded");
            }
            Ok(new) => {
                handle.fill(new, Status::Ready);
                tracing::info!("reloaded {path:?}");
                self.log_warnings(&handle);
                return true;
            }
            Err(error) => tracing::warn!("not reloaded: {error}"),
        }
        false
    }

    fn report(&self) -> Option<AssetReport> {
        let handles = self.handle.handle_count();
        let handle = self.handle()?;
        let source = self.source.clone();
        let status = handle.status();
        Some(AssetReport {
            source,
            kind: T::KIND,
            status,
            handles,
            bytes: handle.get().bytes_in_memory(),
        })
    }
}
