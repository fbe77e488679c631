//! What the tests of several crates share.

mod gltf;
#[expect(missing_docs, reason = "the names are the documentation")]
pub mod program;
mod splats;
mod validator;
#[expect(missing_docs, reason = "the names are the documentation")]
pub mod wayland;
#[expect(missing_docs, reason = "the names are the documentation")]
pub mod x11;

use std::io::Write;
use std::path::{Path, PathBuf};

use pyrolith_gpu::{Device, DeviceOptions, Feature, Swapchain, Validation};

pub use self::gltf::Gltf;
pub use self::splats::WorldSplat;
pub use self::validator::gltf_errors;

/// Runs `test` on a device of its own, under validation and synchronization validation.
///
/// # Panics
/// If there is no driver or no validation layer, and on any error or leak that the layer reports.
pub fn with_device<T>(test: impl FnOnce(&Device) -> T) -> T {
    with_options(options(), test)
}

/// As [`with_device`], with ray-tracing pipelines, and ray queries if there are any.
pub fn with_rays<T>(test: impl FnOnce(&Device) -> T) -> T {
    with_options(
        options().require_feature(Feature::RayPipelines).prefer_feature(Feature::RayQueries),
        test,
    )
}

/// The options of [`with_device`]: validation, and no pipeline cache on disk.
pub fn options() -> DeviceOptions {
    DeviceOptions::default().validation(Validation::Required).pipeline_cache(None)
}

/// As [`with_device`], with more [`options`].
pub fn with_options<T>(options: DeviceOptions, test: impl FnOnce(&Device) -> T) -> T {
    let device = Device::new(&options).unwrap_or_else(|error| panic!("{error}"));
    let result = test(&device);
    drop(device);
    let errors = options.validation_log().errors();
    assert!(errors.is_empty(), "validation errors:\n{}", errors.join("\n\n"));
    result
}

/// As [`with_device`], with a swapchain on a headless surface.
pub fn with_swapchain(test: impl FnOnce(&Device, &mut Swapchain)) {
    let options = DeviceOptions::default().validation(Validation::Required);
    let (device, mut swapchain) =
        Device::with_headless_surface(&options).unwrap_or_else(|error| panic!("{error}"));
    test(&device, &mut swapchain);
    drop((device, swapchain));
    assert_eq!(options.validation_log().errors(), [""; 0]);
}

/// A file of the third-party test assets, or `None` with a notice where they are absent.
///
/// The assets are looked for in `PYROLITH_TEST_ASSETS`, or else in `shared/assets` beside the
/// checkout.
pub fn test_asset(relative: &str) -> Option<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/assets");
    let root = std::env::var_os("PYROLITH_TEST_ASSETS").map_or_else(beside, PathBuf::from);
    if !root.is_dir() {
        notice(&format!("no test assets, so no {relative}"));
        return None;
    }
    Some(root.join(relative))
}

/// Says that a check was skipped. Unlike `eprintln!`, this gets past the test harness's capture.
pub fn notice(why: &str) {
    let _ = writeln!(std::io::stderr(), "SKIPPED: {why}");
}
