//! Whether the results of many worlds fit the memory.

use pyrolith_gpu::{Device, Heap};

use crate::Error;

/// Roughly the most that a batch takes, for each [`Place`]. The host's are smaller, so that their read-back
/// buffers can be pooled.
const MAX_BATCH_BYTES: [u64; 2] = [256 << 20, 1 << 30];
/// A batch takes no more of the device's memory than one part in this many.
const BATCHES_PER_HEAP: u64 = 8;

/// The memory that results go to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Host,
    Device,
}

/// What the device has been found to hold. Asking it is too slow for every step.
pub(super) struct MemoryLimits {
    device_bytes: u64,
    /// The most bytes of results that each place has had room for.
    granted: [u64; 2],
}

impl MemoryLimits {
    pub fn new(device: &Device) -> Self {
        let device_bytes = largest_heap(device, Place::Device).map_or(0, |heap| heap.bytes);
        Self { device_bytes, granted: [0; 2] }
    }

    pub fn batch_bytes(&self, place: Place) -> u64 {
        MAX_BATCH_BYTES[place as usize].min(self.device_bytes / BATCHES_PER_HEAP)
    }

    /// Refuses `count` worlds, whose results take `world_bytes` each, unless they fit.
    pub fn check(
        &mut self,
        device: &Device,
        place: Place,
        count: usize,
        world_bytes: u64,
    ) -> Result<(), Error> {
        let (bytes, granted) =
            (world_bytes.saturating_mul(count as u64), self.granted[place as usize]);
        if bytes > granted
            && let Some(refusal) = self.refusal(device, place, count, world_bytes)
        {
            return Err(refusal);
        }
        self.granted[place as usize] = granted.max(bytes);
        Ok(())
    }

    /// The error for `count` worlds, if the memory that is free now cannot hold them.
    pub fn refusal(
        &self,
        device: &Device,
        place: Place,
        count: usize,
        world_bytes: u64,
    ) -> Option<Error> {
        let fitting = self.fitting(device, place, world_bytes);
        (fitting < count).then_some(Error::TooManyWorlds { count, fitting })
    }

    fn fitting(&self, device: &Device, place: Place, world_bytes: u64) -> usize {
        let Some(heap) = largest_heap(device, place) else { return 0 };
        let free =
            heap.budget_bytes.unwrap_or(heap.bytes).saturating_sub(heap.used_bytes.unwrap_or(0));
        let work = if heap.is_device_local { self.batch_bytes(place) } else { 0 };
        // The host's results are copied out of the memory that the GPU wrote.
        let copies = if place == Place::Host { 2 } else { 1 };
        (free.saturating_sub(work) / (copies * world_bytes).max(1)) as usize
    }
}

/// An adapter with one kind of memory uses it for both places.
fn largest_heap(device: &Device, place: Place) -> Option<Heap> {
    let suits = |heap: &Heap| heap.is_device_local == (place == Place::Device);
    device.heaps().into_iter().max_by_key(|heap| (suits(heap), heap.bytes))
}
