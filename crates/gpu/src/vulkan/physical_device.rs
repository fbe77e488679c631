//! Reads each physical device into an [`Adapter`].

use ash::vk;

use super::convert::{self, During};
use super::driver_lock;
use super::features::FeatureFlags;
use super::image;
use super::instance::Instance;
use crate::{
    Adapter, AdapterKind, Error, Feature, Format, FormatSupport, Heap, ImageUsage, Limits,
    QueueFamily, Result, Version, hidden_gpu,
};

/// The physical devices and their descriptions, in the same order. There is at least one.
pub(super) fn adapters(instance: &Instance) -> Result<(Vec<vk::PhysicalDevice>, Vec<Adapter>)> {
    // SAFETY: the instance is alive.
    let physical =
        match driver_lock::exclusive(|| unsafe { instance.raw.enumerate_physical_devices() }) {
            // The loader returns this code when no driver found a device.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            result => result.during("list its devices")?,
        };
    if physical.is_empty() {
        return Err(Error::NoDevice { hint: hidden_gpu::hint(&[]) });
    }
    let adapters =
        physical.iter().enumerate().map(|(i, &p)| inspect(&instance.raw, p, i)).collect();
    Ok((physical, adapters))
}

fn inspect(instance: &ash::Instance, physical: vk::PhysicalDevice, index: usize) -> Adapter {
    // SAFETY: `physical` came from this instance.
    let (properties, families, extensions) = unsafe {
        (
            instance.get_physical_device_properties(physical),
            instance.get_physical_device_queue_family_properties(physical),
            // A broken adapter is then rejected for what it lacks, and the others still count.
            instance.enumerate_device_extension_properties(physical).unwrap_or_default(),
        )
    };
    let version = convert::unpack_version(properties.api_version);
    let extensions: Vec<_> =
        extensions.iter().map(|e| convert::string(e.extension_name_as_c_str())).collect();
    let has_pci_address = extensions.iter().any(|name| name == "VK_EXT_pci_bus_info");

    let mut ids = vk::PhysicalDeviceIDProperties::default();
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut pci = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
    let mut query = vk::PhysicalDeviceProperties2::default();
    if version >= Version::new(1, 2, 0) {
        query = query.push_next(&mut ids).push_next(&mut subgroups).push_next(&mut driver);
    }
    if has_pci_address {
        query = query.push_next(&mut pci);
    }
    // SAFETY: the chain holds only structures that this adapter knows.
    unsafe { instance.get_physical_device_properties2(physical, &mut query) };

    let features = FeatureFlags::supported(instance, physical, version, &extensions, &subgroups);
    let heaps = heaps(instance, physical, &extensions);
    let local_heaps = heaps.iter().filter(|heap| heap.is_device_local);
    let is_usable = version >= Version::MINIMUM;
    Adapter {
        index,
        name: convert::string(properties.device_name_as_c_str()),
        kind: match properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => AdapterKind::Discrete,
            vk::PhysicalDeviceType::INTEGRATED_GPU => AdapterKind::Integrated,
            vk::PhysicalDeviceType::VIRTUAL_GPU => AdapterKind::Virtual,
            vk::PhysicalDeviceType::CPU => AdapterKind::Software,
            _ => AdapterKind::Other,
        },
        vendor_id: properties.vendor_id,
        uuid: hyphenated(ids.device_uuid),
        driver: [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()]
            .map(convert::string)
            .join(" "),
        version,
        memory_bytes: local_heaps.map(|heap| heap.bytes).max().unwrap_or(0),
        heaps,
        limits: if is_usable { limits(instance, physical, &features) } else { Limits::default() },
        formats: Format::ALL.iter().map(|&f| format_support(instance, physical, f)).collect(),
        features,
        extensions,
        queue_families: families.iter().map(queue_family).collect(),
        max_image_size: properties.limits.max_image_dimension2_d,
        pci_address: has_pci_address.then_some([
            pci.pci_domain,
            pci.pci_bus,
            pci.pci_device,
            pci.pci_function,
        ]),
        window: None,
    }
}

pub(super) fn heaps(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    extensions: &[String],
) -> Vec<Heap> {
    let has_budget = extensions.iter().any(|name| name == "VK_EXT_memory_budget");
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let mut query = vk::PhysicalDeviceMemoryProperties2::default();
    if has_budget {
        query = query.push_next(&mut budget);
    }
    // SAFETY: the chain holds only structures that this adapter knows.
    unsafe { instance.get_physical_device_memory_properties2(physical, &mut query) };
    let memory = query.memory_properties;
    let heap = |(index, heap): (usize, &vk::MemoryHeap)| Heap {
        bytes: heap.size,
        is_device_local: heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL),
        budget_bytes: has_budget.then_some(budget.heap_budget[index]),
        used_bytes: has_budget.then_some(budget.heap_usage[index]),
    };
    memory.memory_heaps_as_slice().iter().enumerate().map(heap).collect()
}

