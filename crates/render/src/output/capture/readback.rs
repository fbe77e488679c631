//! The memory that the GPU writes a batch's results to, and that the CPU reads.

use std::sync::Arc;

use pyrolith_gpu::{Buffer, Device, Memory};

use crate::{Channel, Result};

/// A buffer of more bytes than this is too large to hold on to.
const MAX_POOLED_BYTES: u64 = 96 << 20;
/// A buffer is freed once this many calls in a row have not taken it. Metering makes calls of its own.
const IDLE_CALLS: u64 = 4;

/// The results of one batch.
pub(crate) struct Readback {
    /// A `[view, row, column]` array for each channel.
    pub planes: Vec<(Channel, Arc<Buffer>)>,
    /// The words that statistics are summed from, and how many of them each view has.
    pub counts: Option<(Arc<Buffer>, usize)>,
}

/// Read-back memory is slow to allocate, so it is used again once no capture holds it.
#[derive(Default)]
pub(crate) struct ReadbackPool {
    /// Each buffer has the number of the last call that took it.
    buffers: Vec<(Arc<Buffer>, u64)>,
    call: u64,
}

impl ReadbackPool {
    pub(crate) fn begin_call(&mut self) {
        self.call += 1;
        self.buffers.retain(|&(_, last_call)| self.call - last_call <= IDLE_CALLS);
    }

    /// A buffer of at least `bytes`, and of at most twice that.
    pub(crate) fn take(&mut self, device: &Device, bytes: u64) -> Result<Arc<Buffer>> {
        let fitting = self.buffers.iter_mut().filter(|(buffer, _)| {
            Arc::strong_count(buffer) == 1 && (bytes..=2 * bytes).contains(&buffer.size())
        });
        if let Some((buffer, last_call)) = fitting.min_by_key(|(buffer, _)| buffer.size()) {
            *last_call = self.call;
            return Ok(buffer.clone());
        }
        let buffer = Arc::new(Buffer::new(device, "capture", bytes, Memory::Readback)?);
        if bytes <= MAX_POOLED_BYTES {
            self.buffers.push((buffer.clone(), self.call));
        }
        Ok(buffer)
    }
}
