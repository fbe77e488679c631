//! The command as users run it, always under validation.

mod batch;
mod commands;
#[cfg(target_os = "linux")]
mod editor;
mod export;
mod formats;
mod interchange;
mod labels;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod ordinary;
mod overwriting;
mod pictures;
#[cfg(unix)]
mod read_bounds;
mod samples;
mod scenes;
mod sequences;
mod splat_placement;
mod start_up;
mod support;
#[cfg(target_os = "linux")]
mod window;
