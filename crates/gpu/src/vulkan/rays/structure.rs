//! An acceleration structure and its memory.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk::{self, BuildAccelerationStructureFlagsKHR as Flags};
use parking_lot::Mutex;

use super::geometry::check_transform;
use crate::error::{require, require_support};
use crate::vulkan::context::Context;
use crate::vulkan::convert::During;
use crate::vulkan::driver_lock;
use crate::{
    Buffer, BufferAddress, Device, Error, Feature, Memory, RayInstance, Result, Triangles,
};

/// What an acceleration structure is optimized for.
#[doc(alias = "BuildFlags")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tuning {
    /// The structure gives the fastest rays, and can be
    /// [compacted](AccelerationStructure::compact_all).
    Static,
    /// The structure can be [refitted](crate::CommandList::refit) to vertices or instances that
    /// move.
    Moving,
}

/// A bounding volume hierarchy for rays: a bottom-level one of triangles, or a top-level one of
/// instances. A structure keeps alive all that it refers to. Clones are the same structure.
///
/// Shaders reach a top-level structure by address, as in `accelerationStructureEXT(address)`, once
/// it is [built](crate::CommandList::build).
#[doc(alias("BLAS", "TLAS", "BVH"))]
#[derive(Clone)]
pub struct AccelerationStructure(pub(super) Arc<OwnedStructure>);

pub(super) enum Contents {
    Triangles(Vec<Triangles>),
    Instances(Mutex<Vec<RayInstance>>),
    /// A compacted structure cannot be built again, and so keeps no vertices.
    Compacted,
}

pub(super) struct OwnedStructure {
    pub raw: vk::AccelerationStructureKHR,
    pub storage: Buffer,
    pub name: String,
    pub contents: Contents,
    pub tuning: Tuning,
    /// The scratch memory that a build needs, and that a refit needs.
    pub scratch_bytes: [u64; 2],
    /// Whether a build has been submitted.
    pub is_built: AtomicBool,
    address: BufferAddress,
}

/// Each geometry, with its number of triangles or instances.
pub(super) type Geometries = (Vec<vk::AccelerationStructureGeometryKHR<'static>>, Vec<u32>);

impl Contents {
    /// Describes the contents to Vulkan. `instances` is the address of a top-level structure's
    /// instance buffer.
    pub fn geometries(&self, instances: BufferAddress) -> Geometries {
        match self {
            Self::Triangles(meshes) => {
                meshes.iter().map(|mesh| (mesh.geometry(), mesh.count() as u32)).unzip()
            }
            Self::Instances(all) => {
                let data = vk::DeviceOrHostAddressConstKHR { device_address: instances.0 };
                let instances =
                    vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
                let geometry = vk::AccelerationStructureGeometryKHR::default()
                    .geometry_type(vk::GeometryTypeKHR::INSTANCES)
                    .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
                (vec![geometry], vec![all.lock().len() as u32])
            }
            Self::Compacted => Geometries::default(),
        }
    }

    pub fn describe<'a>(
        &self,
        tuning: Tuning,
    ) -> vk::AccelerationStructureBuildGeometryInfoKHR<'a> {
        let flags =
            if tuning == Tuning::Static { Flags::ALLOW_COMPACTION } else { Flags::ALLOW_UPDATE };
        vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(self.level())
            .flags(flags | Flags::PREFER_FAST_TRACE)
    }

    fn level(&self) -> vk::AccelerationStructureTypeKHR {
        match self {
            Self::Instances(_) => vk::AccelerationStructureTypeKHR::TOP_LEVEL,
            _ => vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
        }
    }
}

impl AccelerationStructure {
    /// Allocates a bottom-level structure for these meshes. Shaders tell the meshes apart by their
    /// geometry index.
    #[doc(alias = "blas")]
    pub fn of_triangles(
        device: &Device,
        name: &str,
        meshes: &[Triangles],
        tuning: Tuning,
    ) -> Result<Self> {
        device.context.require(Feature::AccelerationStructures)?;
        for mesh in meshes {
            mesh.check(device)?;
        }
        let (count, limits) =
            (meshes.iter().map(Triangles::count).sum::<u64>(), &device.context.ray_limits);
        require!(count > 0, "the structure \"{name}\" has no triangles");
        require_support!(
            count <= limits.triangles.min(u32::MAX.into())
                && meshes.len() as u64 <= limits.geometries,
            "hold {count} triangles of {} meshes in one acceleration structure",
            meshes.len()
        );
        Self::sized(&device.context, name, Contents::Triangles(meshes.into()), tuning)
    }

