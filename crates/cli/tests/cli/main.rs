//! The command as users run it, always under validation.

mod batch;
mod commands;
#[cfg(target_os = "linux")]
mod editor;
mod formats;
mod manual;
mod pictures;
mod samples;
mod scenes;
mod sequences;
mod start_up;
mod support;
#[cfg(target_os = "linux")]
mod window;
