//! The cache that loads each file once, for as long as a handle refers to it.

mod entry;
mod kinds;
mod scene_files;

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;

use parking_lot::Mutex;

use self::entry::{AnyEntry, Entry};
pub use self::kinds::Asset;
pub use self::scene_files::AssetsExt;
use crate::{Handle, Image, LoadOptions, Model, Result, Source, Status};

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// The threads for background loads. A frame may be waiting on rayon's global pool, so this is
/// another, which leaves a core to that frame.
static BACKGROUND: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok()
});

/// Loads models, images, environments and fonts. Clones share one cache.
///
/// A file is loaded once, however its path is spelled, and is freed with its last [`Handle`].
#[derive(Clone, Default)]
pub struct Assets(Arc<Cache>);

/// The kind of asset, the file's real path, the glTF scene and the USD variants.
type Key = (TypeId, PathBuf, [Option<String>; 2]);

/// The cache key of a file. A link to a model differs from its target, since the files that it
/// names lie beside the link.
fn key<T: Asset>(source: &Source) -> Key {
    let path = source.path();
    let is_apart = T::USES_OTHER_ASSETS && path.is_symlink();
    let real = if is_apart { path.into() } else { path.canonicalize().unwrap_or(path.into()) };
    (
        TypeId::of::<T>(),
        real,
        [source.scene(), source.variant()].map(|choice| choice.map(String::from)),
    )
}

type Listener = Arc<dyn Fn() + Send + Sync>;

struct Cache {
    options: LoadOptions,
    entries: Mutex<HashMap<Key, Arc<dyn AnyEntry>>>,
    listener: Mutex<Option<Listener>>,
    watcher: Once,
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            options: LoadOptions::default(),
            entries: Mutex::default(),
            listener: Mutex::default(),
            watcher: Once::new(),
        }
    }
}

/// One asset of a cache.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AssetReport {
    /// The asset's file.
    pub source: Source,
    /// `model`, `image`, `environment` or `font`.
    pub kind: &'static str,
    /// Whether the asset has loaded.
    pub status: Status,
    /// How many handles refer to the asset.
    pub handles: usize,
    /// Roughly the asset's memory on the CPU, without any assets inside it that have their own
    /// reports.
    pub bytes: usize,
}

impl Assets {
    /// An empty cache.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty cache that loads with `options`. Their asset roots also confine scene files.
    pub fn with_options(options: LoadOptions) -> Self {
        Self(Arc::new(Cache { options, ..Cache::default() }))
    }

    /// Loads an asset, and blocks until it is ready.
    pub fn load<T: Asset>(&self, source: impl Into<Source>) -> Result<Handle<T>> {
        let source = source.into();
        self.load_by(&source, || T::read(&source, &self.options()))
    }

    /// Loads a model again if one of its files has changed. Earlier handles keep their values.
    pub fn load_latest(&self, source: impl Into<Source>) -> Result<Handle<Model>> {
        let source = source.into();
        let known = self.load::<Model>(source.clone())?;
        let mut keys = vec![key::<Model>(&source)];
        keys.extend(known.get().files().iter().map(|file| key::<Image>(&file.into())));
        let has_changed = |key: &Key| {
            let entry = self.0.entries.lock().get(key).cloned();
            entry.is_some_and(|entry| entry.has_changed(false))
        };
        keys.retain(has_changed);
        if keys.is_empty() {
            return Ok(known);
        }
        for key in keys.into_iter().chain([key::<Model>(&source)]) {
            self.0.entries.lock().remove(&key);
        }
        self.load(source)
    }

    /// Starts to load an asset, and returns at once. The handle has a plain value until the file is
    /// read, and a placeholder if that fails: see [`Handle::status`].
    pub fn load_in_background<T: Asset>(&self, source: impl Into<Source>) -> Handle<T> {
        let source = source.into();
        let (entry, handle, is_new) = self.entry::<T>(&source);
        let assets = self.clone();
        let load = move || {
            entry.load_unless_taken(&assets.options());
            assets.notify();
        };
        if is_new {
            match &*BACKGROUND {
                Some(pool) => pool.spawn(load),
                None => load(),
            }
        }
        handle
    }