    /// Allocates a top-level structure for these instances, of which there may be none.
    #[doc(alias = "tlas")]
    pub fn of_instances(
        device: &Device,
        name: &str,
        instances: Vec<RayInstance>,
        tuning: Tuning,
    ) -> Result<Self> {
        device.context.require(Feature::AccelerationStructures)?;
        for instance in &instances {
            instance.check(device)?;
        }
        let count = instances.len() as u64;
        require_support!(
            count <= device.context.ray_limits.instances,
            "hold {count} instances in one acceleration structure"
        );
        Self::sized(&device.context, name, Contents::Instances(instances.into()), tuning)
    }

    /// Moves one of the structure's instances, from the next build or refit on.
    pub fn set_transform(&self, instance: usize, world_from_local: [[f32; 4]; 3]) -> Result<()> {
        check_transform(world_from_local)?;
        if let Contents::Instances(instances) = &self.0.contents
            && let Some(moved) = instances.lock().get_mut(instance)
        {
            moved.world_from_local = world_from_local;
            return Ok(());
        }
        Err(Error::Misuse(format!("the structure \"{}\" has no instance {instance}", self.0.name)))
    }

    /// The structure's device address. The structure must outlive the recording of all work that
    /// uses the address.
    pub fn address(&self) -> BufferAddress {
        self.0.address
    }

    /// The structure's size in bytes.
    pub fn size(&self) -> u64 {
        self.0.storage.size()
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    pub(super) fn holds_triangles_of(&self, device: &Device) -> bool {
        Arc::ptr_eq(&self.0.storage.0.context, &device.context)
            && !matches!(self.0.contents, Contents::Instances(_))
    }

    fn sized(
        context: &Arc<Context>,
        name: &str,
        contents: Contents,
        tuning: Tuning,
    ) -> Result<Self> {
        let (geometries, counts) = contents.geometries(BufferAddress::default());
        let (info, mut sizes) =
            (contents.describe(tuning).geometries(&geometries), Default::default());
        let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
        // SAFETY: there is a count for each geometry, and they are within the limits.
        driver_lock::shared(|| unsafe {
            context
                .structures
                .get_acceleration_structure_build_sizes(on_device, &info, &counts, &mut sizes)
        });
        let scratch_bytes = [sizes.build_scratch_size, sizes.update_scratch_size];
        Self::with_bytes(
            context,
            name,
            contents,
            tuning,
            sizes.acceleration_structure_size,
            scratch_bytes,
        )
    }

    pub(super) fn with_bytes(
        context: &Arc<Context>,
        name: &str,
        contents: Contents,
        tuning: Tuning,
        bytes: u64,
        scratch_bytes: [u64; 2],
    ) -> Result<Self> {
        let storage = Buffer::in_context(context, name, bytes, Memory::Device)?;
        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(storage.0.raw)
            .size(bytes)
            .ty(contents.level());
        // SAFETY: the buffer has the usage and the size, and is destroyed after the structure.
        let raw = driver_lock::shared(|| unsafe {
            context.structures.create_acceleration_structure(&info, None)
        })
        .during("create an acceleration structure")?;
        let info =
            vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(raw);
        // SAFETY: the structure was just made, in a buffer that has an address.
        let address = BufferAddress(driver_lock::shared(|| unsafe {
            context.structures.get_acceleration_structure_device_address(&info)
        }));
        context.name(raw, name);
        let (name, is_built) = (name.into(), matches!(contents, Contents::Compacted).into());
        Ok(Self(Arc::new(OwnedStructure {
            raw,
            storage,
            name,
            contents,
            tuning,
            scratch_bytes,
            is_built,
            address,
        })))
    }
}

impl Drop for OwnedStructure {
    fn drop(&mut self) {
        let raw = self.raw;
        self.storage.0.context.defer(move |context| {
            // SAFETY: deferred until no work uses it.
            driver_lock::shared(|| unsafe {
                context.structures.destroy_acceleration_structure(raw, None)
            })
        });
    }
}
