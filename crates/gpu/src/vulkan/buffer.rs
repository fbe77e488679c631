//! Buffers in device memory and in mapped memory.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::Allocation;

use super::context::{Context, out_of_memory};
use super::convert::During;
use super::exportable::DedicatedMemory;
use super::host_access::MappingLock;
use crate::deletion_queue::Ticket;
use crate::error::require;
use crate::{BufferAddress, Device, Error, Feature, Memory, Result, Uploader};

/// The uses of a buffer that need no feature.
pub(super) const PLAIN_USAGE: Usage = Usage::from_raw(
    Usage::TRANSFER_SRC.as_raw()
        | Usage::TRANSFER_DST.as_raw()
        | Usage::UNIFORM_BUFFER.as_raw()
        | Usage::STORAGE_BUFFER.as_raw()
        | Usage::INDEX_BUFFER.as_raw()
        | Usage::VERTEX_BUFFER.as_raw()
        | Usage::INDIRECT_BUFFER.as_raw()
        | Usage::SHADER_DEVICE_ADDRESS.as_raw(),
);

/// Bytes on the GPU: vertices, indices, uniforms, storage or arguments. Clones share the same memory.
#[derive(Clone)]
pub struct Buffer(pub(super) Arc<OwnedBuffer>);

/// A range of a buffer. A whole `&Buffer` converts to one. Commands check that it fits.
#[derive(Clone, Copy, Debug)]
pub struct BufferSlice<'a> {
    pub(super) buffer: &'a Buffer,
    pub(super) offset: u64,
    pub(super) size: u64,
    /// The list that owns the slice, if the slice is scratch memory.
    pub(super) scratch_of: Option<Ticket>,
    /// Whether the CPU's copies wait for the commands that name the slice.
    pub(super) is_tracked: bool,
}

impl BufferSlice<'_> {
    /// Turns tracking off, for an owner that itself keeps the CPU's writes apart from pending work.
    pub(crate) fn untracked(self) -> Self {
        Self { is_tracked: false, ..self }
    }
}

impl<'a> From<&'a Buffer> for BufferSlice<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        buffer.slice(..)
    }
}

pub(super) struct OwnedBuffer {
    pub context: Arc<Context>,
    pub raw: vk::Buffer,
    pub size: u64,
    pub memory: Memory,
    address: BufferAddress,
    allocation: Allocation,
    /// The memory of an exportable buffer, whose `allocation` is empty.
    pub dedicated: Option<DedicatedMemory>,
    /// `None` for device memory, which is not mapped.
    pub mapping: Option<Arc<MappingLock>>,
}

impl OwnedBuffer {
    /// A buffer that has no memory yet.
    pub fn unbound(
        context: &Arc<Context>,
        name: &str,
        info: &vk::BufferCreateInfo,
        memory: Memory,
    ) -> Result<Self> {
        require!(info.size > 0, "the buffer \"{name}\" is empty");
        if info.size > context.adapter.limits.buffer_bytes {
            return Err(out_of_memory(name, info.size));
        }
        // SAFETY: the size is positive and within the limit.
        let raw = unsafe { context.raw.create_buffer(info, None) }.during("create a buffer")?;
        context.name(raw, name);
        Ok(Self {
            context: Arc::clone(context),
            raw,
            size: info.size,
            memory,
            address: BufferAddress::default(),
            allocation: Allocation::default(),
            dedicated: None,
            mapping: (memory != Memory::Device).then(Arc::default),
        })
    }

    /// # Safety
    /// The memory at `offset` meets the buffer's requirements, and is freed after it.
    pub unsafe fn bind(mut self, memory: vk::DeviceMemory, offset: u64) -> Result<Buffer> {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        // SAFETY: the caller vouches for the memory.
        unsafe {
            self.context
                .raw
                .bind_buffer_memory(self.raw, memory, offset)
                .during("bind a buffer")?;
            self.address = BufferAddress(self.context.raw.get_buffer_device_address(&info));
        }
        Ok(Buffer(Arc::new(self)))
    }
}

impl Buffer {
    /// A buffer of `size` bytes, with undefined contents.
    pub fn new(device: &Device, name: &str, size: u64, memory: Memory) -> Result<Self> {
        Self::in_context(&device.context, name, size, memory)
    }

    /// A buffer in [`Memory::Device`] that holds `values` for later work on any queue. It waits for
    /// the graphics queue, so to fill many, use an [`Uploader`].
    pub fn with_contents<T: Pod>(device: &Device, name: &str, values: &[T]) -> Result<Self> {
        let bytes = bytemuck::cast_slice(values);
        let buffer = Self::new(device, name, bytes.len() as u64, Memory::Device)?;
        let mut uploader = Uploader::for_bytes(device, buffer.size())?;
        uploader.write_buffer(&buffer, 0, bytes)?;
        device.wait(uploader.flush()?)?;
        Ok(buffer)
    }

    pub(super) fn in_context(
        context: &Arc<Context>,
        name: &str,
        size: u64,
        memory: Memory,
    ) -> Result<Self> {
        let mut usage = PLAIN_USAGE;
        if context.supports(Feature::AccelerationStructures) {
            usage |= Usage::ACCELERATION_STRUCTURE_STORAGE_KHR
                | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        }
        if context.supports(Feature::RayPipelines) {
            usage |= Usage::SHADER_BINDING_TABLE_KHR;
        }
        let mut info = vk::BufferCreateInfo::default().size(size).usage(usage);
        // Concurrent sharing costs a buffer nothing, so only images need ownership transfers.
        let families: Vec<_> = context.queues.all.iter().map(|queue| queue.family).collect();
        if families.len() > 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        }
        let mut buffer = OwnedBuffer::unbound(context, name, &info, memory)?;

