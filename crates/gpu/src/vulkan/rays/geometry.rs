//! What an acceleration structure is made of.

use ash::vk::{self, GeometryInstanceFlagsKHR as Flags};

use crate::error::require;
use crate::{AccelerationStructure, Buffer, BufferSlice, Device, Result};

const POSITION_BYTES: u64 = size_of::<[f32; 3]>() as u64;
const TRIANGLE_BYTES: u64 = size_of::<[u32; 3]>() as u64;

/// One mesh of a structure. Each build and refit reads its buffers anew.
#[derive(Clone)]
pub struct Triangles {
    positions: OwnedSlice,
    stride: u64,
    indices: Option<OwnedSlice>,
    is_opaque: bool,
}

/// A slice that keeps its buffer.
#[derive(Clone)]
struct OwnedSlice {
    buffer: Buffer,
    offset: u64,
    size: u64,
    is_scratch: bool,
}

impl OwnedSlice {
    fn new(BufferSlice { buffer, offset, size, scratch_of }: BufferSlice) -> Self {
        Self { buffer: buffer.clone(), offset, size, is_scratch: scratch_of.is_some() }
    }

    fn address(&self) -> vk::DeviceOrHostAddressConstKHR {
        vk::DeviceOrHostAddressConstKHR { device_address: self.buffer.address().0 + self.offset }
    }
}

impl Triangles {
    /// Of vertices that lie `stride` bytes apart, and start with three `f32`. Every three are a triangle,
    /// whose front is the side from which they run anticlockwise.
    pub fn new<'a>(positions: impl Into<BufferSlice<'a>>, stride: u32) -> Self {
        Self {
            positions: OwnedSlice::new(positions.into()),
            stride: stride.into(),
            indices: None,
            is_opaque: true,
        }
    }

    /// Takes three `u32` for each triangle. They are trusted to lie among the vertices.
    #[must_use]
    pub fn indexed<'a>(self, indices: impl Into<BufferSlice<'a>>) -> Self {
        Self { indices: Some(OwnedSlice::new(indices.into())), ..self }
    }

    /// Has an any-hit shader or a ray query confirm each hit, once.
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

/// One copy of a structure of triangles. It keeps that structure alive.
#[derive(Clone)]
pub struct RayInstance {
    pub(super) structure: AccelerationStructure,
    pub(super) world_from_local: [[f32; 4]; 3],
    index: u32,
    hit_group: u32,
    mask: u8,
    flags: Flags,
}

impl RayInstance {
    /// Placed by the rows of a matrix, which must have an inverse.
    pub fn new(structure: &AccelerationStructure, world_from_local: [[f32; 4]; 3]) -> Self {
        let (index, hit_group, flags) = Default::default();
        Self {
            structure: structure.clone(),
            world_from_local,
            index,
            hit_group,
            mask: u8::MAX,
            flags,
        }
    }

    /// Sets what shaders read as its custom index, below 2²⁴.
    #[must_use]
    pub fn index(self, index: u32) -> Self {
        Self { index, ..self }
    }

    /// Sets its first hit group, which is 0 at first. It is trusted to be among the pipeline's.
    #[must_use]
    pub fn hit_group(self, hit_group: u32) -> Self {
        Self { hit_group, ..self }
    }

    /// Hides it from the rays whose mask shares no bit with this.
    #[must_use]
    pub fn mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// Whether rays that cull by facing meet both its sides all the same.
    #[must_use]
    pub fn double_sided(self, on: bool) -> Self {
        self.with_flag(Flags::TRIANGLE_FACING_CULL_DISABLE, on)
    }

    /// Whether it is opaque even where its triangles [have holes](Triangles::with_holes).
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

    /// A `VkAccelerationStructureInstanceKHR`.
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
