//! Captures for RenderDoc, where the program was started from it.

use std::ffi::c_void;
use std::ptr::null_mut;

use renderdoc_sys::{RENDERDOC_API_1_1_2 as Api, eRENDERDOC_API_Version_1_1_2 as VERSION};

use crate::{Device, Error, Result};

impl Device {
    /// Has RenderDoc capture the next frame that is presented.
    pub fn capture_next_frame(&self) -> Result<()> {
        let trigger = api().and_then(|api| api.TriggerCapture).ok_or(Error::NoRenderDoc)?;
        // SAFETY: RenderDoc allows this call at any time.
        unsafe { trigger() };
        Ok(())
    }

    /// Has RenderDoc capture what `work` submits. It needs no window.
    pub fn capture<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let calls = api().and_then(|api| api.StartFrameCapture.zip(api.EndFrameCapture));
        let (start, end) = calls.ok_or(Error::NoRenderDoc)?;
        let instance = ash::vk::Handle::as_raw(self.context.raw.instance.raw.handle());
        // SAFETY: an instance points to its dispatch table, by which RenderDoc knows it.
        let key = unsafe { *(instance as *const *mut c_void) };
        // SAFETY: a null window stands for any, or none.
        unsafe { start(key, null_mut()) };
        let result = work();
        // SAFETY: as above.
        unsafe { end(key, null_mut()) };
        Ok(result)
    }
}

fn api() -> Option<&'static Api> {
    type GetApi = unsafe extern "C" fn(version: u32, api: *mut *mut c_void) -> i32;
    let (library, mut api) = (attached_library()?, null_mut());
    // SAFETY: this is the function's documented signature. What it gives lasts as long as the
    // library, which was loaded before us and stays.
    unsafe {
        library.get::<GetApi>(b"RENDERDOC_GetAPI").ok()?(VERSION as _, &mut api);
        api.cast::<Api>().as_ref()
    }
}

#[cfg(target_os = "linux")]
fn attached_library() -> Option<libloading::Library> {
    use libloading::os::unix::{Library, RTLD_NOW};
    const RTLD_NOLOAD: i32 = 4;
    // SAFETY: nothing is loaded, so no code runs.
    unsafe { Library::open(Some("librenderdoc.so"), RTLD_NOW | RTLD_NOLOAD) }.ok().map(Into::into)
}

#[cfg(windows)]
fn attached_library() -> Option<libloading::Library> {
    libloading::os::windows::Library::open_already_loaded("renderdoc.dll").ok().map(Into::into)
}

#[cfg(not(any(target_os = "linux", windows)))]
fn attached_library() -> Option<libloading::Library> {
    None
}
