//! Arrays with a row for each world, on the host or on a CUDA device.

use std::sync::Arc;

use pyrolith_gpu::cuda::CudaBuffer;

use super::invalid;
use crate::Result;

/// The type of a [`WorldArray`]'s values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScalarType {
    /// A 32-bit float.
    F32,
    /// A 32-bit whole number.
    I32,
    /// A 64-bit whole number.
    I64,
    /// A byte, or a `bool`.
    U8,
}

impl ScalarType {
    fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::F32 | Self::I32 => 4,
            Self::I64 => 8,
        }
    }
}

/// The order of a quaternion's components.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QuaternionOrder {
    /// The real part is last, as in glTF, glam and SciPy.
    #[default]
    Xyzw,
    /// The real part is first, as in MuJoCo.
    Wxyz,
}

/// Values for each world, as `[world, column, component]`. A slice of numbers, or of arrays of them,
/// converts to it by a copy.
#[derive(Clone)]
pub struct WorldArray {
    storage: Storage,
    scalar: ScalarType,
    /// The shape, the strides and the offset, in elements. An array on the host is flat.
    layout: Option<([usize; 3], [isize; 3], usize)>,
}

#[derive(Clone)]
pub(crate) enum Storage {
    Host(Arc<Vec<u8>>),
    Cuda(CudaBuffer),
}

impl WorldArray {
    /// Contiguous values, in the machine's byte order.
    pub fn from_bytes(bytes: Vec<u8>, scalar: ScalarType) -> Self {
        Self { storage: Storage::Host(bytes.into()), scalar, layout: None }
    }

    /// Values that stay on the GPU. `strides` and `offset` count elements within `buffer`.
    pub fn on_cuda(
        buffer: CudaBuffer,
        scalar: ScalarType,
        shape: [usize; 3],
        strides: [isize; 3],
        offset: usize,
    ) -> Self {
        Self { storage: Storage::Cuda(buffer), scalar, layout: Some((shape, strides, offset)) }
    }

    /// Checks that the `argument` holds floats, and has this `shape`.
    pub(crate) fn floats(self, argument: &'static str, shape: [usize; 3]) -> Result<ShapedArray> {
        if self.scalar != ScalarType::F32 {
            return Err(invalid(argument, "must hold 32-bit floats"));
        }
        self.shaped(argument, shape)
    }

    /// Checks that the `argument` holds whole numbers, and has this `shape`.
    pub(crate) fn integers(self, argument: &'static str, shape: [usize; 3]) -> Result<ShapedArray> {
        if self.scalar == ScalarType::F32 {
            return Err(invalid(argument, "must hold whole numbers, not floats"));
        }
        self.shaped(argument, shape)
    }

    /// As [`integers`](Self::integers), for indices into `count` choices. Those on the host are checked.
    pub(crate) fn indices(self, shape: [usize; 3], count: usize) -> Result<ShapedArray> {
        if let Storage::Host(bytes) = &self.storage {
            let value = |bytes: &[u8]| match self.scalar {
                ScalarType::I64 => bytemuck::pod_read_unaligned(bytes),
                ScalarType::I32 => bytemuck::pod_read_unaligned::<i32>(bytes).into(),
                ScalarType::U8 => bytes[0].into(),
                ScalarType::F32 => -1,
            };
            let mut values = bytes.chunks_exact(self.scalar.bytes()).map(value);
            if let Some(index) = values.find(|index| !(-1..count as i64).contains(index)) {
                let problem =
                    format!("holds {index}, but there are {count} choices. Use -1 for none");
                return Err(invalid("indices", problem));
            }
        }
        self.integers("indices", shape)
    }

    fn shaped(self, argument: &'static str, shape: [usize; 3]) -> Result<ShapedArray> {
        let [worlds, columns, components] = shape;
        let element_bytes = self.scalar.bytes();
        let contiguous = [(columns * components) as isize, components as isize, 1];
        let (own_shape, strides, offset) = self.layout.unwrap_or((shape, contiguous, 0));
        let length = match &self.storage {
            Storage::Host(bytes) => bytes.len(),
            Storage::Cuda(buffer) => buffer.size() as usize,
        } / element_bytes;
        let needed = worlds.saturating_mul(columns * components);
        if own_shape != shape || (self.layout.is_none() && length != needed) {
            let given =
                self.layout.map_or(format!("{length} values"), |_| format!("{own_shape:?}"));
            return Err(invalid(
                argument,
                format!("must have the shape {shape:?}, but has {given}"),
            ));
        }
        // Shaders trust the strides, so both ends of the array must lie in its buffer.
        let reaches = [0, 1, 2].map(|axis| (shape[axis] as i128 - 1) * strides[axis] as i128);
        let end = |pick: fn(i128, i128) -> i128| {
            offset as i128 + reaches.iter().map(|&reach| pick(reach, 0)).sum::<i128>()
        };
        let is_inside = needed == 0 || (end(i128::min) >= 0 && end(i128::max) < length as i128);
        let strides = strides.map(|stride| i32::try_from(stride as i128 * element_bytes as i128));
        let (true, [Ok(world), Ok(column), Ok(component)]) = (is_inside, strides) else {
            return Err(invalid(argument, "has strides that lead too far. Make it contiguous"));
        };
        Ok(ShapedArray {
            storage: self.storage,
            strides: [world, column, component],
            element_bytes: element_bytes as u32,
            offset: offset * element_bytes,
            length: needed,
        })
    }
}

macro_rules! from_slices {
    ($($value:ty => $scalar:ident),*) => {$(
        impl From<&[$value]> for WorldArray {
            fn from(values: &[$value]) -> Self {
                Self::from_bytes(bytemuck::cast_slice(values).to_vec(), ScalarType::$scalar)
            }
        }

        impl<const N: usize> From<&[[$value; N]]> for WorldArray {
            fn from(values: &[[$value; N]]) -> Self {
                values.as_flattened().into()
            }
        }
    )*};
}
from_slices!(f32 => F32, i32 => I32, i64 => I64, bool => U8);

impl<'a, T> From<&'a Vec<T>> for WorldArray
where
    &'a [T]: Into<Self>,
{
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl std::fmt::Debug for WorldArray {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WorldArray").field("scalar", &self.scalar).finish_non_exhaustive()
    }
}

/// An array whose shape has been checked. Its strides and its offset are in bytes.
pub(crate) struct ShapedArray {
    pub storage: Storage,
    pub strides: [i32; 3],
    pub element_bytes: u32,
    offset: usize,
    length: usize,
}

impl ShapedArray {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The place of a world's first value.
    pub fn offset_of(&self, world: usize) -> usize {
        self.offset.wrapping_add_signed(world as isize * self.strides[0] as isize)
    }
}

/// A position and a quaternion in each column.
pub(crate) struct Poses {
    pub array: ShapedArray,
    pub order: QuaternionOrder,
}

impl Poses {
    pub fn new(
        argument: &'static str,
        poses: WorldArray,
        [worlds, columns]: [usize; 2],
        order: QuaternionOrder,
    ) -> Result<Self> {
        Ok(Self { array: poses.floats(argument, [worlds, columns, 7])?, order })
    }
}
