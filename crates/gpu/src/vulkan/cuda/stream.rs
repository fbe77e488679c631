//! Streams, and which of them have read a buffer.

use super::driver::Handle;

/// A CUDA stream. It is used only during the call that it is given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(pub(super) Handle);

impl Stream {
    /// The legacy default stream.
    pub const LEGACY: Self = Self(1);

    /// The stream with this `CUstream` or `cudaStream_t`. As in CUDA, 0 and 1 are the legacy default
    /// stream, and 2 is the calling thread's default stream.
    ///
    /// The handle is [trusted](crate#what-is-checked-and-what-is-trusted) to be that of a live stream.
    pub fn from_raw(handle: usize) -> Self {
        if handle == 0 { Self::LEGACY } else { Self(handle) }
    }
}

/// Identifies a stream for the life of the process. A handle does not: a new stream may get that of
/// a destroyed one, and all threads' default streams share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StreamId(pub u64);

/// The streams on which kernels may still be reading a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Readers {
    #[default]
    None,
    One(StreamId),
    Unknown,
}

impl Readers {
    pub fn add(&mut self, stream: StreamId) {
        *self = if self.precede(stream) { Self::One(stream) } else { Self::Unknown };
    }

    /// Whether all the reads come before whatever is queued on `stream` next.
    pub fn precede(self, stream: StreamId) -> bool {
        self == Self::None || self == Self::One(stream)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_precede_a_stream_only_if_all_were_on_it() {
        let (first, second) = (StreamId(7), StreamId(8));
        let mut readers = Readers::default();
        assert!(readers.precede(first) && readers.precede(second));
        readers.add(first);
        readers.add(first);
        assert!(readers.precede(first) && !readers.precede(second));
        readers.add(second);
        readers.add(first);
        assert!(!readers.precede(first) && !readers.precede(second));
    }
}
