//! The device, through which all resources are made.

use std::sync::Arc;

use ash::vk;

use super::command_allocator::CommandAllocatorPool;
use super::context::Context;

use super::instance::{Instance, Loader};
use super::{cuda, physical_device};
use crate::selection::{QueueFamilies, Selection};
use crate::{
    Adapter, AdapterKind, DeviceOptions, Error, Feature, Heap, Queue, Result, Submission,
    hidden_gpu,
};

/// A logical device. Clones share the device, which lives until its last resource is dropped.
#[derive(Clone)]
pub struct Device {
    pub(super) command_allocators: Arc<CommandAllocatorPool>,
    pub(super) context: Arc<Context>,
}

impl Device {
    /// Starts the best suitable adapter, with no window.
    pub fn new(options: &DeviceOptions) -> Result<Self> {
        let instance = Instance::new(Loader::load()?, options, &[])?;
        let (physical, adapters) = physical_device::adapters(&instance)?;
        Self::start_best(&instance, &physical, &adapters, options)
    }

    pub(super) fn start_best(
        instance: &Arc<Instance>,
        physical: &[vk::PhysicalDevice],
        adapters: &[Adapter],
        options: &DeviceOptions,
    ) -> Result<Self> {
        let options = &cuda::with_cuda_card(options)?;
        let hint = hidden_gpu::hint(adapters);
        let device = Selection::new(adapters, options)
            .start(|a, families| Self::start(instance, physical[a.index], a, families, options))
            .map_err(|adapters| Error::NoSuitableDevice { adapters, hint })?;
        tracing::info!("using {}", device.adapter());
        if device.adapter().kind == AdapterKind::Software {
            let remedy = hint.unwrap_or("Install a GPU's Vulkan driver for full speed");
            tracing::warn!("this adapter renders in software, on the CPU. {remedy}");
        }
        Ok(device)
    }

    pub(super) fn start(
        instance: &Arc<Instance>,
        physical: vk::PhysicalDevice,
        adapter: &Adapter,
        families: QueueFamilies,
        options: &DeviceOptions,
    ) -> Result<Self> {
        let context = Arc::new(Context::new(instance, physical, adapter, families, options)?);
        Ok(Self { context, command_allocators: Arc::default() })
    }

    /// The adapter that the device runs on.
    pub fn adapter(&self) -> &Adapter {
        &self.context.adapter
    }

    /// Whether `feature` is enabled. Each feature that the adapter has is enabled, unless its
    /// documentation says otherwise.
    pub fn supports(&self, feature: Feature) -> bool {
        self.context.supports(feature)
    }

    /// The adapter's memory heaps, with this process's current budget and use.
    pub fn heaps(&self) -> Vec<Heap> {
        let context = &self.context;
        physical_device::heaps(
            &context.raw.instance.raw,
            context.physical,
            &context.adapter.extensions,
        )
    }

    /// Writes the pipelines built so far to the disk cache, as dropping the device also does. A
    /// folder that cannot be written is no error.
    pub fn save_pipeline_cache(&self) {
        self.context.pipeline_cache.save();
    }

    /// Whether `queue` is a separate queue, rather than another name for the graphics queue.
    pub fn has_dedicated_queue(&self, queue: Queue) -> bool {
        queue == Queue::Graphics || self.context.queues.index(queue) != 0
    }

    /// Makes the device fail with [`Error::DeviceLost`] from now on, in order to test recovery.
    pub fn simulate_loss(&self) {
        self.context.simulates_loss.store(true, std::sync::atomic::Ordering::Relaxed);
    }

    /// Whether `submission` has finished.
    pub fn is_finished(&self, submission: Submission) -> Result<bool> {
        self.context.queues.timeline(submission)?;
        Ok(self.report_if_lost(self.context.collect())?.has_reached(submission))
    }

    /// Blocks until `submission` has finished.
    pub fn wait(&self, submission: Submission) -> Result<()> {
        self.report_if_lost(self.context.queues.wait(submission))?;
        self.report_if_lost(self.context.collect())?;
        Ok(())
    }

    /// Blocks until all submitted work has finished, and frees what was waiting for it.
    pub fn wait_idle(&self) -> Result<()> {
        self.report_if_lost(self.context.wait_idle())
    }

    /// The memory that live resources occupy.
    pub fn used_memory_bytes(&self) -> u64 {
        self.context.allocator.lock().generate_report().total_allocated_bytes
            + self.exported_bytes()
    }

    /// How many bytes all [uploaders](crate::Uploader) have sent to it.
    pub fn uploaded_bytes(&self) -> u64 {
        self.context.uploaded_bytes.load(std::sync::atomic::Ordering::Relaxed)
    }

    pub(crate) fn count_upload(&self, bytes: u64) {
        self.context.uploaded_bytes.fetch_add(bytes, std::sync::atomic::Ordering::Relaxed);
    }

    /// How many entries of the bindless table live images and samplers occupy.
    pub fn used_bindless_slots(&self) -> usize {
        self.context.bindless.used_slots()
    }

    /// The memory that is allocated from the driver. Resources are suballocated from it, except
    /// for those that are shared with CUDA.
    pub fn reserved_memory_bytes(&self) -> u64 {
        self.context.allocator.lock().capacity() + self.exported_bytes()
    }

    fn exported_bytes(&self) -> u64 {
        self.context.exported_bytes.load(std::sync::atomic::Ordering::Relaxed)
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.adapter().name).finish()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.context, &other.context)
    }
}
