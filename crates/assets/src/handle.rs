//! Shared assets with an identity and a version.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);
static EDITS: AtomicU64 = AtomicU64::new(0);

/// How often any asset has been replaced. While it stands still, no version needs checking.
pub fn edit_count() -> u64 {
    EDITS.load(Ordering::Acquire)
}

/// Tells one asset from all others in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(u64);

/// A counted reference to an asset. Clones refer to the same one, which is on the GPU once.
pub struct Handle<T>(Arc<Entry<T>>);

struct Entry<T> {
    id: AssetId,
    current: RwLock<(Arc<T>, u64)>,
}

impl<T> Handle<T> {
    /// A new asset.
    pub fn new(value: T) -> Self {
        let id = AssetId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        Self(Arc::new(Entry { id, current: RwLock::new((Arc::new(value), 0)) }))
    }

    /// Its identity, which replacing the value keeps.
    pub fn id(&self) -> AssetId {
        self.0.id
    }

    /// Its current value.
    pub fn get(&self) -> Arc<T> {
        Arc::clone(&self.0.current.read().0)
    }

    /// How often it has been replaced.
    pub fn version(&self) -> u64 {
        self.0.current.read().1
    }

    /// Changes it for everything that refers to it.
    pub fn replace(&self, value: T) {
        let mut current = self.0.current.write();
        *current = (Arc::new(value), current.1 + 1);
        EDITS.fetch_add(1, Ordering::Release);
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
