//! Keeps apart calls that Vulkan allows at once, but that fail together, even on different devices.
//!
//! - NVIDIA's driver takes its global lock and then CUDA's to make a device, and the two in the other
//!   order to trace rays, which deadlocks.
//! - To find a function, name an object or make a swapchain, the loader (1.4.309, for one) walks its
//!   list of all devices with no lock, and crashes if that changes meanwhile.
//!
//! No function here may be called within another.

use parking_lot::RwLock;

static LOCK: RwLock<()> = RwLock::new(());

/// Runs a call that loads or unloads a driver, or makes or destroys an instance or a device.
pub(super) fn exclusive<T>(call: impl FnOnce() -> T) -> T {
    let _guard = LOCK.write();
    call()
}

/// Runs a call that may reach the driver's ray tracer or the loader's list of devices. Any number
/// of these run at once.
pub(super) fn shared<T>(call: impl FnOnce() -> T) -> T {
    let _guard = LOCK.read();
    call()
}
