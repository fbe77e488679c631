//! `pyrolith batch`.

mod keeping;
mod resuming;
mod running;
mod sequences_of_runs;
