//! Buffers with an allocation of their own, which another API can import.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;

use super::buffer::{Buffer, OwnedBuffer};
use super::context::{Context, out_of_memory};
use super::convert::During;
use crate::{Error, Memory, Result};

/// An importer maps whole pages.
const PAGE_BYTES: u64 = 64 << 10;

/// Memory that comes straight from the driver, since the allocator cannot export.
#[derive(Clone, Copy)]
pub(super) struct DedicatedMemory {
    pub memory: vk::DeviceMemory,
    pub bytes: u64,
}

impl DedicatedMemory {
    /// # Safety
    /// Nothing uses the memory any more.
    pub unsafe fn free(self, context: &Context) {
        // SAFETY: the caller vouches for it.
        unsafe { context.raw.free_memory(self.memory, None) };
        context.exported_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Buffer {
    /// A buffer in device memory that can be exported as an opaque file descriptor. Unlike other
    /// buffers, it belongs to one queue family at a time.
    pub(super) fn exportable(
        context: &Arc<Context>,
        name: &str,
        size: u64,
    ) -> Result<(Self, DedicatedMemory)> {
        let handle_type = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle_type);
        let info = vk::BufferCreateInfo::default()
            .size(size.checked_next_multiple_of(PAGE_BYTES).unwrap_or(u64::MAX))
            .usage(super::buffer::PLAIN_USAGE)
            .push_next(&mut external);
        let mut buffer = OwnedBuffer::unbound(context, name, &info, Memory::Device)?;
        buffer.size = size;

        // SAFETY: queries about a buffer that was just made, and about its adapter.
        let (needs, properties) = unsafe {
            (
                context.raw.get_buffer_memory_requirements(buffer.raw),
                context.raw.instance.raw.get_physical_device_memory_properties(context.physical),
            )
        };
        let (type_index, kind) = (0..)
            .zip(properties.memory_types_as_slice())
            .find(|(index, kind)| {
                needs.memory_type_bits >> index & 1 == 1
                    && kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            })
            .ok_or_else(|| Error::Unsupported("export its own memory".into()))?;
        if needs.size > properties.memory_heaps[kind.heap_index as usize].size {
            return Err(out_of_memory(name, size));
        }
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(buffer.raw);
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle_type);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(type_index)
            .push_next(&mut dedicated)
            .push_next(&mut export)
            .push_next(&mut flags);
        // SAFETY: the size and the type are those that the buffer needs.
        let memory = match unsafe { context.raw.allocate_memory(&info, None) } {
            Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_TOO_MANY_OBJECTS) => {
                return Err(out_of_memory(name, size));
            }
            result => result.during("allocate memory to export")?,
        };
        let dedicated = DedicatedMemory { memory, bytes: needs.size };
        context.exported_bytes.fetch_add(dedicated.bytes, Ordering::Relaxed);
        buffer.dedicated = Some(dedicated);
        // SAFETY: the memory was allocated for this buffer, which frees it.
        Ok((unsafe { buffer.bind(memory, 0) }?, dedicated))
    }
}
