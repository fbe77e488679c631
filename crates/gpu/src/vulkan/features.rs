//! Ties each [`Feature`] to Vulkan's flags and extensions, once for both querying and enabling.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use crate::{Feature, Version};

#[derive(Default)]
pub(super) struct FeatureFlags {
    v10: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    border: vk::PhysicalDeviceCustomBorderColorFeaturesEXT<'static>,
    density: vk::PhysicalDeviceFragmentDensityMapFeaturesEXT<'static>,
    divisor: vk::PhysicalDeviceVertexAttributeDivisorFeaturesKHR<'static>,
    fault: vk::PhysicalDeviceFaultFeaturesEXT<'static>,
    lines: vk::PhysicalDeviceLineRasterizationFeaturesKHR<'static>,
    mesh: vk::PhysicalDeviceMeshShaderFeaturesEXT<'static>,
    multi_draw: vk::PhysicalDeviceMultiDrawFeaturesEXT<'static>,
    rate: vk::PhysicalDeviceFragmentShadingRateFeaturesKHR<'static>,
    structures: vk::PhysicalDeviceAccelerationStructureFeaturesKHR<'static>,
    ray_pipelines: vk::PhysicalDeviceRayTracingPipelineFeaturesKHR<'static>,
    ray_queries: vk::PhysicalDeviceRayQueryFeaturesKHR<'static>,
    robustness: vk::PhysicalDevicePipelineRobustnessFeaturesEXT<'static>,
}

pub(super) fn extension(feature: Feature) -> Option<&'static CStr> {
    Some(match feature {
        Feature::CustomBorderColors => ext::custom_border_color::NAME,
        Feature::InstanceDivisors => ext::vertex_attribute_divisor::NAME,
        Feature::RobustVertices => ext::pipeline_robustness::NAME,
        Feature::MultiDraw => ext::multi_draw::NAME,
        Feature::MeshShaders => ext::mesh_shader::NAME,
        Feature::ShadingRate | Feature::ShadingRateImages => khr::fragment_shading_rate::NAME,
        Feature::DensityMaps => ext::fragment_density_map::NAME,
        Feature::ConservativeRasterization => ext::conservative_rasterization::NAME,
        Feature::LineRasterization | Feature::StippleInAllModes => ext::line_rasterization::NAME,
        Feature::DeviceFault => ext::device_fault::NAME,
        Feature::AccelerationStructures => khr::acceleration_structure::NAME,
        Feature::RayPipelines => khr::ray_tracing_pipeline::NAME,
        Feature::RayQueries => khr::ray_query::NAME,
        _ => return None,
    })
}

impl FeatureFlags {
    /// The features of an adapter that supports `version` and `extensions`.
    pub fn supported(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        version: Version,
        extensions: &[String],
        subgroups: &vk::PhysicalDeviceSubgroupProperties,
    ) -> Vec<Feature> {
        use vk::SubgroupFeatureFlags as Operations;
        let sums = Operations::VOTE | Operations::ARITHMETIC | Operations::BALLOT;
        let shuffles = Operations::SHUFFLE
            | Operations::SHUFFLE_RELATIVE
            | Operations::CLUSTERED
            | Operations::QUAD;
        let has = |operations| {
            subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
                && subgroups.supported_operations.contains(operations)
        };
        let is_offered = |name: &CStr| extensions.iter().any(|e| e.as_bytes() == name.to_bytes());
        let mut features: Vec<_> = (Feature::ALL.iter().copied())
            .filter(|&feature| feature != Feature::SubgroupArithmetic || has(sums))
            .filter(|&feature| feature != Feature::SubgroupShuffles || has(shuffles))
            .filter(|&feature| extension(feature).is_none_or(is_offered))
            .collect();

        let mut flags = Self::default();
        let mut query = flags.chain(version, &features);
        // SAFETY: the chain holds only structures that this adapter knows.
        unsafe { instance.get_physical_device_features2(physical, &mut query) };
        flags.v10 = query.features;
        features.retain(|&feature| flags.of(feature).into_iter().all(|flag| *flag == vk::TRUE));
        features
    }

