//! Snapshots of a caller's CUDA memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::card::{Card, Current};
use super::stream::Stream;
use crate::{Error, Result};

/// A copy of some CUDA memory, which never changes. It needs no Vulkan device, and clones share it.
#[derive(Clone)]
pub struct CudaBuffer {
    allocation: Arc<Allocation>,
    size: u64,
    /// Tells this copy from all others, including those that had its allocation before.
    pub(super) serial: u64,
}

impl CudaBuffer {
    /// Queues a copy of `bytes` at `pointer` on `stream`, and returns without waiting for it.
    /// `owner` is dropped by a later call into this module, on any thread, once the copy is done.
    ///
    /// # Safety
    /// The bytes are memory of the CUDA device `ordinal`, and stay allocated while `owner` lives.
    pub unsafe fn copy_of(
        ordinal: u32,
        pointer: u64,
        bytes: u64,
        stream: Stream,
        owner: Box<dyn Send>,
    ) -> Result<Self> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let current = Card::get(ordinal)?.enter()?;
        let id = current.identify(stream)?;
        current.retire();
        let allocation = Allocation::pooled(&current, bytes.max(1).next_power_of_two())?;
        if bytes > 0 {
            current.in_order((stream, id), Some(owner), |driver| {
                // SAFETY: the caller vouches for the source, and the allocation is large enough.
                unsafe { (driver.copy)(allocation.pointer, pointer, bytes as usize, stream.0) }
                    .during("copy an array")
            })?;
        }
        Ok(Self { allocation, size: bytes, serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed) })
    }

    /// The CUDA device that holds the copy.
    pub fn ordinal(&self) -> u32 {
        self.allocation.card.ordinal
    }

    /// The size of the copy in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub(super) fn pointer(&self) -> u64 {
        self.allocation.pointer
    }
}

impl std::fmt::Debug for CudaBuffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CudaBuffer({} bytes on cuda:{})", self.size, self.ordinal())
    }
}

/// Memory that only CUDA sees.
pub(super) struct Allocation {
    card: &'static Card,
    pointer: u64,
}

impl Allocation {
    fn pooled(current: &Current, bytes: u64) -> Result<Arc<Self>> {
        let card = current.card;
        if let Some(allocation) = card.allocations.lock().reuse(bytes) {
            return Ok(allocation);
        }
        let allocation = match Self::new(current, bytes) {
            Err(Error::OutOfMemory(_)) => {
                card.trim();
                Self::new(current, bytes)
            }
            result => result,
        }?;
        Ok(card.allocations.lock().add(bytes, allocation))
    }

    fn new(&Current { card, .. }: &Current, bytes: u64) -> Result<Self> {
        let mut pointer = 0;
        // SAFETY: the context is current.
        unsafe { (card.driver.allocate)(&mut pointer, bytes as usize) }
            .during("keep a copy of an array")?;
        Ok(Self { card, pointer })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: nothing uses the memory any more.
        self.card.free_when_idle(|driver| _ = unsafe { (driver.free)(self.pointer) });
    }
}
