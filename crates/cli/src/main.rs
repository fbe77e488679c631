//! The `pyrolith` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let called = words.next().unwrap_or_default();
    let program = std::env::current_exe().map_or(called, Into::into);
    ExitCode::from(pyrolith_cli::run(&[program], &words.collect::<Vec<_>>()))
}
