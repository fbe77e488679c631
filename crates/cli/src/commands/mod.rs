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
use pyrolith::gpu::{Device, DeviceOptions, Validation, Version};

use crate::arguments::{GpuOptions, ViewOptions};
use crate::error::{Error, Result};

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
    for layer in &gpu.layer {
        options = options.layer(layer);
    }
    options
}

/// Runs `work`, which must drop its device. With `--validate`, any error or leak then fails the command.
fn with_gpu<T>(gpu: &GpuOptions, work: impl FnOnce(&DeviceOptions) -> Result<T>) -> Result<T> {
    let mut options = device_options(gpu);
    if let Some(adapter) = &gpu.gpu {
        options = options.adapter(adapter);
    }
    let result = work(&options)?;
    check_validation(gpu, &options)?;
    Ok(result)
}

fn check_validation(gpu: &GpuOptions, options: &DeviceOptions) -> Result<()> {
    if gpu.validate && !options.validation_log().errors().is_empty() {
        return Err(Error::Validation);
    }
    Ok(())
}

/// Runs `load` while a renderer starts on another thread. Also returns when the device was ready.
fn start_renderer_during<T>(
    device: &DeviceOptions,
    load: impl FnOnce() -> Result<T>,
) -> Result<(T, Renderer, Instant)> {
    std::thread::scope(|scope| {
        let starting = scope.spawn(|| {
            let device = Device::new(device)?;
            let ready = Instant::now();
            Ok::<_, Error>((Renderer::new(&device)?, ready))
        });
        let loaded = load()?;
        let (renderer, ready) =
            starting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok((loaded, renderer, ready))
    })
}

fn refuse_denoising(options: &ViewOptions) -> Result<()> {
    if options.settings.patch.get("denoise").is_some() {
        return Err(Error::Usage("--denoise is for stills. Use render or batch".into()));
    }
    Ok(())
}
