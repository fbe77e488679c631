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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct BufferAddress(pub(crate) u64);

impl BufferAddress {
    /// The address `bytes` further on.
    #[must_use]
    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }
}
