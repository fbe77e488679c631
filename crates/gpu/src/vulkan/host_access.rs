//! Keeps the CPU's copies to and from mapped buffers from racing the commands that name them.
//!
//! A list notes the mapped ranges that it names, and submitting it marks them as pending. A copy
//! waits until no pending range overlaps it. Each buffer's lock is held during a copy and during a
//! submission, so neither can begin in the middle of the other.

use std::ops::{Deref, Range};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;

use super::queues::Queues;
use crate::pending_uses::PendingUses;
use crate::{Result, Submission};

/// Guards the mapping of one buffer.
#[derive(Default)]
pub(super) struct MappingLock(RwLock<PendingUses>);

impl MappingLock {
    /// Runs `copy` once no submitted work uses `bytes`. Any number of threads may read at once.
    pub fn read(&self, queues: &Queues, bytes: Range<u64>, copy: impl FnOnce()) -> Result<()> {
        self.copy_when_idle(queues, bytes, || self.0.read(), copy)
    }

    /// As [`read`](Self::read), but no other thread touches the mapping during `copy`.
    pub fn write(&self, queues: &Queues, bytes: Range<u64>, copy: impl FnOnce()) -> Result<()> {
        self.copy_when_idle(queues, bytes, || self.0.write(), copy)
    }

    fn copy_when_idle<Guard: Deref<Target = PendingUses>>(
        &self,
        queues: &Queues,
        bytes: Range<u64>,
        lock: impl Fn() -> Guard,
        copy: impl FnOnce(),
    ) -> Result<()> {
        loop {
            let pending = lock();
            let Some(blocker) = pending.blocker(&bytes) else {
                copy();
                return Ok(());
            };
            // The wait is without the lock, so that other threads can submit and copy meanwhile.
            drop(pending);
            queues.wait(blocker)?;
            self.0.write().remove(blocker);
        }
    }
}

type MappedRange = (Arc<MappingLock>, Range<u64>);

/// The ranges of mapped buffers that one command list names. A few need no heap allocation.
#[derive(Default)]
pub(super) struct MappedRanges(Mutex<SmallVec<[MappedRange; 4]>>);

impl MappedRanges {
    pub fn add(&self, mapping: &Arc<MappingLock>, bytes: Range<u64>) {
        let mut ranges = self.0.lock();
        match ranges.last_mut() {
            Some((last, range)) if Arc::ptr_eq(last, mapping) => *range = hull(range, &bytes),
            _ => ranges.push((Arc::clone(mapping), bytes)),
        }
    }

    /// Runs `submit`, and marks the ranges as pending until its submission has finished.
    pub fn submit(
        &self,
        queues: &Queues,
        submit: impl FnOnce() -> Result<Submission>,
    ) -> Result<Submission> {
        let mut ranges = self.0.lock();
        if ranges.is_empty() {
            return submit();
        }
        // Each buffer is locked once, and in order of address, so that two threads cannot deadlock.
        ranges.sort_unstable_by_key(|(mapping, _)| Arc::as_ptr(mapping));
        ranges.dedup_by(|(mapping, bytes), (kept, kept_bytes)| {
            let is_same = Arc::ptr_eq(mapping, kept);
            if is_same {
                *kept_bytes = hull(kept_bytes, bytes);
            }
            is_same
        });
        let progress = queues.progress()?;
        let mut locks: SmallVec<[_; 4]> =
            ranges.iter().map(|(mapping, _)| mapping.0.write()).collect();
        let submission = submit()?;
        for (pending, (_, bytes)) in locks.iter_mut().zip(ranges.iter()) {
            pending.add(bytes.clone(), submission, progress);
        }
        Ok(submission)
    }
}

fn hull(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}
