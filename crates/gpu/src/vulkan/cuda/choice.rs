//! Matches CUDA's devices and adapters by UUID, since the two APIs number them differently.

use super::driver::Driver;
use super::exported::EXTENSIONS;
use crate::{Device, DeviceOptions, Error, Result};

/// The number in CUDA of the card that `device` runs on, or [`Error::NoCuda`] if they cannot share it.
pub fn ordinal_of(device: &Device) -> Result<u32> {
    let adapter = device.adapter();
    let refuse = |reason: &str| Error::NoCuda(format!("{} {reason}", adapter.name));
    if !adapter.is_nvidia() {
        return Err(refuse("is not an NVIDIA GPU"));
    }
    let driver = Driver::start()?;
    if !EXTENSIONS.iter().all(|name| adapter.has_extension(&name.to_string_lossy())) {
        return Err(refuse("cannot export memory and semaphores"));
    }
    let ordinal = (driver.devices()?.into_iter())
        .position(|device| driver.uuid(device).is_ok_and(|uuid| uuid == adapter.uuid))
        .ok_or_else(|| refuse("is hidden from it, as by CUDA_VISIBLE_DEVICES"))?;
    Ok(ordinal as u32)
}

/// Replaces a request for `cuda` or `cuda:N` with that card's UUID. With no request, it prefers the
/// card of the calling thread's CUDA context.
pub(in crate::vulkan) fn with_cuda_card(options: &DeviceOptions) -> Result<DeviceOptions> {
    let mut options = options.clone();
    match &options.adapter {
        None => {
            options.preferred_uuid = Driver::already_loaded()
                .and_then(|driver| driver.uuid(driver.current_device()?).ok());
        }
        Some(text) if text == "cuda" => {
            let driver = Driver::start()?;
            let device = driver.current_device().map_or_else(|| device(driver, 0), Ok)?;
            options.adapter = Some(driver.uuid(device)?);
        }
        Some(text) => {
            if let Some(Ok(ordinal)) = text.strip_prefix("cuda:").map(str::parse) {
                let driver = Driver::start()?;
                options.adapter = Some(driver.uuid(device(driver, ordinal)?)?);
            }
        }
    }
    Ok(options)
}

/// The `CUdevice` with this ordinal.
pub(super) fn device(driver: &Driver, ordinal: u32) -> Result<i32> {
    let devices = driver.devices()?;
    devices.get(ordinal as usize).copied().ok_or_else(|| {
        Error::NoCuda(format!("there is no cuda:{ordinal} among its {} devices", devices.len()))
    })
}
