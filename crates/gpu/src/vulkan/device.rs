//! The handle through which everything else is made.

use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::convert::During;
use super::inspect;
use super::instance::{Instance, Loader};
use super::recorder::RecorderPool;
use crate::error::require;
use crate::selection::{Families, Selection};
use crate::{Adapter, AdapterKind, DeviceOptions, Error, Result, host};

/// A started GPU. Clones share it, and it lives until the last resource is dropped.
#[derive(Clone)]
pub struct Device {
    pub(super) recorders: Arc<RecorderPool>,
    pub(super) context: Arc<Context>,
}

/// A point in the device's work, reached when a submitted command list has finished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Submission(pub(super) u64);

impl Device {
    /// Starts the best suitable adapter, with no window.
    pub fn new(options: &DeviceOptions) -> Result<Self> {
        let instance = Instance::new(Loader::load()?, options, &[])?;
        let (physical, adapters) = inspect::adapters(&instance)?;
        Self::start_best(&instance, &physical, &adapters, options)
    }

    pub(super) fn start_best(
        instance: &Arc<Instance>,
        physical: &[vk::PhysicalDevice],
        adapters: &[Adapter],
        options: &DeviceOptions,
    ) -> Result<Self> {
        let hint = host::hidden_gpu_hint(adapters);
        let device = Selection::new(adapters, options)
            .start(|a, families| Self::start(instance, physical[a.index], a, families))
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
        families: Families,
    ) -> Result<Self> {
        let context = Arc::new(Context::new(instance, physical, adapter, families)?);
        Ok(Self { context, recorders: Arc::default() })
    }

    /// The adapter that it runs on.
    pub fn adapter(&self) -> &Adapter {
        &self.context.adapter
    }

    /// Whether `submission` has finished.
    pub fn is_finished(&self, submission: Submission) -> Result<bool> {
        Ok(self.context.collect()? >= submission.0)
    }

    /// Blocks until `submission` has finished.
    pub fn wait(&self, submission: Submission) -> Result<()> {
        let submitted = self.context.queues.lock().submitted;
        require!(submission.0 <= submitted, "the submission belongs to another device");
        let (semaphores, values) = ([self.context.timeline], [submission.0]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        unsafe { self.context.raw.wait_semaphores(&info, u64::MAX) }.during("finish its work")?;
        self.context.collect().map(drop)
    }

    /// Blocks until all submitted work has finished, and frees what was waiting for it.
    pub fn wait_idle(&self) -> Result<()> {
        self.context.wait_idle()
    }

    /// The memory that live resources occupy.
    pub fn used_memory_bytes(&self) -> u64 {
        self.context.allocator.lock().generate_report().total_allocated_bytes
    }

    /// The memory taken from the driver, of which resources are given parts.
    pub fn reserved_memory_bytes(&self) -> u64 {
        self.context.allocator.lock().capacity()
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.adapter().name).finish()
    }
}
