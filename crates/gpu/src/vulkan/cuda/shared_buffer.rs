//! What Vulkan has written, for CUDA to read.

use std::sync::Arc;

use parking_lot::Mutex;

use super::exported::{ExportedBuffer, ExportedTimeline};
use super::stream::{Readers, Stream, StreamId};
use crate::Result;

/// The memory of a [`SharedBuffer`], which one exchange after another writes.
pub(super) struct Output {
    pub memory: ExportedBuffer,
    pub readers: Mutex<Readers>,
    /// The timeline that Vulkan raises at the end of each exchange.
    pub to_cuda: Arc<ExportedTimeline>,
}

/// An output of an [`Exchange`](super::Exchange). It is neither reused nor freed while a clone
/// lives, even after its [`Interop`](super::Interop) and its device have been dropped.
///
/// Dropping it calls no driver and takes no lock, and kernels that read it may still be queued.
/// If it outlived its `Interop`, its memory is freed when another on that card is made, used or dropped.
#[derive(Clone)]
pub struct SharedBuffer {
    pub(super) output: Arc<Output>,
    /// The timeline's value at the end of the exchange.
    pub(super) written_at: u64,
    /// The exchange's own stream, which waits for that value already.
    pub(super) stream: StreamId,
}

impl SharedBuffer {
    /// The CUDA address of the first byte.
    pub fn pointer(&self) -> u64 {
        self.output.memory.pointer
    }

    /// The CUDA device that holds the buffer.
    pub fn ordinal(&self) -> u32 {
        self.output.to_cuda.card.ordinal
    }

    /// Makes `stream` wait for the exchange that wrote the buffer. The exchange that reuses the
    /// memory waits in turn for all that `stream` was given until then.
    pub fn wait_on(&self, stream: Stream) -> Result<()> {
        let current = self.output.to_cuda.card.enter()?;
        let id = current.identify(stream)?;
        self.output.readers.lock().add(id);
        if id == self.stream {
            return Ok(());
        }
        self.output.to_cuda.wait(&current, stream, self.written_at)
    }

    /// Declares a reader that orders itself, on a stream that it does not name. The exchange that
    /// reuses the memory then waits for all streams.
    pub fn declare_unknown_reader(&self) {
        *self.output.readers.lock() = Readers::Unknown;
    }
}

impl std::fmt::Debug for SharedBuffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let bytes = self.output.memory.buffer.size();
        write!(f, "SharedBuffer({bytes} bytes on cuda:{})", self.ordinal())
    }
}
