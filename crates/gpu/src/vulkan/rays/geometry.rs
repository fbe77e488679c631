//! The inputs of acceleration structures: triangle meshes and instances.

use ash::vk::{self, GeometryInstanceFlagsKHR as Flags};

use crate::error::require;
use crate::{AccelerationStructure, Buffer, BufferSlice, Device, Result};

const POSITION_BYTES: u64 = size_of::<[f32; 3]>() as u64;
const TRIANGLE_BYTES: u64 = size_of::<[u32; 3]>() as u64;

/// One mesh of a bottom-level structure. Each build and refit reads the mesh's buffers again.
#[derive(Clone, Debug)]
pub struct Triangles {
    positions: OwnedSlice,
    stride: u64,
    indices: Option<OwnedSlice>,
    is_opaque: bool,
}

/// A buffer slice that keeps its buffer alive.
#[derive(Clone, Debug)]
struct OwnedSlice {
    buffer: Buffer,
    offset: u64,
    size: u64,
    is_scratch: bool,
}

impl OwnedSlice {
    fn new(BufferSlice { buffer, offset, size, scratch_of, .. }: BufferSlice) -> Self {
        Self { buffer: buffer.clone(), offset, size, is_scratch: scratch_of.is_some() }
    }

    fn address(&self) -> vk::DeviceOrHostAddressConstKHR {
        vk::DeviceOrHostAddressConstKHR { device_address: self.buffer.address().0 + self.offset }
    }
}

impl Triangles {
    /// A mesh whose vertices lie `stride` bytes apart, and start with three `f32`. Every three
    /// vertices are a triangle, whose front is the side from which they run anticlockwise.
    pub fn new<'a>(positions: impl Into<BufferSlice<'a>>, stride: u32) -> Self {
        Self {
            positions: OwnedSlice::new(positions.into()),
            stride: stride.into(),
            indices: None,
            is_opaque: true,
        }
    }

    /// Adds an index buffer, with three `u32` for each triangle. The indices are trusted to be in
    /// range.
    #[must_use]
    pub fn indexed<'a>(self, indices: impl Into<BufferSlice<'a>>) -> Self {
        Self { indices: Some(OwnedSlice::new(indices.into())), ..self }
    }

    /// Makes the mesh non-opaque, so that an any-hit shader or a ray query confirms each hit, once.
    #[doc(alias = "non_opaque")]
    #[must_use]
    pub fn with_holes(self) -> Self {
        Self { is_opaque: false, ..self }
    }

    pub(super) fn check(&self, device: &Device) -> Result<()> {
        for bytes in [&self.positions].into_iter().chain(&self.indices) {
            require!(
                std::sync::Arc::ptr_eq(&bytes.buffer.0.context, &device.context),
                "a buffer belongs to another device"
            );
            require!(!bytes.is_scratch, "a structure outlives scratch memory. Use a buffer");
            bytes.buffer.check_range(bytes.offset, bytes.size)?;
            require!(
                bytes.offset.is_multiple_of(4),
                "vertices and indices must start at a multiple of 4 bytes"
            );
        }
        let stride = self.stride;
        require!(
            stride >= POSITION_BYTES && stride.is_multiple_of(4),
            "vertices cannot lie {stride} bytes apart"
        );
        require!(
            (1..=u32::MAX.into()).contains(&self.vertex_count()),
            "a mesh needs from 1 to 2³² vertices"
        );
        Ok(())
    }

    /// The ranges that a build reads.
    pub(super) fn slices(&self) -> impl Iterator<Item = BufferSlice<'_>> {
        let slices = [&self.positions].into_iter().chain(&self.indices);
        slices.map(|slice| slice.buffer.slice(slice.offset..slice.offset + slice.size))
    }

    fn vertex_count(&self) -> u64 {
        (self.positions.size + self.stride - POSITION_BYTES) / self.stride
    }

    pub(super) fn count(&self) -> u64 {
        self.indices
            .as_ref()
            .map_or(self.vertex_count() / 3, |indices| indices.size / TRIANGLE_BYTES)
    }

    pub(super) fn geometry(&self) -> vk::AccelerationStructureGeometryKHR<'static> {
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(self.positions.address())
            .vertex_stride(self.stride)
            .max_vertex(self.vertex_count() as u32 - 1)
            .index_type(if self.indices.is_some() {
                vk::IndexType::UINT32
            } else {
                vk::IndexType::NONE_KHR
            })
            .index_data(self.indices.as_ref().map(OwnedSlice::address).unwrap_or_default());
        let flags = if self.is_opaque {
            vk::GeometryFlagsKHR::OPAQUE
        } else {
            vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION
        };
        vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::TRIANGLES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { triangles })
            .flags(flags)
    }
}

