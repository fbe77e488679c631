//! Lends results on the GPU to array libraries.

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyrolith::gpu::cuda::{SharedBuffer, Stream};
use pyrolith::render::ElementType;
use pyrolith_batch::dataset::numpy_dtype;

use super::abi::{self, Legacy, Managed, RawTensor, Versioned};
use crate::errors::{Result, value_error};
use crate::fork_guard::detached;

#[pyclass(frozen, module = "pyrolith")]
pub struct CudaArray {
    buffer: SharedBuffer,
    element: ElementType,
    shape: Vec<i64>,
}

impl CudaArray {
    pub fn new(buffer: SharedBuffer, element: ElementType, shape: &[usize]) -> Self {
        Self { buffer, element, shape: shape.iter().map(|&length| length as i64).collect() }
    }

    fn capsule<'py, T: Managed>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (shape, strides) = (self.shape.clone(), abi::contiguous_strides(&self.shape));
        let (device_type, device_id) = self.__dlpack_device__();
        let tensor = RawTensor {
            data: self.buffer.pointer() as *mut _,
            device_type,
            device_id,
            ndim: shape.len() as i32,
            code: if self.element == ElementType::F32 { abi::FLOAT } else { abi::UINT },
            bits: 8 * self.element.bytes() as u8,
            lanes: 1,
            shape: shape.as_ptr(),
            strides: strides.as_ptr(),
            byte_offset: 0,
        };
        let managed = T::new(tensor, end_loan::<T>);
        let loan =
            Box::into_raw(Box::new(Loan { managed, _kept: (shape, strides, self.buffer.clone()) }));
        // SAFETY: the name is static, and the loan is ended once: here, by the capsule, or by the
        // consumer that renames the capsule.
        unsafe {
            let capsule =
                ffi::PyCapsule_New(loan.cast(), T::CAPSULE.as_ptr(), Some(end_unless_taken::<T>));
            Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| end_loan::<T>(loan.cast()))
        }
    }
}

#[pymethods]
impl CudaArray {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("numpy")?.call_method1("dtype", (numpy_dtype(self.element),))
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        (abi::CUDA, self.buffer.ordinal() as i32)
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        if copy == Some(true) || dl_device.is_some_and(|device| device != self.__dlpack_device__())
        {
            let message = format!(
                "the array can only be shared as it is, on cuda:{}. Copy or move it afterwards, or \
                 render with device=\"cpu\"",
                self.buffer.ordinal()
            );
            return Err(PyBufferError::new_err(message).into());
        }
        detached(py, || match stream.unwrap_or(1) {
            -1 => {
                self.buffer.declare_unknown_reader();
                Ok(())
            }
            handle @ 0.. => Ok(self.buffer.wait_on(Stream::from_raw(handle as usize))?),
            _ => Err(value_error("stream must be the handle of a CUDA stream, None or -1")),
        })?;
        Ok(match max_version {
            Some((abi::MAJOR_VERSION.., _)) => self.capsule::<Versioned>(py)?,
            _ => self.capsule::<Legacy>(py)?,
        })
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (dtype, shape, ordinal) = (self.dtype(py)?, self.shape(py)?, self.buffer.ordinal());
        Ok(format!("<CudaArray of {dtype} {shape} on cuda:{ordinal}>"))
    }
}

/// A lent tensor, followed by all that it points to.
#[repr(C)]
struct Loan<T> {
    managed: T,
    _kept: (Vec<i64>, Vec<i64>, SharedBuffer),
}

/// The deleter. It calls neither Python nor a driver, so any thread may run it at any time.
unsafe extern "C" fn end_loan<T>(managed: *mut T) {
    // SAFETY: the tensor is the first field of a boxed loan.
    drop(unsafe { Box::from_raw(managed.cast::<Loan<T>>()) });
}

unsafe extern "C" fn end_unless_taken<T: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: a capsule that still has its first name owns its loan.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, T::CAPSULE.as_ptr()) == 1 {
            end_loan::<T>(ffi::PyCapsule_GetPointer(capsule, T::CAPSULE.as_ptr()).cast());
        }
    }
}
