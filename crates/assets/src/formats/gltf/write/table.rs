//! One of the file's lists, in which everything that is shared appears once.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(super) struct Table<K, T> {
    indices: FxHashMap<K, usize>,
    /// The items in the order of their first use, which makes the file the same in every run.
    pub items: Vec<T>,
}

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Self { indices: FxHashMap::default(), items: Vec::new() }
    }
}

impl<K: Hash + Eq, T> Table<K, T> {
    /// The index of the item with this key, which is made if it is new.
    pub fn index(&mut self, key: K, make: impl FnOnce() -> T) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.items.push(make());
            self.items.len() - 1
        })
    }
}
