//! The key that has RenderDoc capture a frame.

use pyrolith_gpu::Device;

use crate::{Input, Key};

/// Has RenderDoc capture the next frame, in every window of this crate. Where the program was not
/// started from RenderDoc, it only logs that.
const CAPTURE_KEY: Key = Key::F9;

/// Returns whether a capture was asked for.
pub(crate) fn capture_on_key(input: &Input, device: &Device) -> bool {
    if !input.pressed(CAPTURE_KEY) {
        return false;
    }
    match device.capture_next_frame() {
        Ok(()) => tracing::info!("RenderDoc captures the next frame"),
        Err(error) => {
            tracing::warn!("{error}");
            return false;
        }
    }
    true
}
