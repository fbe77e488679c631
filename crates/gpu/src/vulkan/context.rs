//! The logical device and what every resource shares: memory, the queues and deferred freeing.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use ash::{ext, khr, vk};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use parking_lot::Mutex;

use super::bindless::Bindless;
use super::convert::{self, During};
use super::cuda;
use super::driver_lock;
use super::features::{self, FeatureFlags};
use super::instance::Instance;
use super::pipeline_cache::PipelineCache;
use super::queues::Queues;
use super::rays::RayLimits;
use crate::deletion_queue::DeletionQueue;
use crate::queue::TimelineValues;
use crate::selection::QueueFamilies;
use crate::{Adapter, DeviceOptions, Error, Feature, LossReport, Result, Version, feature};

type Destructor = Box<dyn FnOnce(&Context) + Send>;

/// Owns only the `VkDevice`, so that a start that fails half-way still destroys the device.
pub(super) struct LogicalDevice {
    raw: ash::Device,
    pub instance: Arc<Instance>,
}

impl LogicalDevice {
    /// Loads an extension's functions. `load` is the `new` of ash's struct for the extension.
    pub fn functions<T>(&self, load: fn(&ash::Instance, &ash::Device) -> T) -> T {
        driver_lock::shared(|| load(&self.instance.raw, &self.raw))
    }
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
        driver_lock::exclusive(|| unsafe { self.raw.destroy_device(None) });
    }
}

/// The state that a device's resources share. Fields are dropped in order, so the device is last.
pub(super) struct Context {
    pub adapter: Adapter,
    pub physical: vk::PhysicalDevice,
    pub limits: vk::PhysicalDeviceLimits,
    pub features: Vec<Feature>,
    pub queues: Queues,
    /// Whether the context behaves as a lost device does, for tests of recovery.
    pub simulates_loss: AtomicBool,
    pub uploaded_bytes: AtomicU64,
    /// The size of the dedicated allocations, which the allocator does not know of.
    pub exported_bytes: AtomicU64,
    pub loss: OnceLock<LossReport>,
    pub deletion_queue: Mutex<DeletionQueue<Destructor>>,
    pub debug_utils: Option<ext::debug_utils::Device>,
    /// An extension's functions are called only once its feature has been checked.
    pub mesh_shaders: ext::mesh_shader::Device,
    pub multi_draw: ext::multi_draw::Device,
    pub structures: khr::acceleration_structure::Device,
    pub ray_pipelines: khr::ray_tracing_pipeline::Device,
    pub ray_limits: RayLimits,
    pub pipeline_cache: PipelineCache,
    pub bindless: Bindless,
    pub allocator: Mutex<Allocator>,
    pub raw: Arc<LogicalDevice>,
}

