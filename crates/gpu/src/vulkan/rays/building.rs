//! Building, refitting and compacting acceleration structures.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering;

use ash::vk::{self, BuildAccelerationStructureModeKHR as Mode};

use super::structure::{Contents, OwnedStructure};
use crate::error::require;
use crate::vulkan::driver_lock;
use crate::vulkan::query_pool::QueryPool;
use crate::{
    AccelerationStructure, Access, Buffer, BufferAddress, CommandList, Device, Error, Memory,
    Queue, RayInstance, Result, Triangles, Tuning,
};

/// The largest scratch alignment that Vulkan lets a driver ask for.
const SCRATCH_ALIGNMENT: u64 = 256;

/// The structures that a list builds. Other lists see them as built only once this list is
/// submitted.
#[derive(Default)]
pub(crate) struct PendingBuilds(HashMap<vk::AccelerationStructureKHR, AccelerationStructure>);

impl PendingBuilds {
    pub fn mark_built(&self) {
        for structure in self.0.values() {
            structure.0.is_built.store(true, Ordering::Relaxed);
        }
    }
}

impl CommandList {
    /// Builds structures concurrently, as [`Access::BUILD_WRITE`] from [`Access::BUILD_READ`]. The
    /// structures of any instances must have been built before, in this list or a submitted one,
    /// with a barrier in between.
    pub fn build(&mut self, structures: &[AccelerationStructure]) -> Result<()> {
        self.record_builds(structures, Mode::BUILD)
    }

    /// As [`build`](Self::build), but only updates the bounds of what has moved. A refit is far
    /// faster than a build, but rays slow down the further things have moved. The structures need
    /// [`Tuning::Moving`].
    pub fn refit(&mut self, structures: &[AccelerationStructure]) -> Result<()> {
        for structure in structures.iter().map(|structure| &structure.0) {
            let can_refit = structure.tuning == Tuning::Moving && self.is_built_for_list(structure);
            require!(
                can_refit,
                "\"{}\" must be tuned for moving, and built, before it is refitted",
                structure.name
            );
        }
        self.record_builds(structures, Mode::UPDATE)
    }

    fn record_builds(&mut self, structures: &[AccelerationStructure], mode: Mode) -> Result<()> {
        self.require_queue(Queue::Compute, "building acceleration structures")?;
        if structures.is_empty() {
            return Ok(());
        }
        let batch: HashSet<_> = structures.iter().map(|structure| structure.0.raw).collect();
        require!(batch.len() == structures.len(), "a structure is built twice at once");
        let (mut parts, mut scratch_bytes) = (Vec::new(), 0);
        for structure in structures.iter().map(|structure| &structure.0) {
            self.check_owner(&structure.storage.0.context)?;
            require!(
                !matches!(structure.contents, Contents::Compacted),
                "\"{}\" is compacted, and cannot be built again",
                structure.name
            );
            if let Contents::Triangles(meshes) = &structure.contents {
                for slice in meshes.iter().flat_map(Triangles::slices) {
                    self.declare_use(slice)?;
                }
            }
            let mut instances = BufferAddress::default();
            if let Contents::Instances(instance_list) = &structure.contents {
                let instance_list = instance_list.lock();
                let is_ready = |RayInstance { structure, .. }: &RayInstance| {
                    self.is_built_for_list(&structure.0) && !batch.contains(&structure.0.raw)
                };
                require!(
                    instance_list.iter().all(is_ready),
                    "the structures in \"{}\" must be built before it",
                    structure.name
                );
                // The extra element gives an empty structure a valid buffer address.
                let words: Vec<_> =
                    instance_list.iter().map(RayInstance::words).chain([[0; 16]]).collect();
                instances = self.scratch(&words)?.address();
            }
            let (geometries, counts) = structure.contents.geometries(instances);
            let range = |count| {
                vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count)
            };
            parts.push((geometries, Vec::from_iter(counts.into_iter().map(range)), scratch_bytes));
            scratch_bytes += structure.scratch_bytes[usize::from(mode == Mode::UPDATE)]
                .max(1)
                .next_multiple_of(SCRATCH_ALIGNMENT);
        }
        let scratch =
            Buffer::new(self.device(), "building scratch", scratch_bytes, Memory::Device)?;
        let infos = structures.iter().zip(&parts).map(|(structure, (geometries, _, offset))| {
            let structure = &structure.0;
            let earlier = if mode == Mode::UPDATE { structure.raw } else { Default::default() };
            (structure.contents.describe(structure.tuning).geometries(geometries).mode(mode))
                .src_acceleration_structure(earlier)
                .dst_acceleration_structure(structure.raw)
                .scratch_data(vk::DeviceOrHostAddressKHR {
                    device_address: scratch.address().0 + offset,
                })
        });
        let (infos, ranges): (Vec<_>, Vec<_>) =
            infos.zip(parts.iter().map(|(_, ranges, _)| &ranges[..])).unzip();
        // SAFETY: each structure and its scratch were sized for these geometries, whose ranges were
        // checked. This list's ticket keeps them all alive.
        driver_lock::shared(|| unsafe {
            self.context().structures.cmd_build_acceleration_structures(self.raw, &infos, &ranges)
        });
        self.builds
            .0
            .extend(structures.iter().map(|structure| (structure.0.raw, structure.clone())));
        Ok(())
    }

    fn is_built_for_list(&self, structure: &OwnedStructure) -> bool {
        structure.is_built.load(Ordering::Relaxed) || self.builds.0.contains_key(&structure.raw)
    }
}

