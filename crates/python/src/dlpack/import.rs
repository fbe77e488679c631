//! Copies the arrays that other libraries lend.

use parking_lot::Mutex;
use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyrolith::gpu::cuda::{CudaBuffer, Stream};
use pyrolith::render::{ScalarType, WorldArray};

use super::abi::{self, Legacy, Managed, RawTensor, Versioned};
use crate::errors::{Result, value_error};
use crate::fork_guard::detached;
use crate::worlds::Array;

/// A borrowed array, which can be inspected, and then copied once.
#[pyclass(frozen, module = "pyrolith._native")]
pub struct Tensor {
    owner: Mutex<Option<Box<dyn Send>>>,
    /// The address of the element whose indices are all zero.
    address: u64,
    device: (i32, i32),
    /// DLPack's type code, bits and lanes.
    element: (u8, u8, u16),
    shape: Vec<i64>,
    strides: Vec<i64>,
}

#[pymethods]
impl Tensor {
    #[new]
    fn new(capsule: &Bound<PyAny>) -> Result<Self> {
        let tensor = Self::take::<Versioned>(capsule).or_else(|| Self::take::<Legacy>(capsule));
        tensor.ok_or_else(|| {
            PyTypeError::new_err("it gave no unused capsule of DLPack 0 or 1").into()
        })
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    #[getter]
    fn dtype(&self) -> String {
        match self.element {
            (abi::BOOL, 8, 1) => "bool".into(),
            (abi::INT, bits, 1) => format!("int{bits}"),
            (abi::UINT, bits, 1) => format!("uint{bits}"),
            (abi::FLOAT, bits, 1) => format!("float{bits}"),
            (abi::BFLOAT, bits, 1) => format!("bfloat{bits}"),
            (abi::COMPLEX, bits, 1) => format!("complex{bits}"),
            other => format!("DLPack's type {other:?}"),
        }
    }

    /// Copies the array as `[world, column, component]`, on `stream` if it is on a GPU. If it has no
    /// axis of components, each value is repeated for all `components`.
    fn copy(
        &self,
        py: Python,
        has_columns: bool,
        components: usize,
        stream: usize,
    ) -> Result<Array> {
        let (scalar, element_bytes) = match self.element {
            (abi::FLOAT, 32, 1) => (ScalarType::F32, 4),
            (abi::INT, 32, 1) => (ScalarType::I32, 4),
            (abi::INT, 64, 1) => (ScalarType::I64, 8),
            (abi::BOOL | abi::UINT, 8, 1) => (ScalarType::U8, 1),
            _ => return Err(value_error(format!("{} cannot be copied", self.dtype()))),
        };
        let layout =
            Layout::new(&self.shape, &self.strides, has_columns, components, element_bytes)
                .ok_or_else(|| value_error("the array's shape or strides are out of range"))?;
        let owner = self.owner.lock().take().ok_or_else(|| value_error("it is copied already"))?;
        let start = self.address.wrapping_sub((layout.offset * element_bytes) as u64);
        let bytes = layout.span * element_bytes;
        let array = match self.device {
            _ if bytes == 0 => WorldArray::from_bytes(Vec::new(), scalar),
            (abi::CPU | abi::CUDA_HOST, _) => {
                // SAFETY: the span lies between elements of the tensor, which its owner keeps alive.
                let span = unsafe { std::slice::from_raw_parts(start as *const u8, bytes) };
                WorldArray::from_bytes(layout.gather(span, element_bytes)?, scalar)
            }
            (abi::CUDA | abi::CUDA_MANAGED, ordinal) => {
                let stream = Stream::from_raw(stream);
                // SAFETY: as above.
                let buffer = detached(py, || unsafe {
                    Ok(CudaBuffer::copy_of(ordinal as u32, start, bytes as u64, stream, owner)?)
                })?;
                WorldArray::on_cuda(buffer, scalar, layout.shape, layout.strides, layout.offset)
            }
            _ => return Err(value_error("the array is neither on the CPU nor on a CUDA device")),
        };
        Ok(Array(array))
    }
}

impl Tensor {
    /// Takes over the tensor of a capsule, if it is of the form `T`.
    fn take<T: Managed>(capsule: &Bound<PyAny>) -> Option<Self> {
        let (capsule, name) = (capsule.as_ptr(), T::CAPSULE.as_ptr());
        // SAFETY: by the protocol, a capsule of this name holds a valid `T`, which passes to
        // whoever renames the capsule.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, name) != 1 {
                return None;
            }
            let managed = ffi::PyCapsule_GetPointer(capsule, name).cast::<T>();
            let raw: RawTensor = (*managed).tensor()?;
            let axes = usize::try_from(raw.ndim).ok()?;
            let read = |values: *const i64| {
                (!values.is_null()).then(|| std::slice::from_raw_parts(values, axes).to_vec())
            };
            let shape = read(raw.shape).unwrap_or_default();
            ffi::PyCapsule_SetName(capsule, T::USED_CAPSULE.as_ptr());
            Some(Self {
                owner: Mutex::new(Some(Box::new(Owner(managed)))),
                address: (raw.data as u64).wrapping_add(raw.byte_offset),
                device: (raw.device_type, raw.device_id),
                element: (raw.code, raw.bits, raw.lanes),
                strides: read(raw.strides).unwrap_or_else(|| abi::contiguous_strides(&shape)),
                shape,
            })
        }
    }
}

