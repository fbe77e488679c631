//! Ties each [`Feature`] to Vulkan's flags, once for both querying and enabling.

use ash::vk;

use crate::{Feature, Version};

#[derive(Default)]
pub(super) struct FeatureFlags {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
}

impl FeatureFlags {
    /// The features of an adapter that supports `version`.
    pub fn supported(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        version: Version,
        subgroups: &vk::PhysicalDeviceSubgroupProperties,
    ) -> Vec<Feature> {
        let mut flags = Self::default();
        let mut query = vk::PhysicalDeviceFeatures2::default();
        if version >= Version::new(1, 2, 0) {
            query = query.push_next(&mut flags.v12);
        }
        if version >= Version::new(1, 3, 0) {
            query = query.push_next(&mut flags.v13);
        }
        // SAFETY: the chain holds only structures that this version knows.
        unsafe { instance.get_physical_device_features2(physical, &mut query) };
        flags.v10 = query.features;

        use vk::SubgroupFeatureFlags as Operations;
        let operations = Operations::VOTE | Operations::ARITHMETIC | Operations::BALLOT;
        let has_subgroups = subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && subgroups.supported_operations.contains(operations);
        (Feature::REQUIRED.into_iter().chain(Feature::OPTIONAL))
            .filter(|&feature| feature != Feature::SubgroupArithmetic || has_subgroups)
            .filter(|&feature| flags.of(feature).into_iter().all(|flag| *flag == vk::TRUE))
            .collect()
    }

    pub fn enabling(features: &[Feature]) -> Self {
        let mut flags = Self::default();
        for &feature in features {
            flags.of(feature).into_iter().for_each(|flag| *flag = vk::TRUE);
        }
        flags
    }

    fn of(&mut self, feature: Feature) -> Vec<&mut vk::Bool32> {
        let Self { v10, v12, v13 } = self;
        match feature {
            Feature::BufferAddresses => vec![&mut v12.buffer_device_address],
            Feature::Bindless => vec![
                &mut v10.shader_sampled_image_array_dynamic_indexing,
                &mut v10.shader_storage_image_array_dynamic_indexing,
                &mut v12.runtime_descriptor_array,
                &mut v12.descriptor_binding_partially_bound,
                &mut v12.descriptor_binding_update_unused_while_pending,
                &mut v12.descriptor_binding_sampled_image_update_after_bind,
                &mut v12.descriptor_binding_storage_image_update_after_bind,
                &mut v12.shader_sampled_image_array_non_uniform_indexing,
            ],
            Feature::DynamicRendering => vec![&mut v13.dynamic_rendering],
            Feature::Synchronization2 => vec![&mut v13.synchronization2, &mut v13.maintenance4],
            Feature::TimelineSemaphores => vec![&mut v12.timeline_semaphore],
            Feature::ScalarBlockLayout => vec![&mut v12.scalar_block_layout],
            Feature::Int64 => vec![&mut v10.shader_int64],
            Feature::FormatlessImageWrites => {
                vec![&mut v10.shader_storage_image_write_without_format]
            }
            // A property, with nothing to enable.
            Feature::SubgroupArithmetic => vec![],
            Feature::ClipDistance => vec![&mut v10.shader_clip_distance],
            Feature::Discard => vec![
                &mut v13.shader_demote_to_helper_invocation,
                &mut v13.shader_terminate_invocation,
            ],
            Feature::FragmentStores => vec![&mut v10.fragment_stores_and_atomics],
            Feature::Int64Atomics => vec![&mut v12.shader_buffer_int64_atomics],
            Feature::AnisotropicFiltering => vec![&mut v10.sampler_anisotropy],
            Feature::BcTextures => vec![&mut v10.texture_compression_bc],
        }
    }
}
