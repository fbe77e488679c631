//! Buffers and timeline semaphores that Vulkan exports and CUDA imports. CUDA lets go of each first.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{khr, vk};

use super::card::{Card, Current};
use super::driver::{
    Handle, MEMORY_DEDICATED, MEMORY_OPAQUE_FD, MappingDesc, MemoryDesc, OsHandle,
    SEMAPHORE_TIMELINE_FD, SemaphoreDesc, SemaphoreParams, Status,
};
use super::stream::Stream;
use crate::vulkan::context::Context;
use crate::vulkan::convert::During;
use crate::{Buffer, Result};

/// The device extensions that sharing needs.
pub(in crate::vulkan) const EXTENSIONS: [&CStr; 2] =
    [khr::external_memory_fd::NAME, khr::external_semaphore_fd::NAME];

pub(super) struct ExportedBuffer {
    card: &'static Card,
    memory: Handle,
    /// The buffer's address in CUDA, or 0 until it is mapped.
    pub pointer: u64,
    pub buffer: Buffer,
}

impl ExportedBuffer {
    pub fn new(context: &Arc<Context>, current: &Current, name: &str, bytes: u64) -> Result<Self> {
        let card = current.card;
        let (buffer, dedicated) = Buffer::exportable(context, name, bytes)?;
        let info = vk::MemoryGetFdInfoKHR::default()
            .memory(dedicated.memory)
            .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
        let functions = context.raw.functions(khr::external_memory_fd::Device::new);
        // SAFETY: the memory was allocated for this type of handle.
        let fd = unsafe { functions.get_memory_fd(&info) }.during("export memory")?;
        let desc = MemoryDesc {
            kind: MEMORY_OPAQUE_FD,
            handle: OsHandle::fd(fd),
            size: dedicated.bytes,
            flags: MEMORY_DEDICATED,
            ..Default::default()
        };
        let mut memory = 0;
        // SAFETY: the descriptor is ours, and stands for a dedicated allocation of this size.
        unsafe { close_unless_imported(fd, (card.driver.import_memory)(&mut memory, &desc)) }
            .during("import a buffer")?;
        let mut exported = Self { card, memory, pointer: 0, buffer };
        let whole = MappingDesc { size: dedicated.bytes, ..Default::default() };
        // SAFETY: the range is that of the memory.
        unsafe { (card.driver.map_memory)(&mut exported.pointer, memory, &whole) }
            .during("map a buffer")?;
        Ok(exported)
    }
}

impl Drop for ExportedBuffer {
    fn drop(&mut self) {
        // SAFETY: nothing in CUDA uses the memory any more, and the mapping goes first.
        self.card.free_when_idle(|driver| unsafe {
            if self.pointer != 0 {
                let _ = (driver.free)(self.pointer);
            }
            let _ = (driver.destroy_memory)(self.memory);
        });
    }
}

pub(super) struct ExportedTimeline {
    pub card: &'static Card,
    context: Arc<Context>,
    pub raw: vk::Semaphore,
    /// The semaphore in CUDA, or 0 until it is imported.
    imported: Handle,
}

impl ExportedTimeline {
    pub fn new(context: &Arc<Context>, current: &Current, name: &str) -> Result<Self> {
        let (card, handle_type) = (current.card, vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD);
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handle_type);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind).push_next(&mut export);
        // SAFETY: every driver that has both CUDA and the extension exports timelines.
        let raw = unsafe { context.raw.create_semaphore(&info, None) }
            .during("create a shared timeline")?;
        context.name(raw, name);
        let mut timeline = Self { card, context: Arc::clone(context), raw, imported: 0 };

        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(raw).handle_type(handle_type);
        let functions = context.raw.functions(khr::external_semaphore_fd::Device::new);
        // SAFETY: the semaphore was made for this type of handle.
        let fd = unsafe { functions.get_semaphore_fd(&info) }.during("export a timeline")?;
        let desc = SemaphoreDesc {
            kind: SEMAPHORE_TIMELINE_FD,
            handle: OsHandle::fd(fd),
            ..Default::default()
        };
        // SAFETY: the descriptor is ours, and stands for a timeline.
        unsafe {
            close_unless_imported(fd, (card.driver.import_semaphore)(&mut timeline.imported, &desc))
        }
        .during("import a timeline")?;
        Ok(timeline)
    }

    /// Has `stream` raise the timeline to `value`.
    pub fn signal(&self, current: &Current, stream: Stream, value: u64) -> Result<()> {
        let params = SemaphoreParams { value, ..Default::default() };
        // SAFETY: there is one semaphore, with its parameters.
        unsafe { (current.card.driver.signal_semaphores)(&self.imported, &params, 1, stream.0) }
            .during("signal Vulkan")
    }

    /// Has `stream` wait until the timeline reaches `value`.
    pub fn wait(&self, current: &Current, stream: Stream, value: u64) -> Result<()> {
        let params = SemaphoreParams { value, ..Default::default() };
        // SAFETY: there is one semaphore, with its parameters.
        unsafe { (current.card.driver.wait_for_semaphores)(&self.imported, &params, 1, stream.0) }
            .during("wait for Vulkan")
    }
}

impl Drop for ExportedTimeline {
    fn drop(&mut self) {
        let Self { raw, imported, .. } = *self;
        if imported != 0 {
            // SAFETY: no stream signals or waits for the semaphore any more.
            self.card.free_when_idle(|driver| _ = unsafe { (driver.destroy_semaphore)(imported) });
        }
        // SAFETY: deferred until no work uses it.
        self.context.defer(move |context| unsafe { context.raw.destroy_semaphore(raw, None) });
    }
}

/// Passes on the status of an import. CUDA owns a descriptor only if the import succeeded.
///
/// # Safety
/// The caller owned `fd` before the import.
#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has descriptors"))]
unsafe fn close_unless_imported(fd: i32, status: Status) -> Status {
    #[cfg(unix)]
    if status != Status::SUCCESS {
        // SAFETY: the descriptor is still the caller's.
        drop(unsafe { <std::os::fd::OwnedFd as std::os::fd::FromRawFd>::from_raw_fd(fd) });
    }
    status
}