/// Keeps a borrowed tensor alive.
struct Owner<T: Managed>(*mut T);

// SAFETY: the protocol lets any thread call a deleter, which takes the interpreter's lock itself.
unsafe impl<T: Managed> Send for Owner<T> {}

impl<T: Managed> Drop for Owner<T> {
    fn drop(&mut self) {
        // SAFETY: the tensor is ours. A deleter may be Python code, so none is called at exit.
        unsafe {
            if ffi::Py_IsInitialized() != 0
                && let Some(deleter) = (*self.0).deleter()
            {
                deleter(self.0);
            }
        }
    }
}

/// Where `[world, column, component]` lies in the span of memory from a tensor's lowest element to
/// its highest. All numbers count elements.
struct Layout {
    shape: [usize; 3],
    strides: [isize; 3],
    offset: usize,
    span: usize,
}

impl Layout {
    fn new(
        shape: &[i64],
        strides: &[i64],
        has_columns: bool,
        components: usize,
        element_bytes: usize,
    ) -> Option<Self> {
        let mut given = shape.iter().copied().zip(strides.iter().copied());
        let axes = [
            given.next()?,
            if has_columns { given.next()? } else { (1, 0) },
            given.next().unwrap_or((components as i64, 0)),
        ];
        let mut layout = Self { shape: [0; 3], strides: [0; 3], offset: 0, span: 1 };
        for (axis, (length, stride)) in axes.into_iter().enumerate() {
            layout.shape[axis] = length.try_into().ok()?;
            // The stride of an axis with one element means nothing, and may be any number.
            if length > 1 {
                // CuPy divides a negative stride of bytes as if it had no sign, which this undoes.
                let stride = stride.wrapping_mul(element_bytes as i64) / element_bytes as i64;
                layout.strides[axis] = stride.try_into().ok()?;
                let reach = layout.strides[axis].unsigned_abs().checked_mul(length as usize - 1)?;
                layout.span = layout.span.checked_add(reach)?;
                layout.offset += if stride < 0 { reach } else { 0 };
            }
        }
        if layout.shape.contains(&0) {
            (layout.offset, layout.span) = (0, 0);
        }
        isize::try_from(layout.span.checked_mul(element_bytes)?).ok()?;
        given.next().is_none().then_some(layout)
    }

    /// The elements of `span` in contiguous order.
    fn gather(&self, span: &[u8], element_bytes: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        // An expanded tensor can be far larger than its span.
        let length = self.shape.into_iter().fold(element_bytes, usize::saturating_mul);
        bytes.try_reserve_exact(length).map_err(|_| {
            pyo3::exceptions::PyMemoryError::new_err(format!(
                "cannot copy an array of {length} bytes"
            ))
        })?;
        // The trailing axes that are contiguous are copied as one run.
        let (mut shape, mut run) = (self.shape, 1);
        for axis in (0..3).rev() {
            if shape[axis] > 1 && self.strides[axis] != run as isize {
                break;
            }
            run *= std::mem::replace(&mut shape[axis], 1);
        }
        let steps = |axis: usize| (0..shape[axis] as isize).map(move |i| i * self.strides[axis]);
        for world in steps(0) {
            for column in steps(1) {
                for component in steps(2) {
                    let first = self.offset.wrapping_add_signed(world + column + component);
                    bytes.extend_from_slice(&span[first * element_bytes..][..run * element_bytes]);
                }
            }
        }
        Ok(bytes)
    }
}
