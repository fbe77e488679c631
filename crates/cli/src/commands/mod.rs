//! One module for each command, and the start-up that they share.

pub mod batch;
pub mod bench;
pub mod convert;
pub mod doctor;
pub mod info;
pub mod integrate;
pub mod render;
pub mod view;

use std::time::Instant;

use pyrolith::Renderer;
use pyrolith::gpu::{Device, DeviceOptions, Feature, Validation, Version};

use crate::arguments::{GpuOptions, ViewOptions};
use crate::error::{Error, Result};
use crate::staged_scene::{Purpose, StagedScene};
use crate::values::Integrator;

fn device_options(gpu: &GpuOptions) -> DeviceOptions {
    let [major, minor, patch] = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(|number| number.parse().unwrap_or(0));
    let mut options =
        DeviceOptions::default().application("pyrolith", Version::new(major, minor, patch));
    if gpu.validate {
        options = options.validation(Validation::Required);
    }
    if gpu.require_gpu {
        options = options.require_gpu();
    }
    gpu.layer.iter().fold(options, DeviceOptions::layer)
}

/// Runs `work`, which must drop its device. With `--validate`, any error or leak then fails it.
fn with_gpu<T>(gpu: &GpuOptions, work: impl FnOnce(&DeviceOptions) -> Result<T>) -> Result<T> {
    let options = gpu.gpu.iter().fold(device_options(gpu), DeviceOptions::adapter);
    let result = work(&options)?;
    check_validation(gpu, &options).map(|()| result)
}

fn check_validation(gpu: &GpuOptions, options: &DeviceOptions) -> Result<()> {
    if gpu.validate && !options.validation_log().errors().is_empty() {
        return Err(Error::Validation);
    }
    Ok(())
}

/// Ray tracing slows the start of a device, so it is left off unless it is needed.
fn with_ray_tracing_if_needed(device: &DeviceOptions, options: &ViewOptions) -> DeviceOptions {
    let traces = options.path.integrator == Some(Integrator::Path);
    if traces { device.clone().prefer_feature(Feature::RayPipelines) } else { device.clone() }
}

/// Loads the subject while the device starts. Also returns when the device was ready.
fn start_headless(
    options: &ViewOptions,
    device: &DeviceOptions,
    purpose: Purpose,
) -> Result<(StagedScene, Renderer, Instant)> {
    std::thread::scope(|scope| {
        let starting = scope.spawn(|| {
            let (device, ready) =
                (Device::new(&with_ray_tracing_if_needed(device, options))?, Instant::now());
            Ok::<_, Error>((Renderer::new(&device)?, ready))
        });
        let subject = StagedScene::load(options, purpose)?;
        let (mut renderer, ready) =
            starting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        renderer.start_rays_for(&subject.settings, device)?;
        Ok((subject, renderer, ready))
    })
}

fn refuse_denoising(options: &ViewOptions) -> Result<()> {
    match options.path.denoise {
        true => Err(Error::Usage("--denoise is for stills. Use render or batch".into())),
        false => Ok(()),
    }
}
