//! The logical device and what every resource shares: memory, the queue and deferred freeing.

use std::ops::Deref;
use std::sync::Arc;

use ash::{ext, khr, vk};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationSizes, MemoryLocation};
use parking_lot::Mutex;

use super::bindless::Bindless;
use super::convert::{self, During};
use super::features::FeatureFlags;
use super::instance::Instance;
use crate::retirement::Retirement;
use crate::selection::Families;
use crate::{Adapter, Error, Result};

type Destructor = Box<dyn FnOnce(&Context) + Send>;

/// Owns the `VkDevice` alone, so that a start that fails half-way still destroys it.
pub(super) struct LogicalDevice {
    raw: ash::Device,
    pub instance: Arc<Instance>,
}

impl Deref for LogicalDevice {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for LogicalDevice {
    fn drop(&mut self) {
        // SAFETY: everything made on the device holds it, directly or through the context.
        unsafe { self.raw.destroy_device(None) };
    }
}

/// One lock guards all queues: the graphics and present queue may be the same.
pub(super) struct Queues {
    pub graphics: vk::Queue,
    /// The timeline value of the latest submission.
    pub submitted: u64,
}

/// Fields are dropped in order, the device last.
pub(super) struct Context {
    pub adapter: Adapter,
    pub physical: vk::PhysicalDevice,
    pub limits: vk::PhysicalDeviceLimits,
    pub max_buffer_bytes: u64,
    pub families: Families,
    pub queues: Mutex<Queues>,
    pub timeline: vk::Semaphore,
    pub retirement: Mutex<Retirement<Destructor>>,
    pub debug_utils: Option<ext::debug_utils::Device>,
    pub bindless: Bindless,
    pub allocator: Mutex<Allocator>,
    pub raw: Arc<LogicalDevice>,
}

impl Context {
    pub fn new(
        instance: &Arc<Instance>,
        physical: vk::PhysicalDevice,
        adapter: &Adapter,
        families: Families,
    ) -> Result<Self> {
        let raw = Arc::new(LogicalDevice {
            raw: create_device(&instance.raw, physical, adapter, families)?,
            instance: Arc::clone(instance),
        });
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.raw.clone(),
            physical_device: physical,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(64 << 20, 32 << 20),
        })
        .map_err(|error| Error::Driver {
            action: "describe its memory",
            code: error.to_string(),
        })?;
        let bindless = Bindless::new(&raw, physical)?;

