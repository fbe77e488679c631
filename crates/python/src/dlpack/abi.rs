//! The structures of `dlpack.h`, version 1.

use std::ffi::{CStr, c_void};

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
pub const CUDA_HOST: i32 = 3;
pub const CUDA_MANAGED: i32 = 13;

pub const INT: u8 = 0;
pub const UINT: u8 = 1;
pub const FLOAT: u8 = 2;
pub const BFLOAT: u8 = 4;
pub const COMPLEX: u8 = 5;
pub const BOOL: u8 = 6;

pub const MAJOR_VERSION: u32 = 1;

/// `DLTensor`, with its `DLDevice` and `DLDataType` spelled out.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawTensor {
    pub data: *mut c_void,
    pub device_type: i32,
    pub device_id: i32,
    pub ndim: i32,
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
    pub shape: *const i64,
    /// The strides in elements, or null for a contiguous tensor.
    pub strides: *const i64,
    pub byte_offset: u64,
}

pub type Deleter<T> = unsafe extern "C" fn(*mut T);

/// `DLManagedTensor`.
#[repr(C)]
pub struct Legacy {
    tensor: RawTensor,
    context: *mut c_void,
    deleter: Option<Deleter<Self>>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
pub struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<Deleter<Self>>,
    flags: u64,
    tensor: RawTensor,
}

#[cfg(target_pointer_width = "64")]
const _: () = assert!(
    size_of::<RawTensor>() == 48 && size_of::<Legacy>() == 64 && size_of::<Versioned>() == 80
);

/// A tensor with its deleter, in either form.
pub trait Managed: Sized + 'static {
    /// The name of a capsule that owns one.
    const CAPSULE: &'static CStr;
    /// The capsule's name once a consumer has taken the tensor over.
    const USED_CAPSULE: &'static CStr;

    fn new(tensor: RawTensor, deleter: Deleter<Self>) -> Self;
    /// The tensor, unless its version has a layout that is unknown here.
    fn tensor(&self) -> Option<RawTensor>;
    fn deleter(&self) -> Option<Deleter<Self>>;
}

impl Managed for Legacy {
    const CAPSULE: &'static CStr = c"dltensor";
    const USED_CAPSULE: &'static CStr = c"used_dltensor";

    fn new(tensor: RawTensor, deleter: Deleter<Self>) -> Self {
        Self { tensor, context: std::ptr::null_mut(), deleter: Some(deleter) }
    }

    fn tensor(&self) -> Option<RawTensor> {
        Some(self.tensor)
    }

    fn deleter(&self) -> Option<Deleter<Self>> {
        self.deleter
    }
}

impl Managed for Versioned {
    const CAPSULE: &'static CStr = c"dltensor_versioned";
    const USED_CAPSULE: &'static CStr = c"used_dltensor_versioned";

    fn new(tensor: RawTensor, deleter: Deleter<Self>) -> Self {
        let (version, context) = ([MAJOR_VERSION, 0], std::ptr::null_mut());
        Self { version, context, deleter: Some(deleter), flags: 0, tensor }
    }

    fn tensor(&self) -> Option<RawTensor> {
        (self.version[0] == MAJOR_VERSION).then_some(self.tensor)
    }

    fn deleter(&self) -> Option<Deleter<Self>> {
        self.deleter
    }
}

/// The strides of a contiguous tensor.
pub fn contiguous_strides(shape: &[i64]) -> Vec<i64> {
    let mut strides = vec![1_i64; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis]);
    }
    strides
}