impl Context {
    pub fn new(
        instance: &Arc<Instance>,
        physical: vk::PhysicalDevice,
        adapter: &Adapter,
        families: QueueFamilies,
        options: &DeviceOptions,
    ) -> Result<Self> {
        let features = feature::enabled(
            &adapter.features,
            &[&options.features[..], &options.preferred_features].concat(),
        );
        let raw = Arc::new(LogicalDevice {
            raw: create_device(&instance.raw, physical, adapter, families, &features, options)?,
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

        // SAFETY: the device was made on `physical`.
        let properties = unsafe { instance.raw.get_physical_device_properties(physical) };
        let context = Self {
            adapter: adapter.clone(),
            physical,
            limits: properties.limits,
            ray_limits: RayLimits::of(&instance.raw, physical, &features),
            features,
            structures: raw.functions(khr::acceleration_structure::Device::new),
            ray_pipelines: raw.functions(khr::ray_tracing_pipeline::Device::new),
            mesh_shaders: raw.functions(ext::mesh_shader::Device::new),
            multi_draw: raw.functions(ext::multi_draw::Device::new),
            pipeline_cache: PipelineCache::open(
                &raw,
                &properties,
                options.cache_folder.as_deref(),
            )?,
            queues: Queues::new(&raw, families)?,
            simulates_loss: AtomicBool::new(false),
            uploaded_bytes: AtomicU64::new(0),
            exported_bytes: AtomicU64::new(0),
            loss: OnceLock::new(),
            deletion_queue: Mutex::new(DeletionQueue::new()),
            debug_utils: (instance.has_debug_utils)
                .then(|| raw.functions(ext::debug_utils::Device::new)),
            bindless,
            allocator: Mutex::new(allocator),
            raw,
        };
        for queue in &context.queues.all {
            context.name(*queue.raw.lock(), &format!("queue of family {}", queue.family));
            context.name(queue.timeline, &format!("timeline of family {}", queue.family));
        }
        Ok(context)
    }

    pub fn supports(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn require(&self, feature: Feature) -> Result<()> {
        if self.supports(feature) { Ok(()) } else { Err(Error::MissingFeature(feature)) }
    }

    /// Names an object that was just made, for validation messages and debuggers.
    pub fn name(&self, handle: impl vk::Handle, name: &str) {
        if let Some(utils) = &self.debug_utils {
            let name = convert::c_string(name);
            let info =
                vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
            // SAFETY: no other thread has the new object yet.
            let _ = driver_lock::shared(|| unsafe { utils.set_debug_utils_object_name(&info) });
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
        self.allocator.lock().allocate(&desc).map_err(|error| match error {
            AllocationError::OutOfMemory => out_of_memory(name, requirements.size),
            error => Error::Driver { action: "allocate memory", code: error.to_string() },
        })
    }

    pub fn free(&self, allocation: Allocation) {
        if let Err(error) = self.allocator.lock().free(allocation) {
            tracing::error!("failed to free GPU memory: {error}");
        }
    }

    /// Runs `destroy` once all work recorded so far has finished.
    pub fn defer(&self, destroy: impl FnOnce(&Self) + Send + 'static) {
        self.deletion_queue.lock().defer(Box::new(destroy));
    }

    /// Destroys the resources that the GPU has finished with, and returns the timelines' values.
    pub fn collect(&self) -> Result<TimelineValues> {
        if self.simulates_loss.load(Ordering::Relaxed) {
            return Err(Error::DeviceLost);
        }
        let progress = self.queues.progress()?;
        self.destroy_until(progress);
        Ok(progress)
    }

    /// Destroys the resources that no open list can use, even on a lost device, whose timelines
    /// have stopped.
    #[cfg(feature = "window")]
    pub fn drain(&self) {
        let submitted = self.queues.submitted();
        if matches!(self.queues.wait_idle(), Ok(()) | Err(Error::DeviceLost)) {
            self.destroy_until(submitted);
        }
    }

    fn destroy_until(&self, progress: TimelineValues) {
        let destructors = self.deletion_queue.lock().collect(progress);
        for destroy in destructors {
            destroy(self);
        }
    }

    pub fn wait_idle(&self) -> Result<()> {
        self.queues.wait_idle()?;
        self.collect().map(drop)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A lost device runs nothing, so the error can be ignored.
        let _ = self.queues.wait_idle();
        self.destroy_until(TimelineValues([u64::MAX; _]));
    }
}

pub(super) fn out_of_memory(name: &str, bytes: u64) -> Error {
    Error::OutOfMemory(format!("\"{name}\" ({} MiB)", bytes.div_ceil(1 << 20)))
}

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    adapter: &Adapter,
    families: QueueFamilies,
    features: &[Feature],
    options: &DeviceOptions,
) -> Result<ash::Device> {
    let queues: Vec<_> = (families.distinct().into_iter())
        .map(|i| {
            vk::DeviceQueueCreateInfo::default().queue_family_index(i).queue_priorities(&[1.0])
        })
        .collect();
    let named: Vec<_> = options.device_extensions.iter().map(|n| convert::c_string(n)).collect();
    let mut extensions: BTreeSet<&CStr> = named.iter().map(|name| name.as_c_str()).collect();
    extensions.extend(features.iter().filter_map(|&feature| features::extension(feature)));
    if features.contains(&Feature::AccelerationStructures) {
        extensions.insert(khr::deferred_host_operations::NAME);
    }
    if families.present.is_some() {
        extensions.insert(khr::swapchain::NAME);
        if adapter.has_extension("VK_EXT_hdr_metadata") {
            extensions.insert(ext::hdr_metadata::NAME);
        }
    }
    let is_offered = |name: &&CStr| adapter.has_extension(&name.to_string_lossy());
    extensions.extend(cuda::EXTENSIONS.into_iter().filter(is_offered));
    let is_subset = adapter.has_extension("VK_KHR_portability_subset");
    if is_subset {
        extensions.insert(khr::portability_subset::NAME);
    }
    let extensions: Vec<_> = extensions.into_iter().map(CStr::as_ptr).collect();
    let mut flags = FeatureFlags::enabling(features);
    let mut chain = flags.chain(Version::MINIMUM, features);
    let mut subset = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut chain);
    if is_subset {
        // A portability driver must be asked for the features that full Vulkan always has.
        let mut query = vk::PhysicalDeviceFeatures2::default().push_next(&mut subset);
        // SAFETY: the adapter has the extension of the chained struct.
        unsafe { instance.get_physical_device_features2(physical, &mut query) };
        info = info.push_next(&mut subset);
    }
    // SAFETY: the adapter reported these families, extensions and features.
    driver_lock::exclusive(|| unsafe { instance.create_device(physical, &info, None) })
        .during("create a device")
}
