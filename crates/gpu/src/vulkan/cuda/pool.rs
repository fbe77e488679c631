//! Reuses buffers by size. Nothing here calls a driver.
//!
//! The pool keeps a reference to all that it lends. So a borrower's drop only lowers a count, which
//! is safe on any thread, at exit and in a forked child.

use std::sync::Arc;

/// How many exchanges in a row may leave a buffer unused before it is freed. Freeing waits for the
/// GPU, so a loop that takes turns among several sizes must stay below this.
pub(super) const MAX_IDLE_EXCHANGES: u32 = 32;

pub(super) struct Pool<T>(Vec<Entry<T>>);

struct Entry<T> {
    item: Arc<T>,
    bytes: u64,
    idle_exchanges: u32,
}

impl<T> Entry<T> {
    /// Unlike a look at the count, `get_mut` also sees all that the last borrower did.
    fn is_free(&mut self) -> bool {
        Arc::get_mut(&mut self.item).is_some()
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pool<T> {
    /// Lends the oldest free item of this size, so that the surplus grows idle.
    pub fn reuse(&mut self, bytes: u64) -> Option<Arc<T>> {
        let index = self.0.iter_mut().position(|entry| entry.bytes == bytes && entry.is_free())?;
        self.0[index].idle_exchanges = 0;
        Some(Arc::clone(&self.0[index].item))
    }

    /// Adds an item, and lends it.
    pub fn add(&mut self, bytes: u64, item: T) -> Arc<T> {
        let item = Arc::new(item);
        self.0.push(Entry { item: Arc::clone(&item), bytes, idle_exchanges: 0 });
        item
    }

    /// Counts an exchange, and removes the items that have been idle for too long.
    #[must_use]
    pub fn age(&mut self) -> Self {
        self.remove(|entry| {
            entry.idle_exchanges = if entry.is_free() { entry.idle_exchanges + 1 } else { 0 };
            entry.idle_exchanges > MAX_IDLE_EXCHANGES
        })
    }

    /// Removes the items that are not lent.
    #[must_use]
    pub fn remove_free(&mut self) -> Self {
        self.remove(Entry::is_free)
    }

    pub fn append(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
    }

    fn remove(&mut self, test: impl FnMut(&mut Entry<T>) -> bool) -> Self {
        Self(self.0.extract_if(.., test).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(pool: &mut Pool<usize>, bytes: u64) -> Arc<usize> {
        pool.reuse(bytes).unwrap_or_else(|| pool.add(bytes, pool.0.len()))
    }

    #[test]
    fn an_item_is_reused_only_at_its_size_and_once_no_clone_lives() {
        let mut pool = Pool::default();
        let first = take(&mut pool, 16);
        let clone = Arc::clone(&first);
        drop(first);
        assert!(pool.reuse(16).is_none());
        drop(clone);
        assert!(pool.reuse(8).is_none());
        assert_eq!(pool.reuse(16).as_deref(), Some(&0));
    }

    #[test]
    fn a_loop_that_holds_its_last_result_settles_on_two_items() {
        let mut pool = Pool::default();
        let mut last = take(&mut pool, 16);
        for _ in 0..1000 {
            let next = take(&mut pool, 16);
            assert_ne!(next, last);
            assert!(pool.age().0.is_empty());
            last = next;
        }
        assert_eq!(pool.0.len(), 2);
    }

    #[test]
    fn the_surplus_is_freed_and_what_is_held_never_is() {
        let mut pool = Pool::default();
        let held = take(&mut pool, 64);
        drop([16, 16, 16, 32].map(|bytes| take(&mut pool, bytes)));
        let mut freed = Vec::new();
        for _ in 0..=MAX_IDLE_EXCHANGES {
            assert!(freed.is_empty());
            let _used = take(&mut pool, 16);
            freed.extend(pool.age().0.iter().map(|entry| *entry.item));
        }
        assert_eq!(freed, [2, 3, 4]);
        assert_eq!(pool.remove_free().0.len(), 1);
        assert_eq!(pool.0[0].item, held);
    }
}