    pub fn enabling(features: &[Feature]) -> Self {
        let mut flags = Self::default();
        for &feature in features {
            for flag in flags.of(feature) {
                *flag = vk::TRUE;
            }
        }
        flags
    }

    /// Builds the `pNext` chain of the feature structures of `version`, and of the extensions
    /// behind `features`.
    pub fn chain(
        &mut self,
        version: Version,
        features: &[Feature],
    ) -> vk::PhysicalDeviceFeatures2<'_> {
        let has = |feature| features.contains(&feature);
        let links: [(bool, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); _] = [
            (version >= Version::new(1, 2, 0), &mut self.v11),
            (version >= Version::new(1, 2, 0), &mut self.v12),
            (version >= Version::new(1, 3, 0), &mut self.v13),
            (has(Feature::CustomBorderColors), &mut self.border),
            (has(Feature::DensityMaps), &mut self.density),
            (has(Feature::InstanceDivisors), &mut self.divisor),
            (has(Feature::DeviceFault), &mut self.fault),
            (has(Feature::LineRasterization) || has(Feature::StippleInAllModes), &mut self.lines),
            (has(Feature::MeshShaders), &mut self.mesh),
            (has(Feature::MultiDraw), &mut self.multi_draw),
            (has(Feature::ShadingRate) || has(Feature::ShadingRateImages), &mut self.rate),
            (has(Feature::AccelerationStructures), &mut self.structures),
            (has(Feature::RayPipelines), &mut self.ray_pipelines),
            (has(Feature::RayQueries), &mut self.ray_queries),
            (has(Feature::RobustVertices), &mut self.robustness),
        ];
        let mut head = vk::PhysicalDeviceFeatures2::default().features(self.v10);
        for (is_known, link) in links {
            if is_known {
                head = head.push_next(link);
            }
        }
        head
    }

    fn of(&mut self, feature: Feature) -> Vec<&mut vk::Bool32> {
        let Self { v10, v11, v12, v13, lines, .. } = self;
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
            Feature::HostQueryReset => vec![&mut v12.host_query_reset],
            Feature::ScalarBlockLayout => vec![&mut v12.scalar_block_layout],
            Feature::Int64 => vec![&mut v10.shader_int64],
            Feature::FormatlessImageWrites => {
                vec![&mut v10.shader_storage_image_write_without_format]
            }
            Feature::FormatlessImageReads => {
                vec![&mut v10.shader_storage_image_read_without_format]
            }
            Feature::NonUniformStorageImages => {
                vec![&mut v12.shader_storage_image_array_non_uniform_indexing]
            }
            Feature::MemoryModel => {
                vec![&mut v12.vulkan_memory_model, &mut v12.vulkan_memory_model_device_scope]
            }
            Feature::SubgroupArithmetic => vec![&mut v12.shader_subgroup_extended_types],
            // One is a property and the other a bare extension, so neither has a flag to set.
            Feature::SubgroupShuffles | Feature::ConservativeRasterization => vec![],
            Feature::ClipDistance => vec![&mut v10.shader_clip_distance],
            Feature::CullDistance => vec![&mut v10.shader_cull_distance],
            Feature::PrimitiveId => vec![&mut v10.geometry_shader],
            Feature::GatherOffsets => vec![&mut v10.shader_image_gather_extended],
            Feature::Discard => vec![
                &mut v13.shader_demote_to_helper_invocation,
                &mut v13.shader_terminate_invocation,
            ],
            Feature::FragmentStores => vec![&mut v10.fragment_stores_and_atomics],
            Feature::VertexStores => vec![&mut v10.vertex_pipeline_stores_and_atomics],
            Feature::Int64Atomics => vec![&mut v12.shader_buffer_int64_atomics],
            Feature::Int8 => vec![
                &mut v12.shader_int8,
                &mut v12.storage_buffer8_bit_access,
                &mut v12.uniform_and_storage_buffer8_bit_access,
            ],
            Feature::Int16 => vec![
                &mut v10.shader_int16,
                &mut v11.storage_buffer16_bit_access,
                &mut v11.uniform_and_storage_buffer16_bit_access,
            ],
            Feature::Float16 => vec![
                &mut v12.shader_float16,
                &mut v11.storage_buffer16_bit_access,
                &mut v11.uniform_and_storage_buffer16_bit_access,
            ],
            Feature::Float64 => vec![&mut v10.shader_float64],
            Feature::AnisotropicFiltering => vec![&mut v10.sampler_anisotropy],
            Feature::CustomBorderColors => vec![
                &mut self.border.custom_border_colors,
                &mut self.border.custom_border_color_without_format,
            ],
            Feature::BcTextures => vec![&mut v10.texture_compression_bc],
            Feature::Etc2Textures => vec![&mut v10.texture_compression_etc2],
            Feature::AstcTextures => vec![&mut v10.texture_compression_astc_ldr],
            Feature::CubeArrays => vec![&mut v10.image_cube_array],
            Feature::IndependentBlend => vec![&mut v10.independent_blend],
            Feature::Wireframe => vec![&mut v10.fill_mode_non_solid],
            Feature::WideLines => vec![&mut v10.wide_lines],
            Feature::LargePoints => vec![&mut v10.large_points],
            Feature::DepthClamp => vec![&mut v10.depth_clamp],
            Feature::SampleShading => vec![&mut v10.sample_rate_shading],
            Feature::InstanceDivisors => {
                vec![&mut self.divisor.vertex_attribute_instance_rate_divisor]
            }
            Feature::RobustVertices => vec![&mut self.robustness.pipeline_robustness],
            Feature::DrawParameters => vec![&mut v11.shader_draw_parameters],
            Feature::MultiDraw => vec![&mut self.multi_draw.multi_draw],
            Feature::MultiDrawIndirect => {
                vec![&mut v10.multi_draw_indirect, &mut v10.draw_indirect_first_instance]
            }
            Feature::IndirectCount => vec![&mut v12.draw_indirect_count],
            Feature::MeshShaders => vec![&mut self.mesh.mesh_shader, &mut self.mesh.task_shader],
            Feature::Multiview => vec![&mut v11.multiview],
            Feature::LayerFromVertexShader => vec![&mut v12.shader_output_layer],
            Feature::ViewportFromVertexShader => {
                vec![&mut v10.multi_viewport, &mut v12.shader_output_viewport_index]
            }
            Feature::ShadingRate => vec![&mut self.rate.pipeline_fragment_shading_rate],
            Feature::ShadingRateImages => vec![&mut self.rate.attachment_fragment_shading_rate],
            Feature::DensityMaps => vec![
                &mut self.density.fragment_density_map,
                &mut self.density.fragment_density_map_non_subsampled_images,
            ],
            Feature::LineRasterization => vec![
                &mut lines.rectangular_lines,
                &mut lines.bresenham_lines,
                &mut lines.smooth_lines,
                &mut lines.stippled_bresenham_lines,
            ],
            Feature::StippleInAllModes => {
                vec![&mut lines.stippled_rectangular_lines, &mut lines.stippled_smooth_lines]
            }
            Feature::PreciseOcclusion => vec![&mut v10.occlusion_query_precise],
            Feature::PipelineStatistics => vec![&mut v10.pipeline_statistics_query],
            Feature::AccelerationStructures => vec![&mut self.structures.acceleration_structure],
            Feature::RayPipelines => vec![&mut self.ray_pipelines.ray_tracing_pipeline],
            Feature::RayQueries => vec![&mut self.ray_queries.ray_query],
            Feature::DeviceFault => vec![&mut self.fault.device_fault],
        }
    }
}
