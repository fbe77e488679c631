//! What it takes to keep the window system from failing with a panic.

use crate::Error;

pub(crate) fn check() -> Result<(), Error> {
    missing_for_display().map_or(Ok(()), |cause| Err(Error::NoDisplay(cause.into())))
}

/// winit panics without its keyboard libraries, so they are looked for first.
#[cfg(target_os = "linux")]
fn missing_for_display() -> Option<&'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_wayland = is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET");
    if !is_wayland && !is_set("DISPLAY") {
        Some("none is named in the environment")
    } else if xkbcommon_dl::xkbcommon_option().is_none() {
        Some("libxkbcommon is not installed")
    } else if !is_wayland && xkbcommon_dl::x11::xkbcommon_x11_option().is_none() {
        Some("libxkbcommon-x11 is not installed")
    } else {
        None
    }
}

#[cfg(not(target_os = "linux"))]
fn missing_for_display() -> Option<&'static str> {
    None
}

/// The driver may still present to a window that was destroyed from outside. winit would take the
/// X server's complaint for the answer to its own next request, and panic.
pub(crate) fn ignore_errors_of_a_vanished_window() {
    #[cfg(target_os = "linux")]
    winit::platform::x11::register_xlib_error_hook(Box::new(|_, _| true));
}

/// winit starts its messages with a path into its own source.
pub(crate) fn without_origin(error: &dyn std::error::Error) -> String {
    let message = error.to_string();
    let after_origin = message.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    after_origin.map_or(message.as_str(), |(_, cause)| cause).to_owned()
}