        let mut counting =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut counting);
        let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut v13);
        // SAFETY: the device was made on `physical`, with this family and timeline semaphores.
        let (graphics, timeline) = unsafe {
            instance.raw.get_physical_device_properties2(physical, &mut properties);
            (
                raw.get_device_queue(families.graphics, 0),
                raw.create_semaphore(&info, None).during("create a timeline")?,
            )
        };
        let context = Self {
            adapter: adapter.clone(),
            physical,
            limits: properties.properties.limits,
            max_buffer_bytes: v13.max_buffer_size,
            families,
            queues: Mutex::new(Queues { graphics, submitted: 0 }),
            timeline,
            retirement: Mutex::new(Retirement::new()),
            debug_utils: (instance.has_debug_utils)
                .then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            bindless,
            allocator: Mutex::new(allocator),
            raw,
        };
        context.name(graphics, "graphics queue");
        context.name(timeline, "graphics timeline");
        Ok(context)
    }

    /// Names an object that was just made, for validation messages and debuggers.
    pub fn name(&self, handle: impl vk::Handle, name: &str) {
        if let Some(utils) = &self.debug_utils {
            let name = convert::c_string(name);
            let info =
                vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
            // SAFETY: no other thread has the new object yet.
            let _ = unsafe { utils.set_debug_utils_object_name(&info) };
        }
    }

    pub fn allocate(
        &self,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Allocation> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        self.allocator.lock().allocate(&desc).map_err(|_| out_of_memory(name, requirements.size))
    }

    pub fn free(&self, allocation: Allocation) {
        if let Err(error) = self.allocator.lock().free(allocation) {
            tracing::error!("failed to free GPU memory: {error}");
        }
    }

    /// Runs `destroy` once all work recorded so far has finished.
    pub fn defer(&self, destroy: impl FnOnce(&Self) + Send + 'static) {
        self.retirement.lock().retire(Box::new(destroy));
    }

    /// Destroys what the GPU is done with, and returns how far its timeline has come.
    pub fn collect(&self) -> Result<u64> {
        // SAFETY: the semaphore is a timeline of this device.
        let completed = unsafe { self.raw.get_semaphore_counter_value(self.timeline) }
            .during("read its timeline")?;
        self.destroy_until(completed);
        Ok(completed)
    }

    fn destroy_until(&self, completed: u64) {
        let destructors = self.retirement.lock().collect(completed);
        destructors.into_iter().for_each(|destroy| destroy(self));
    }

    /// Submits a batch, and returns the timeline value that marks its end.
    ///
    /// # Safety
    /// The command buffers are ready to run, and the semaphores fit to be waited on and signalled.
    pub unsafe fn submit(
        &self,
        commands: &[vk::CommandBufferSubmitInfo],
        wait: Option<vk::Semaphore>,
        signal: Option<vk::Semaphore>,
    ) -> Result<u64> {
        let at = |semaphore, value| {
            vk::SemaphoreSubmitInfo::default()
                .semaphore(semaphore)
                .value(value)
                .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
        };
        let mut queues = self.queues.lock();
        let value = queues.submitted + 1;
        let wait = wait.map(|semaphore| at(semaphore, 0));
        let signals = [at(self.timeline, value), at(signal.unwrap_or_default(), 0)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(wait.as_slice())
            .command_buffer_infos(commands)
            .signal_semaphore_infos(&signals[..1 + usize::from(signal.is_some())]);
        // SAFETY: the lock gives this thread the queue, and the caller vouches for the rest.
        unsafe { self.raw.queue_submit2(queues.graphics, &[info], vk::Fence::null()) }
            .during("submit commands")?;
        queues.submitted = value;
        Ok(value)
    }

    pub fn wait_idle(&self) -> Result<()> {
        let queues = self.queues.lock();
        // SAFETY: the lock gives this thread every queue.
        unsafe { self.raw.device_wait_idle() }.during("finish its work")?;
        drop(queues);
        self.collect().map(drop)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A lost device runs nothing, which serves as well as an idle one.
        let _ = self.wait_idle();
        self.destroy_until(u64::MAX);
        // SAFETY: no work is left to signal it.
        unsafe { self.raw.destroy_semaphore(self.timeline, None) };
    }
}

pub(super) fn out_of_memory(name: &str, bytes: u64) -> Error {
    Error::OutOfMemory(format!("\"{name}\" ({} MiB)", bytes.div_ceil(1 << 20)))
}

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    adapter: &Adapter,
    families: Families,
) -> Result<ash::Device> {
    let separate_present = families.present.filter(|&present| present != families.graphics);
    let queues: Vec<_> = (std::iter::once(families.graphics).chain(separate_present))
        .map(|i| {
            vk::DeviceQueueCreateInfo::default().queue_family_index(i).queue_priorities(&[1.0])
        })
        .collect();
    let mut extensions = Vec::new();
    if families.present.is_some() {
        extensions.push(khr::swapchain::NAME.as_ptr());
    }
    if adapter.has_extension("VK_KHR_portability_subset") {
        extensions.push(khr::portability_subset::NAME.as_ptr());
    }
    let mut flags = FeatureFlags::enabling(&adapter.features);
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&flags.v10)
        .push_next(&mut flags.v12)
        .push_next(&mut flags.v13);
    // SAFETY: the adapter reported these families, extensions and features.
    unsafe { instance.create_device(physical, &info, None) }.during("create a device")
}
