//! The `pyrolith` command: arguments in, library calls out.
//!
//! This library serves the program and the Python module, and its interface may change with them.

mod arguments;
mod commands;
mod error;
mod inputs;
mod output;
mod reading;
mod showcase;
mod values;

use std::ffi::OsString;
use std::time::Instant;

use crate::arguments::{Arguments, Command};

/// Runs the command, and returns its exit status. `launcher` is a program and its first arguments
/// that run the same command again, and `args` are the arguments after those.
pub fn run(launcher: &[OsString], args: &[OsString]) -> u8 {
    let started = Instant::now();
    let (arguments, matches) = Arguments::parse_or_exit(args);
    let log = output::start_logging(arguments.verbose);
    let outcome = match &arguments.command {
        None => commands::view::run_or_render(&arguments.view, log),
        Some(Command::View(view)) => commands::view::run(view, log),
        Some(Command::Render(render)) => commands::render::run(
            render.file.as_deref(),
            &render.options,
            &render.sequence,
            &render.output,
        ),
        Some(Command::Batch(batch)) => commands::batch::run(batch, &matches, launcher, args),
        Some(Command::Info(info)) => commands::info::run(info),
        Some(Command::Convert(convert)) => commands::convert::run(convert),
        Some(Command::Doctor(doctor)) => commands::doctor::run(doctor),
        Some(Command::Bench(bench)) => commands::bench::run(bench, started),
        Some(Command::Completions { shell }) => commands::integrate::print_completions(*shell),
        Some(Command::Integrate { prefix }) => commands::integrate::run(prefix),
    };
    match outcome {
        Ok(()) => 0,
        Err(error) => {
            tracing::error!("{error}");
            error.exit_status()
        }
    }
}
