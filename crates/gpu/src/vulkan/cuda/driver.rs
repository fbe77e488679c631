//! The part of CUDA's driver API that sharing needs, as `cuda.h` declares it.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use libloading::Library;

use crate::{Error, Result};

/// A context, stream, event, external memory or external semaphore. Each is an opaque pointer.
pub(super) type Handle = usize;

/// A `CUresult`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(super) struct Status(i32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    const OUT_OF_MEMORY: Self = Self(2);
    pub const NOT_READY: Self = Self(600);

    /// Turns a failure into an error. `action` continues "CUDA failed to".
    pub fn during(self, action: &'static str) -> Result<()> {
        match self {
            Self::SUCCESS => Ok(()),
            Self::OUT_OF_MEMORY => Err(Error::OutOfMemory(format!("CUDA to {action}"))),
            _ => Err(Error::Cuda { action, code: self.name() }),
        }
    }

    fn name(self) -> String {
        let mut name = std::ptr::null();
        // SAFETY: a call that succeeds gives a string that lasts as long as the library.
        unsafe {
            match Driver::load() {
                Ok(driver) if (driver.get_error_name)(self, &mut name) == Self::SUCCESS => {
                    CStr::from_ptr(name).to_string_lossy().into_owned()
                }
                _ => format!("error {}", self.0),
            }
        }
    }
}

pub(super) const EVENT_DISABLE_TIMING: u32 = 2;
pub(super) const MEMORY_OPAQUE_FD: u32 = 1;
pub(super) const MEMORY_DEDICATED: u32 = 1;
pub(super) const SEMAPHORE_TIMELINE_FD: u32 = 9;

/// The union of operating systems' handles, whose largest member is two pointers.
#[derive(Default)]
#[repr(C)]
pub(super) struct OsHandle {
    fd: i32,
    padding: u32,
    rest: usize,
}

impl OsHandle {
    pub fn fd(fd: i32) -> Self {
        Self { fd, ..Self::default() }
    }
}

/// `CUDA_EXTERNAL_MEMORY_HANDLE_DESC`.
#[derive(Default)]
#[repr(C)]
pub(super) struct MemoryDesc {
    pub kind: u32,
    pub handle: OsHandle,
    pub size: u64,
    pub flags: u32,
    pub reserved: [u32; 16],
}

/// `CUDA_EXTERNAL_MEMORY_BUFFER_DESC`.
#[derive(Default)]
#[repr(C)]
pub(super) struct MappingDesc {
    pub offset: u64,
    pub size: u64,
    pub flags: u32,
    pub reserved: [u32; 16],
}

/// `CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC`.
#[derive(Default)]
#[repr(C)]
pub(super) struct SemaphoreDesc {
    pub kind: u32,
    pub handle: OsHandle,
    pub flags: u32,
    pub reserved: [u32; 16],
}

/// `CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS` and `CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS`, which differ
/// only in fields that a timeline leaves at zero.
#[derive(Default)]
#[repr(C)]
pub(super) struct SemaphoreParams {
    pub value: u64,
    pub other_kinds: [u64; 8],
    pub flags: u32,
    pub reserved: [u32; 16],
}

#[cfg(target_pointer_width = "64")]
const _: () = {
    use std::mem::offset_of;
    assert!(size_of::<MemoryDesc>() == 104 && offset_of!(MemoryDesc, handle) == 8);
    assert!(offset_of!(MemoryDesc, size) == 24 && offset_of!(MemoryDesc, flags) == 32);
    assert!(size_of::<MappingDesc>() == 88);
    assert!(size_of::<SemaphoreDesc>() == 96 && offset_of!(SemaphoreDesc, flags) == 24);
    assert!(size_of::<SemaphoreParams>() == 144 && offset_of!(SemaphoreParams, flags) == 72);
};

macro_rules! driver_functions {
    ($($field:ident = $symbol:ident($($argument:ty),*);)*) => {
        /// The driver's functions.
        pub(super) struct Driver {
            $(pub $field: unsafe extern "C" fn($($argument),*) -> Status,)*
            /// It came with CUDA 12.5.
            pub record_context: Option<unsafe extern "C" fn(Handle, Handle) -> Status>,
            _library: Library,
        }

        impl Driver {
            fn from_library(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: these are the signatures in `cuda.h`, and the library stays with them.
                unsafe {
                    Ok(Self {
                        $($field: *library.get(stringify!($symbol).as_bytes())?,)*
                        record_context: library.get(b"cuCtxRecordEvent").ok().map(|found| *found),
                        _library: library,
                    })
                }
            }
        }
    };
}