fn limits(instance: &ash::Instance, physical: vk::PhysicalDevice, features: &[Feature]) -> Limits {
    let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
    let mut divisor = vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT::default();
    let mut multi_draw = vk::PhysicalDeviceMultiDrawPropertiesEXT::default();
    let mut rate = vk::PhysicalDeviceFragmentShadingRatePropertiesKHR::default();
    let mut mesh = vk::PhysicalDeviceMeshShaderPropertiesEXT::default();
    let mut density = vk::PhysicalDeviceFragmentDensityMapPropertiesEXT::default();
    let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceProperties2); _] = [
        (Feature::MeshShaders, &mut mesh),
        (Feature::DensityMaps, &mut density),
        (Feature::InstanceDivisors, &mut divisor),
        (Feature::MultiDraw, &mut multi_draw),
        (Feature::ShadingRateImages, &mut rate),
    ];
    let mut query =
        vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v13);
    for (feature, link) in optional {
        if features.contains(&feature) {
            query = query.push_next(link);
        }
    }
    // SAFETY: the adapter has Vulkan 1.3, and the extensions of these features.
    unsafe { instance.get_physical_device_properties2(physical, &mut query) };
    let core = query.properties.limits;
    let sides = |tile: vk::Extent2D| [tile.width, tile.height];
    Limits {
        buffer_bytes: v13.max_buffer_size,
        volume_size: core.max_image_dimension3_d,
        cube_size: core.max_image_dimension_cube,
        image_layers: core.max_image_array_layers,
        framebuffer_layers: core.max_framebuffer_layers,
        color_attachments: core.max_color_attachments,
        viewports: core.max_viewports,
        views: v11.max_multiview_view_count,
        vertex_attributes: core.max_vertex_input_attributes,
        instance_divisor: divisor.max_vertex_attrib_divisor,
        multi_draws: multi_draw.max_multi_draw_count,
        line_width: core.line_width_range[1],
        workgroup_threads: core.max_compute_work_group_invocations,
        workgroup_size: core.max_compute_work_group_size,
        mesh_workgroup_threads: mesh
            .max_task_work_group_invocations
            .min(mesh.max_mesh_work_group_invocations),
        shared_memory_bytes: core.max_compute_shared_memory_size,
        subgroup_size: v11.subgroup_size,
        shading_rate_tile: sides(rate.max_fragment_shading_rate_attachment_texel_size),
        density_map_tile: sides(density.max_fragment_density_texel_size),
    }
}

fn format_support(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    format: Format,
) -> FormatSupport {
    use vk::FormatFeatureFlags as Features;
    let raw = convert::format(format);
    // SAFETY: a query about a core format.
    let properties = unsafe { instance.get_physical_device_format_properties(physical, raw) };
    let can = |flags| properties.optimal_tiling_features.intersects(flags);
    let usage: ImageUsage = [
        (Features::SAMPLED_IMAGE, ImageUsage::SAMPLED),
        (Features::STORAGE_IMAGE, ImageUsage::STORAGE),
        (Features::COLOR_ATTACHMENT | Features::DEPTH_STENCIL_ATTACHMENT, ImageUsage::ATTACHMENT),
        (Features::TRANSFER_DST, ImageUsage::COPY),
        (Features::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR, ImageUsage::SHADING_RATES),
        (Features::FRAGMENT_DENSITY_MAP_EXT, ImageUsage::DENSITY_MAP),
    ]
    .into_iter()
    .filter_map(|(theirs, ours)| can(theirs).then_some(ours))
    .collect();
    // SAFETY: a query, which fails for a format that cannot be drawn to.
    let attachment = unsafe {
        instance.get_physical_device_image_format_properties(
            physical,
            raw,
            vk::ImageType::TYPE_2D,
            vk::ImageTiling::OPTIMAL,
            image::usage(ImageUsage::ATTACHMENT, format),
            vk::ImageCreateFlags::empty(),
        )
    };
    FormatSupport {
        usage,
        filters: can(Features::SAMPLED_IMAGE_FILTER_LINEAR),
        blends: can(Features::COLOR_ATTACHMENT_BLEND),
        blits_from: can(Features::BLIT_SRC),
        blits_to: can(Features::BLIT_DST),
        samples: attachment.map_or(0, |properties| properties.sample_counts.as_raw()),
    }
}

fn queue_family(family: &vk::QueueFamilyProperties) -> QueueFamily {
    QueueFamily {
        count: family.queue_count,
        graphics: family.queue_flags.contains(vk::QueueFlags::GRAPHICS),
        compute: family.queue_flags.contains(vk::QueueFlags::COMPUTE),
        transfer: family.min_image_transfer_granularity
            == vk::Extent3D { width: 1, height: 1, depth: 1 }
            && family.queue_flags.intersects(
                vk::QueueFlags::TRANSFER | vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS,
            ),
        present: false,
        timestamp_bits: family.timestamp_valid_bits,
    }
}

pub(super) fn hyphenated(uuid: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|digits| &hex[digits]).join("-")
}
