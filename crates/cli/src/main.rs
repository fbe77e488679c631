//! The `pyrolith` command: arguments in, library calls out.

mod arguments;
mod commands;
mod failure;
mod framing;
mod normalize;
mod output;
mod posing;
mod reading;
mod settings;
mod showcase;
mod subject;
mod values;

use std::process::ExitCode;
use std::time::Instant;

use crate::arguments::{Arguments, Command};

fn main() -> ExitCode {
    let started = Instant::now();
    let arguments = Arguments::from_command_line();
    let log = output::start_logging(arguments.verbose);
    let outcome = match &arguments.command {
        None => commands::view::run_or_render(&arguments.view, log),
        Some(Command::View(view)) => commands::view::run(view, log),
        Some(Command::Render(render)) => commands::render::run(&render.options, &render.output),
        Some(Command::Info(info)) => commands::info::run(info),
        Some(Command::Convert(convert)) => commands::convert::run(convert),
        Some(Command::Doctor(doctor)) => commands::doctor::run(doctor),
        Some(Command::Bench(bench)) => commands::bench::run(bench, started),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            tracing::error!("{failure}");
            failure.exit_code()
        }
    }
}
