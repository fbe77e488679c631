//! Intel's Open Image Denoise 2, on the CPU. The library is loaded when it is first needed.
//!
//! The library is trusted as any native code is: the first one of its name on the system's library
//! path runs in this process.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::OnceLock;

use libloading::Library;

const LIBRARY: &str = cfg_select! {
    windows => "OpenImageDenoise.dll",
    target_os = "macos" => "libOpenImageDenoise.2.dylib",
    _ => "libOpenImageDenoise.so.2",
};
const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;

/// An image's pixels, row after row. The fourth component of each pixel is left alone.
pub type Pixels = [[f32; 4]];

/// Why an image could not be denoised.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The library could not be loaded.
    #[error(
        "denoising needs Open Image Denoise 2: {0}. Install it (openimagedenoise on conda-forge and Arch, oidn on \
         Fedora, or from openimagedenoise.org), and put its folder on the library path"
    )]
    Missing(String),
    /// The library reported this error.
    #[error("Open Image Denoise failed: {0}. Render without denoising")]
    Failed(String),
}

type Object = *mut c_void;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "they are the library's names")]
        struct Functions {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Functions {
            fn load() -> Result<Self, libloading::Error> {
                // SAFETY: the library is trusted, these are the signatures of its version 2, and it
                // stays loaded for as long as they do.
                unsafe {
                    let library = Library::new(LIBRARY)?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    oidnNewDevice(c_int) -> Object;
    oidnCommitDevice(Object);
    oidnGetDeviceError(Object, *mut *const c_char) -> c_int;
    oidnReleaseDevice(Object);
    oidnNewFilter(Object, *const c_char) -> Object;
    oidnSetSharedFilterImage(Object, *const c_char, *mut c_void, c_int, usize, usize, usize, usize, usize);
    oidnSetFilterBool(Object, *const c_char, bool);
    oidnSetFilterFloat(Object, *const c_char, f32);
    oidnCommitFilter(Object);
    oidnExecuteFilter(Object);
    oidnReleaseFilter(Object);
}

/// The loaded library.
#[derive(Clone, Copy)]
pub struct Denoiser(&'static Functions);

impl Denoiser {
    /// Loads the library from where the system looks for libraries.
    pub fn load() -> Result<Self, Error> {
        static LOADED: OnceLock<Result<Functions, String>> = OnceLock::new();
        let loaded = LOADED.get_or_init(|| Functions::load().map_err(|error| error.to_string()));
        loaded.as_ref().map(Self).map_err(|cause| Error::Missing(cause.clone()))
    }

    /// Denoises linear `light` in place, guided by the albedo and the normal of each pixel.
    ///
    /// `input_scale` brings white to about 1. Without a scale the library picks one, which would
    /// differ among the tiles of one picture.
    ///
    /// # Panics
    /// If an image does not have `size` pixels.
    pub fn denoise(
        self,
        size: [u32; 2],
        light: &mut Pixels,
        albedo: &Pixels,
        normals: &Pixels,
        input_scale: Option<f32>,
    ) -> Result<(), Error> {
        let [width, height] = size.map(|side| side as usize);
        assert_eq!([light.len(), albedo.len(), normals.len()], [width * height; 3]);
        let (api, light) = (self.0, light.as_mut_ptr());
        let images = [
            (c"color", light),
            (c"output", light),
            (c"albedo", albedo.as_ptr().cast_mut()),
            (c"normal", normals.as_ptr().cast_mut()),
        ];
        // SAFETY: each image has its pixels, and only the output is written, before this returns. The
        // library takes a null object as an error, and its message lives until the next call.
        unsafe {
            let device = (api.oidnNewDevice)(DEVICE_TYPE_CPU);
            (api.oidnCommitDevice)(device);
            let filter = (api.oidnNewFilter)(device, c"RT".as_ptr());
            for (name, pixels) in images {
                (api.oidnSetSharedFilterImage)(
                    filter,
                    name.as_ptr(),
                    pixels.cast(),
                    FORMAT_FLOAT3,
                    width,
                    height,
                    0,
                    size_of::<[f32; 4]>(),
                    0,
                );
            }
            (api.oidnSetFilterBool)(filter, c"hdr".as_ptr(), true);
            if let Some(scale) = input_scale {
                (api.oidnSetFilterFloat)(filter, c"inputScale".as_ptr(), scale);
            }
            (api.oidnCommitFilter)(filter);
            (api.oidnExecuteFilter)(filter);
            let mut message = std::ptr::null();
            let outcome = if (api.oidnGetDeviceError)(device, &mut message) == 0 {
                Ok(())
            } else if message.is_null() {
                Err(Error::Failed("it gave no cause".into()))
            } else {
                Err(Error::Failed(CStr::from_ptr(message).to_string_lossy().into_owned()))
            };
            (api.oidnReleaseFilter)(filter);
            (api.oidnReleaseDevice)(device);
            outcome
        }
    }
}

impl std::fmt::Debug for Denoiser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Denoiser").finish_non_exhaustive()
    }
}
