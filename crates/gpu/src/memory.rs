//! Where buffers live, and how shaders point into them.

use bytemuck::{Pod, Zeroable};

/// Where a buffer's memory lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Memory {
    /// Device-local memory: fastest for the GPU, and not mapped.
    Device,
    /// Mapped for the CPU to write.
    Upload,
    /// Mapped for the CPU to read.
    Readback,
}

/// A pointer into a buffer, as a shader sees it. The default is null.
///
/// An address is plain data, so that it can be a field of a uniform block. It keeps no buffer alive,
/// and any bytes can be cast to one. Nothing checks it: a shader that follows a wrong address causes
/// [undefined behaviour](crate#what-is-checked-and-what-is-trusted).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct BufferAddress(pub(crate) u64);

impl BufferAddress {
    /// The address `bytes` further on. The result is not checked against the buffer's size.
    #[must_use]
    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }
}
