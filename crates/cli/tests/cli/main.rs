//! The command as users run it, always under validation.

mod commands;
mod formats;
mod pictures;
mod samples;
mod start_up;
mod support;
#[cfg(target_os = "linux")]
mod window;
#[cfg(target_os = "linux")]
mod x11;
