//! The `pyrolith` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut args = std::env::args_os();
    let invoked_as = args.next().unwrap_or_default();
    let program = std::env::current_exe().map_or(invoked_as, Into::into);
    ExitCode::from(pyrolith_cli::run(&[program], &args.collect::<Vec<_>>()))
}