driver_functions! {
    init = cuInit(u32);
    get_error_name = cuGetErrorName(Status, *mut *const c_char);
    get_device_count = cuDeviceGetCount(*mut i32);
    get_device = cuDeviceGet(*mut i32, i32);
    get_device_uuid = cuDeviceGetUuid_v2(*mut [u8; 16], i32);
    retain_primary_context = cuDevicePrimaryCtxRetain(*mut Handle, i32);
    get_current_device = cuCtxGetDevice(*mut i32);
    push_context = cuCtxPushCurrent_v2(Handle);
    pop_context = cuCtxPopCurrent_v2(*mut Handle);
    synchronize_context = cuCtxSynchronize();
    get_stream_id = cuStreamGetId(Handle, *mut u64);
    get_capture_status = cuStreamIsCapturing(Handle, *mut u32);
    create_event = cuEventCreate(*mut Handle, u32);
    record_event = cuEventRecord(Handle, Handle);
    query_event = cuEventQuery(Handle);
    wait_for_event = cuStreamWaitEvent(Handle, Handle, u32);
    allocate = cuMemAlloc_v2(*mut u64, usize);
    free = cuMemFree_v2(u64);
    copy = cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle);
    import_memory = cuImportExternalMemory(*mut Handle, *const MemoryDesc);
    map_memory = cuExternalMemoryGetMappedBuffer(*mut u64, Handle, *const MappingDesc);
    destroy_memory = cuDestroyExternalMemory(Handle);
    import_semaphore = cuImportExternalSemaphore(*mut Handle, *const SemaphoreDesc);
    signal_semaphores = cuSignalExternalSemaphoresAsync(*const Handle, *const SemaphoreParams, u32, Handle);
    wait_for_semaphores = cuWaitExternalSemaphoresAsync(*const Handle, *const SemaphoreParams, u32, Handle);
    destroy_semaphore = cuDestroyExternalSemaphore(Handle);
}

const LIBRARY: &str = "libcuda.so.1";

impl Driver {
    /// Loads and initializes the driver.
    pub fn start() -> Result<&'static Self> {
        let driver = Self::load()?;
        // SAFETY: the call may be made any number of times.
        match unsafe { (driver.init)(0) } {
            Status::SUCCESS => Ok(driver),
            status => Err(Error::NoCuda(format!("its driver does not start ({})", status.name()))),
        }
    }

    /// The driver, if something else in the process has loaded it. It may not be initialized.
    pub fn already_loaded() -> Option<&'static Self> {
        is_loaded().then(Self::load)?.ok()
    }

    fn load() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Driver, String>> = OnceLock::new();
        let load = || {
            if !cfg!(target_os = "linux") {
                return Err("sharing with it needs Linux".into());
            }
            // SAFETY: NVIDIA's library may be loaded at any time.
            let library = unsafe { Library::new(LIBRARY) }
                .map_err(|error| format!("its driver does not load ({error})"))?;
            Self::from_library(library)
                .map_err(|error| format!("its driver is older than version 525 ({error})"))
        };
        DRIVER.get_or_init(load).as_ref().map_err(|cause| Error::NoCuda(cause.clone()))
    }

    /// The `CUdevice` of each card that CUDA sees, by ordinal.
    pub fn devices(&self) -> Result<Vec<i32>> {
        let mut count = 0;
        // SAFETY: a query.
        unsafe { (self.get_device_count)(&mut count) }.during("count its devices")?;
        let device = |ordinal| {
            let mut device = 0;
            // SAFETY: a query.
            unsafe { (self.get_device)(&mut device, ordinal) }.during("find a device")?;
            Ok(device)
        };
        (0..count).map(device).collect()
    }

    /// A device's UUID, in the form of [`Adapter::uuid`](crate::Adapter::uuid).
    pub fn uuid(&self, device: i32) -> Result<String> {
        let mut uuid = [0; 16];
        // SAFETY: a query.
        unsafe { (self.get_device_uuid)(&mut uuid, device) }.during("identify a device")?;
        Ok(crate::vulkan::physical_device::hyphenated(uuid))
    }

    /// The device of the calling thread's current context, if it has one.
    pub fn current_device(&self) -> Option<i32> {
        let mut device = 0;
        // SAFETY: a query, which fails if the driver is not initialized.
        (unsafe { (self.get_current_device)(&mut device) } == Status::SUCCESS).then_some(device)
    }
}

#[cfg(target_os = "linux")]
fn is_loaded() -> bool {
    use libloading::os::unix::{Library, RTLD_LAZY};
    const RTLD_NOLOAD: i32 = 4;
    // SAFETY: nothing is loaded, so no code runs.
    unsafe { Library::open(Some(LIBRARY), RTLD_LAZY | RTLD_NOLOAD) }.is_ok()
}

#[cfg(not(target_os = "linux"))]
fn is_loaded() -> bool {
    false
}
