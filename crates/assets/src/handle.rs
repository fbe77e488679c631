//! Shared assets with an identity and a version.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::RwLock;

use crate::internal::Origin;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);
static EDITS: AtomicU64 = AtomicU64::new(0);

/// How often any asset has been replaced. While this count stays the same, no version needs
/// checking.
pub fn edit_count() -> u64 {
    EDITS.load(Ordering::Acquire)
}

/// Tells one asset from all others in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(u64);

/// A counted reference to an asset. Clones refer to the same one, which is on the GPU once.
pub struct Handle<T>(Arc<Entry<T>>);

/// The loading state of an asset.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The asset has a plain or empty value for now.
    Loading,
    /// The asset has its real value.
    Ready,
    /// The asset's value is a placeholder, for this reason.
    Failed(String),
}

struct Entry<T> {
    id: AssetId,
    origin: OnceLock<Origin>,
    current: RwLock<Current<T>>,
}

struct Current<T> {
    value: Arc<T>,
    version: u64,
    status: Status,
    is_edited: bool,
}

impl<T> Handle<T> {
    /// A new asset.
    pub fn new(value: T) -> Self {
        Self::with_status(value, Status::Ready)
    }

    /// The asset's identity, which replacing the value keeps.
    pub fn id(&self) -> AssetId {
        self.0.id
    }

    /// The asset's current value.
    pub fn get(&self) -> Arc<T> {
        Arc::clone(&self.0.current.read().value)
    }

    /// How often the asset has been replaced.
    pub fn version(&self) -> u64 {
        self.0.current.read().version
    }

    /// Whether the asset has loaded. What was made in memory is always ready.
    pub fn status(&self) -> Status {
        self.0.current.read().status.clone()
    }

    /// Replaces the asset's value for everything that refers to it.
    pub fn replace(&self, value: T) {
        self.store(value, Status::Ready, true);
    }

    /// Replaces the asset's value with a changed copy.
    pub fn update(&self, change: impl FnOnce(&mut T))
    where
        T: Clone,
    {
        let mut value = T::clone(&self.get());
        change(&mut value);
        self.replace(value);
    }

    /// Replaces the value with the contents of the asset's file.
    pub(crate) fn fill(&self, value: T, status: Status) {
        self.store(value, status, false);
    }

    /// A reference that does not keep the asset alive.
    pub fn downgrade(&self) -> WeakHandle<T> {
        WeakHandle(Arc::downgrade(&self.0))
    }

    fn store(&self, value: T, status: Status, is_edited: bool) {
        let mut current = self.0.current.write();
        let version = current.version + 1;
        *current = Current { value: Arc::new(value), version, status, is_edited };
        EDITS.fetch_add(1, Ordering::Release);
    }
}

/// What loading and saving need of a [`Handle`].
pub trait HandleExt<T> {
    /// A new asset with this loading state.
    fn with_status(value: T, status: Status) -> Self;

    /// Where the asset can be read again. It is `None` if the asset was made or changed in memory.
    fn origin(&self) -> Option<&Origin>;

    /// Sets the asset's origin, unless it has one.
    fn set_origin(&self, origin: impl FnOnce() -> Origin);
}

impl<T> HandleExt<T> for Handle<T> {
    fn with_status(value: T, status: Status) -> Self {
        let id = AssetId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let current = Current { value: Arc::new(value), version: 0, status, is_edited: false };
        Self(Arc::new(Entry { id, origin: OnceLock::new(), current: current.into() }))
    }

    fn origin(&self) -> Option<&Origin> {
        if self.0.current.read().is_edited { None } else { self.0.origin.get() }
    }

    fn set_origin(&self, origin: impl FnOnce() -> Origin) {
        self.0.origin.get_or_init(origin);
    }
}

/// A reference to an asset that lets it go with its last [`Handle`].
pub struct WeakHandle<T>(Weak<Entry<T>>);

impl<T> fmt::Debug for WeakHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WeakHandle").field(&self.upgrade()).finish()
    }
}

impl<T> WeakHandle<T> {
    /// The asset, if it still has a handle.
    pub fn upgrade(&self) -> Option<Handle<T>> {
        self.0.upgrade().map(Handle)
    }

    /// How many handles the asset has.
    pub fn handle_count(&self) -> usize {
        self.0.strong_count()
    }
}

impl<T> From<&Self> for Handle<T> {
    fn from(handle: &Self) -> Self {
        handle.clone()
    }
}

impl<T> From<T> for Handle<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({})", self.0.id.0)
    }
}