impl AccelerationStructure {
    /// Builds structures of triangles that are [`Tuning::Static`], after all earlier work, and
    /// returns copies that take less memory. The call waits for the GPU, which alone knows the
    /// compacted sizes.
    pub fn compact_all(device: &Device, structures: &[Self]) -> Result<Vec<Self>> {
        let is_fit = |structure: &Self| {
            structure.holds_triangles_of(device) && structure.0.tuning == Tuning::Static
        };
        require!(
            structures.iter().all(is_fit),
            "only static structures of triangles, of this device, can be compacted"
        );
        if structures.is_empty() {
            return Ok(Vec::new());
        }
        let (context, kind) =
            (&device.context, vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR);
        let mut sizes = QueryPool::new(context, kind, Default::default(), structures.len() as u32)?;
        let mut commands = CommandList::new(device)?;
        commands.barrier(Access::ANY, Access::BUILD_READ | Access::BUILD_WRITE, &[])?;
        commands.build(structures)?;
        commands.barrier(Access::BUILD_WRITE, Access::ANY, &[])?;
        let mut raws = Vec::new();
        for structure in structures {
            sizes.next_index(&commands)?;
            raws.push(structure.0.raw);
        }
        // SAFETY: they were just built to allow compaction, and the pool has an unused query for each.
        driver_lock::shared(|| unsafe {
            context.structures.cmd_write_acceleration_structures_properties(
                commands.raw,
                &raws,
                kind,
                sizes.raw,
                0,
            )
        });
        device.wait(commands.submit()?)?;
        let sizes = sizes
            .read::<1>()?
            .ok_or(Error::Driver { action: "measure a structure", code: "NOT_READY".into() })?;

        let mut commands = CommandList::new(device)?;
        commands.barrier(Access::ANY, Access::ANY, &[])?;
        let compact = |(Self(structure), [bytes]): (&Self, [u64; 1])| {
            let compacted = Self::with_bytes(
                context,
                &structure.name,
                Contents::Compacted,
                structure.tuning,
                bytes,
                [0; 2],
            )?;
            let info = vk::CopyAccelerationStructureInfoKHR::default()
                .src(structure.raw)
                .dst(compacted.0.raw)
                .mode(vk::CopyAccelerationStructureModeKHR::COMPACT);
            // SAFETY: the copy has the size that the driver asked for.
            driver_lock::shared(|| unsafe {
                context.structures.cmd_copy_acceleration_structure(commands.raw, &info)
            });
            Ok(compacted)
        };
        let compacted = structures.iter().zip(sizes).map(compact).collect::<Result<_>>()?;
        commands.barrier(Access::ANY, Access::ANY, &[])?;
        device.wait(commands.submit()?)?;
        Ok(compacted)
    }
}
