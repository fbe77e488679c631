//! Reads each physical device into an [`Adapter`].

use ash::vk;

use super::convert::{self, During};
use super::features::FeatureFlags;
use super::instance::Instance;
use crate::{Adapter, AdapterKind, Error, QueueFamily, Result, Version, host};

/// The physical devices and their descriptions, in the same order. There is at least one.
pub(super) fn adapters(instance: &Instance) -> Result<(Vec<vk::PhysicalDevice>, Vec<Adapter>)> {
    // SAFETY: the instance is alive.
    let physical = match unsafe { instance.raw.enumerate_physical_devices() } {
        // How the loader reports that every driver came back empty-handed.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        result => result.during("list its devices")?,
    };
    if physical.is_empty() {
        return Err(Error::NoDevice { hint: host::hidden_gpu_hint(&[]) });
    }
    let adapters =
        physical.iter().enumerate().map(|(i, &p)| inspect(&instance.raw, p, i)).collect();
    Ok((physical, adapters))
}

fn inspect(instance: &ash::Instance, physical: vk::PhysicalDevice, index: usize) -> Adapter {
    // SAFETY: `physical` came from this instance.
    let (properties, memory, families, extensions) = unsafe {
        (
            instance.get_physical_device_properties(physical),
            instance.get_physical_device_memory_properties(physical),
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

    let local_heaps = (memory.memory_heaps_as_slice().iter())
        .filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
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
        memory_bytes: local_heaps.map(|heap| heap.size).max().unwrap_or(0),
        features: FeatureFlags::supported(instance, physical, version, &subgroups),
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

fn hyphenated(uuid: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|digits| &hex[digits]).join("-")
}
