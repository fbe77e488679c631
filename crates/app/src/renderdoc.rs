//! The key that has RenderDoc capture a frame.

use pyrolith_gpu::Device;

use crate::{Input, Key};

/// The key that has RenderDoc capture the next frame, in every window of this crate. If the program
/// was not started from RenderDoc, the key only logs a warning.
const CAPTURE_KEY: Key = Key::F9;

/// Asks for a capture if the key was pressed, and returns whether one will be made.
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
