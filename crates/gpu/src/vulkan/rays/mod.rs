//! Ray tracing: acceleration structures, and pipelines with their binding tables.

mod building;
mod geometry;
mod pipeline;
mod structure;

use ash::vk;

pub(super) use self::building::PendingBuilds;
pub use self::geometry::{RayInstance, Triangles};
pub use self::pipeline::RayPipeline;
pub use self::structure::{AccelerationStructure, Tuning};
use crate::Feature;

/// The device's ray-tracing limits. A limit of an absent feature is zero.
pub(super) struct RayLimits {
    geometries: u64,
    triangles: u64,
    instances: u64,
    handle_bytes: u32,
    handle_alignment: u32,
    table_alignment: u32,
    recursion: u32,
    threads: u32,
}

impl RayLimits {
    pub fn of(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        features: &[Feature],
    ) -> Self {
        let mut structures = vk::PhysicalDeviceAccelerationStructurePropertiesKHR::default();
        let mut pipelines = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceProperties2); _] = [
            (Feature::AccelerationStructures, &mut structures),
            (Feature::RayPipelines, &mut pipelines),
        ];
        let mut query = vk::PhysicalDeviceProperties2::default();
        for (feature, link) in optional {
            if features.contains(&feature) {
                query = query.push_next(link);
            }
        }
        // SAFETY: the adapter has the extensions of these features.
        unsafe { instance.get_physical_device_properties2(physical, &mut query) };
        Self {
            geometries: structures.max_geometry_count,
            triangles: structures.max_primitive_count,
            instances: structures.max_instance_count,
            handle_bytes: pipelines.shader_group_handle_size,
            handle_alignment: pipelines.shader_group_handle_alignment,
            table_alignment: pipelines.shader_group_base_alignment,
            recursion: pipelines.max_ray_recursion_depth,
            threads: pipelines.max_ray_dispatch_invocation_count,
        }
    }
}
