//! The bindless descriptor set, and the pipeline layout that all pipelines share.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::context::LogicalDevice;
use super::convert::During;
use crate::error::require_support;
use crate::{Error, MAX_PUSH_CONSTANT_BYTES, Result};

/// The descriptor arrays of the bindless set. Each variant's discriminant is its binding.
#[derive(Clone, Copy, Debug)]
pub(super) enum Table {
    SampledImages,
    StorageImages,
    Samplers,
}

const DESCRIPTOR_TYPES: [vk::DescriptorType; 3] = [
    vk::DescriptorType::SAMPLED_IMAGE,
    vk::DescriptorType::STORAGE_IMAGE,
    vk::DescriptorType::SAMPLER,
];

#[derive(Default)]
struct Slots {
    never_used: u32,
    free: Vec<u32>,
}

/// A plain frame needs fewer images than this. MoltenVK without argument buffers has far fewer.
const MIN_IMAGES: u32 = 256;

pub(super) struct Bindless {
    device: Arc<LogicalDevice>,
    capacities: [u32; 3],
    /// The free slots of each array. The lock also guards updates of the set.
    slots: Mutex<[Slots; 3]>,
    pool: vk::DescriptorPool,
    table_layout: vk::DescriptorSetLayout,
    pub set: vk::DescriptorSet,
    pub parameters_layout: vk::DescriptorSetLayout,
    pub pipeline_layout: vk::PipelineLayout,
}

impl Bindless {
    pub fn new(device: &Arc<LogicalDevice>, physical: vk::PhysicalDevice) -> Result<Self> {
        let mut limits = vk::PhysicalDeviceVulkan12Properties::default();
        let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
        // SAFETY: a suitable adapter has at least Vulkan 1.3.
        unsafe { device.instance.raw.get_physical_device_properties2(physical, &mut query) };
        let mut table = Self {
            device: Arc::clone(device),
            capacities: [
                limits.max_per_stage_descriptor_update_after_bind_sampled_images.min(1 << 15),
                limits.max_per_stage_descriptor_update_after_bind_storage_images.min(1 << 11),
                limits.max_per_stage_descriptor_update_after_bind_samplers.min(1 << 10),
            ],
            slots: Mutex::default(),
            pool: Default::default(),
            table_layout: Default::default(),
            set: Default::default(),
            parameters_layout: Default::default(),
            pipeline_layout: Default::default(),
        };
        let [sampled, storage, _] = table.capacities;
        require_support!(
            sampled >= MIN_IMAGES && storage >= MIN_IMAGES,
            "bind {MIN_IMAGES} images of each kind at once, but only {sampled} sampled and {storage} storage ones"
        );
        table.create().during("create the bindless table")?;
        Ok(table)
    }

    /// Fills in the handles one by one, so that `drop` cleans up after a failure.
    fn create(&mut self) -> ash::prelude::VkResult<()> {
        let binding = |binding, ty, count| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(ty)
                .descriptor_count(count)
                .stage_flags(vk::ShaderStageFlags::ALL)
        };
        let bindings =
            [0, 1, 2].map(|i| binding(i as u32, DESCRIPTOR_TYPES[i], self.capacities[i]));
        let sizes = bindings.map(|binding| vk::DescriptorPoolSize {
            ty: binding.descriptor_type,
            descriptor_count: binding.descriptor_count,
        });
        let flags = [vk::DescriptorBindingFlags::PARTIALLY_BOUND
            | vk::DescriptorBindingFlags::UPDATE_AFTER_BIND
            | vk::DescriptorBindingFlags::UPDATE_UNUSED_WHILE_PENDING; 3];
        let mut flags =
            vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let table = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
            .bindings(&bindings)
            .push_next(&mut flags);
        let parameters = [binding(0, vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC, 1)];
        let parameters = vk::DescriptorSetLayoutCreateInfo::default().bindings(&parameters);
        let pool = vk::DescriptorPoolCreateInfo::default()
            .flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
            .max_sets(1)
            .pool_sizes(&sizes);

        // SAFETY: the bindless features are enabled, and the counts are within the limits.
        unsafe {
            self.table_layout = self.device.create_descriptor_set_layout(&table, None)?;
            self.parameters_layout = self.device.create_descriptor_set_layout(&parameters, None)?;
            self.pool = self.device.create_descriptor_pool(&pool, None)?;
            let layouts = [self.table_layout, self.parameters_layout];
            let set = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(self.pool)
                .set_layouts(&layouts[..1]);
            self.set = self.device.allocate_descriptor_sets(&set)?[0];
            let pushed = [vk::PushConstantRange::default()
                .stage_flags(vk::ShaderStageFlags::ALL)
                .size(MAX_PUSH_CONSTANT_BYTES)];
            let layout = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&layouts)
                .push_constant_ranges(&pushed);
            self.pipeline_layout = self.device.create_pipeline_layout(&layout, None)?;
        }
        Ok(())
    }

    /// Puts a descriptor in a free slot, and returns its index.
    pub fn insert(&self, table: Table, descriptor: vk::DescriptorImageInfo) -> Result<u32> {
        let binding = table as usize;
        let slots = &mut self.slots.lock()[binding];
        let index = match slots.free.pop() {
            Some(index) => index,
            None if slots.never_used < self.capacities[binding] => {
                slots.never_used += 1;
                slots.never_used - 1
            }
            None => {
                let capacity = self.capacities[binding];
                return Err(Error::OutOfMemory(format!("more than {capacity} {table:?}")));
            }
        };
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.set)
            .dst_binding(binding as u32)
            .dst_array_element(index)
            .descriptor_type(DESCRIPTOR_TYPES[binding])
            .image_info(std::slice::from_ref(&descriptor));
        // SAFETY: the lock is held, and no pending work uses a free slot.
        unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        Ok(index)
    }

    pub fn used_slots(&self) -> usize {
        self.slots.lock().iter().map(|slots| slots.never_used as usize - slots.free.len()).sum()
    }

    /// Frees a slot. Only deferred destructors may call this, since no pending work may use the
    /// slot.
    pub fn release(&self, table: Table, index: u32) {
        self.slots.lock()[table as usize].free.push(index);
    }
}

impl Drop for Bindless {
    fn drop(&mut self) {
        // SAFETY: the context is idle by now, and destroying a null handle does nothing.
        unsafe {
            self.device.destroy_pipeline_layout(self.pipeline_layout, None);
            self.device.destroy_descriptor_pool(self.pool, None);
            self.device.destroy_descriptor_set_layout(self.parameters_layout, None);
            self.device.destroy_descriptor_set_layout(self.table_layout, None);
        }
    }
}