        // SAFETY: the buffer was just made on this device.
        let mut needs = unsafe { context.raw.get_buffer_memory_requirements(buffer.raw) };
        // Shaders load 16 bytes at a time, and ray tracing needs an alignment of at most 256.
        needs.alignment = needs
            .alignment
            .max(if context.supports(Feature::AccelerationStructures) { 256 } else { 16 });
        // The allocator maps only coherent memory, which needs no flushing.
        let location = match memory {
            Memory::Device => MemoryLocation::GpuOnly,
            Memory::Upload => MemoryLocation::CpuToGpu,
            Memory::Readback => MemoryLocation::GpuToCpu,
        };
        buffer.allocation = context.allocate(name, needs, location, true)?;
        // SAFETY: the allocation meets the buffer's requirements, and is freed after it.
        unsafe {
            let (memory, offset) = (buffer.allocation.memory(), buffer.allocation.offset());
            buffer.bind(memory, offset)
        }
    }

    /// The buffer's size in bytes.
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// A range of the buffer's bytes.
    pub fn slice(&self, bytes: impl RangeBounds<u64>) -> BufferSlice<'_> {
        let offset = match bytes.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bytes.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.size().max(offset),
        };
        // A range that runs backwards wraps to a size that fits no buffer.
        BufferSlice {
            buffer: self,
            offset,
            size: end.wrapping_sub(offset),
            scratch_of: None,
            is_tracked: true,
        }
    }

    /// The device address of the first byte. The buffer must outlive the recording of all work that
    /// uses the address.
    pub fn address(&self) -> BufferAddress {
        self.0.address
    }

    /// Writes to a buffer in [`Memory::Upload`], for work that is submitted afterwards.
    ///
    /// The call first waits for submitted commands that name these bytes. A shader's access by
    /// address is waited for only if it was [declared](crate::CommandList::declare_use).
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.check_range(offset, bytes.len() as u64)?;
        require!(self.0.memory == Memory::Upload, "only upload memory can be written directly");
        let (lock, mapped) = self.mapping()?;
        // SAFETY: the range lies in the mapping, to which nobody has a reference. The lock keeps
        // out other threads and the commands that name the range.
        let copy = || unsafe {
            mapped.add(offset as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        lock.write(&self.0.context.queues, offset..offset + bytes.len() as u64, copy)
    }

    /// Reads `count` values from a buffer in [`Memory::Readback`]. The work that writes them needs a
    /// barrier to [`Access::HOST_READ`](crate::Access::HOST_READ).
    ///
    /// The call first waits for submitted commands that name these bytes. A shader's access by
    /// address is waited for only if it was [declared](crate::CommandList::declare_use). Any number
    /// of threads may read at once.
    pub fn read<T: Pod>(&self, offset: u64, count: usize) -> Result<Vec<T>> {
        self.check_range(offset, count.saturating_mul(size_of::<T>()) as u64)?;
        let mut values = bytemuck::zeroed_vec(count);
        self.read_into(offset, &mut values)?;
        Ok(values)
    }

    /// As [`read`](Self::read), into memory of the caller's.
    pub fn read_into<T: Pod>(&self, offset: u64, values: &mut [T]) -> Result<()> {
        let size = size_of_val(values);
        self.check_range(offset, size as u64)?;
        require!(self.0.memory == Memory::Readback, "only read-back memory can be read directly");
        let (lock, mapped) = self.mapping()?;
        // SAFETY: the range lies in the mapping, and any bytes make a `T`. The lock keeps out the
        // commands that name the range.
        let copy = || unsafe {
            mapped.add(offset as usize).copy_to_nonoverlapping(values.as_mut_ptr().cast(), size)
        };
        lock.read(&self.0.context.queues, offset..offset + size as u64, copy)
    }

    /// The lock of a mapped buffer, and its first byte.
    fn mapping(&self) -> Result<(&MappingLock, *mut u8)> {
        match (&self.0.mapping, self.0.allocation.mapped_ptr()) {
            (Some(lock), Some(mapped)) => Ok((lock, mapped.cast().as_ptr())),
            _ => Err(Error::Driver { action: "map memory", code: "no mapping".into() }),
        }
    }

    pub(crate) fn check_range(&self, offset: u64, size: u64) -> Result<()> {
        require!(
            offset.checked_add(size).is_some_and(|end| end <= self.size()),
            "{size} bytes at offset {offset} do not fit a buffer of {}",
            self.size()
        );
        Ok(())
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for OwnedBuffer {
    fn drop(&mut self) {
        let (raw, allocation) = (self.raw, std::mem::take(&mut self.allocation));
        let dedicated = self.dedicated;
        self.context.defer(move |context| {
            // SAFETY: deferred until no work uses it.
            unsafe { context.raw.destroy_buffer(raw, None) };
            match dedicated {
                // SAFETY: its only buffer is gone.
                Some(dedicated) => unsafe { dedicated.free(context) },
                None => context.free(allocation),
            }
        });
    }
}