/// One instance of a bottom-level structure, which the instance keeps alive.
#[derive(Clone, Debug)]
pub struct RayInstance {
    pub(super) structure: AccelerationStructure,
    pub(super) world_from_local: [[f32; 4]; 3],
    index: u32,
    hit_group: u32,
    mask: u8,
    flags: Flags,
}

impl RayInstance {
    /// An instance whose transform has these rows. The matrix must be invertible.
    pub fn new(structure: &AccelerationStructure, world_from_local: [[f32; 4]; 3]) -> Self {
        Self {
            structure: structure.clone(),
            world_from_local,
            index: 0,
            hit_group: 0,
            mask: u8::MAX,
            flags: Flags::empty(),
        }
    }

    /// Sets the custom index that shaders read, below 2²⁴.
    #[must_use]
    pub fn index(self, index: u32) -> Self {
        Self { index, ..self }
    }

    /// Sets the instance's first hit group, which is 0 by default. The number is trusted to be
    /// among the pipeline's groups.
    #[must_use]
    pub fn hit_group(self, hit_group: u32) -> Self {
        Self { hit_group, ..self }
    }

    /// Hides the instance from rays whose cull mask shares no bit with `mask`.
    #[must_use]
    pub fn mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// Sets whether rays that cull by facing still hit both sides of the instance.
    #[must_use]
    pub fn double_sided(self, on: bool) -> Self {
        self.with_flag(Flags::TRIANGLE_FACING_CULL_DISABLE, on)
    }

    /// Sets whether the instance is opaque even where its meshes [have
    /// holes](Triangles::with_holes).
    #[doc(alias = "force_opaque")]
    #[must_use]
    pub fn solid(self, on: bool) -> Self {
        self.with_flag(Flags::FORCE_OPAQUE, on)
    }

    fn with_flag(self, flag: Flags, on: bool) -> Self {
        Self { flags: if on { self.flags | flag } else { self.flags & !flag }, ..self }
    }

    pub(super) fn check(&self, device: &Device) -> Result<()> {
        require!(
            self.structure.holds_triangles_of(device),
            "an instance needs a structure of triangles, of the same device"
        );
        require!(
            (self.index | self.hit_group) < 1 << 24,
            "an instance's index and hit group must be below 2²⁴"
        );
        check_transform(self.world_from_local)
    }

    /// The instance as the words of a `VkAccelerationStructureInstanceKHR`.
    pub(super) fn words(&self) -> [u32; 16] {
        let mut words = [0; 16];
        words[..12].copy_from_slice(bytemuck::cast_slice(&self.world_from_local));
        words[12] = self.index | u32::from(self.mask) << 24;
        words[13] = self.hit_group | self.flags.as_raw() << 24;
        words[14..].copy_from_slice(&bytemuck::cast::<_, [u32; 2]>(self.structure.address()));
        words
    }
}

pub(super) fn check_transform(rows: [[f32; 4]; 3]) -> Result<()> {
    let [x, y, z] = rows.map(|row| row.map(f64::from));
    let minor = |i: usize, j: usize| y[i] * z[j] - y[j] * z[i];
    let determinant = x[0] * minor(1, 2) + x[1] * minor(2, 0) + x[2] * minor(0, 1);
    let is_finite = rows.as_flattened().iter().all(|value| value.is_finite());
    require!(is_finite && determinant != 0.0, "the transform {rows:?} has no inverse");
    Ok(())
}