    /// Whether any asset is still loading.
    pub fn is_loading(&self) -> bool {
        self.entries().iter().any(|entry| entry.is_loading())
    }

    /// Reads again each asset whose files have changed, and returns how many were replaced.
    /// One whose file is now broken or half-written keeps its value.
    pub fn reload_changed(&self) -> usize {
        self.reload(false)
    }

    /// From now on, reloads in the background each asset whose files have changed and then stopped
    /// changing.
    pub fn watch(&self) {
        let cache = Arc::downgrade(&self.0);
        let watch = move || {
            while cache.upgrade().map(|cache| Self(cache).reload(true)).is_some() {
                std::thread::sleep(WATCH_INTERVAL);
            }
        };
        self.0.watcher.call_once(|| {
            if let Err(error) = std::thread::Builder::new().spawn(watch) {
                tracing::warn!("changed files will not be reloaded: {error}");
            }
        });
    }

    /// Calls `listener`, from any thread, after each load in the background and each reload.
    pub fn on_change(&self, listener: impl Fn() + Send + Sync + 'static) {
        *self.0.listener.lock() = Some(Arc::new(listener));
    }

    /// The file of every asset that is in use.
    pub fn files(&self) -> Vec<PathBuf> {
        let in_use = self.entries().into_iter().filter(|entry| entry.is_in_use());
        in_use.map(|entry| entry.source().path().into()).collect()
    }

    /// Every asset that is in use, by path.
    pub fn report(&self) -> Vec<AssetReport> {
        let mut reports: Vec<_> =
            self.entries().iter().filter_map(|entry| entry.report()).collect();
        reports.sort_by(|a, b| a.source.path().cmp(b.source.path()));
        reports
    }

    /// The cached asset, or else what `read` gives.
    pub(crate) fn load_by<T: Asset, E: ToString>(
        &self,
        source: &Source,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<Handle<T>, E> {
        let (entry, handle, _) = self.entry(source);
        entry.load(&handle, read).map(|()| handle)
    }

    /// The entry and handle for a file, and whether the entry is new.
    fn entry<T: Asset>(&self, source: &Source) -> (Arc<Entry<T>>, Handle<T>, bool) {
        let key = key::<T>(source);
        let mut entries = self.0.entries.lock();
        let known = entries.get(&key).and_then(|entry| {
            let entry =
                (Arc::clone(entry) as Arc<dyn Any + Send + Sync>).downcast::<Entry<T>>().ok()?;
            let handle = entry.handle()?;
            Some((entry, handle, false))
        });
        known.unwrap_or_else(|| {
            // Dead entries go just before the map would grow, which amortizes the cost over many
            // loads.
            if entries.len() == entries.capacity() {
                entries.retain(|_, entry| entry.is_in_use());
            }
            let (entry, handle) = Entry::new(source);
            entries.insert(key, entry.clone());
            (entry, handle, true)
        })
    }

    fn entries(&self) -> Vec<Arc<dyn AnyEntry>> {
        self.0.entries.lock().values().cloned().collect()
    }

    fn reload(&self, debounces: bool) -> usize {
        let mut entries = self.entries();
        // A model that is reloaded must find its images up to date.
        entries.sort_by_key(|entry| entry.uses_other_assets());
        let mut count = 0;
        for entry in entries {
            if entry.has_changed(debounces) && entry.reload(&self.options()) {
                count += 1;
            }
        }
        if count > 0 {
            self.notify();
        }
        count
    }

    fn notify(&self) {
        let listener = self.0.listener.lock().clone();
        if let Some(listener) = listener {
            listener();
        }
    }

    fn options(&self) -> LoadOptions {
        let mut options = self.0.options.clone();
        options.cache = Some(self.clone());
        options
    }
}

impl std::fmt::Debug for Assets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assets").finish_non_exhaustive()
    }
}
