//! The bookkeeping of a ring buffer.

/// Positions only grow; an offset is a position modulo the capacity.
pub(crate) struct Ring {
    capacity: u64,
    head: u64,
    tail: u64,
}

impl Ring {
    /// This alignment suits the texels of every format.
    const ALIGNMENT: u64 = 16;

    pub fn new(capacity: u64) -> Self {
        Self { capacity, head: 0, tail: 0 }
    }

    /// The offset of `size` contiguous bytes, or `None` until more is released. Any size up to
    /// half the capacity fits once all is released.
    pub fn allocate(&mut self, size: u64) -> Option<u64> {
        let mut start = self.head.next_multiple_of(Self::ALIGNMENT);
        if start % self.capacity + size > self.capacity {
            start = start.next_multiple_of(self.capacity);
        }
        (start + size - self.tail <= self.capacity).then(|| {
            self.head = start + size;
            start % self.capacity
        })
    }

    /// The position after the last allocation, for a later `release_until`.
    pub fn mark(&self) -> u64 {
        self.head
    }

    pub fn release_until(&mut self, mark: u64) {
        self.tail = mark;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    #[test]
    fn live_allocations_never_overlap_or_wrap() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut ring = Ring::new(1024);
        let mut live = VecDeque::<(u64, u64, u64)>::new();
        for _ in 0..5000 {
            let size = random.u64(1..=512);
            let start = loop {
                match ring.allocate(size) {
                    Some(start) => break start,
                    None => ring.release_until(live.pop_front().expect("an empty ring has room").2),
                }
            };
            assert!(start.is_multiple_of(16) && start + size <= 1024);
            assert!(live.iter().all(|&(other, end, _)| start >= end || start + size <= other));
            live.push_back((start, start + size, ring.mark()));
        }
    }
}
