//! Many files to a data set: images with their ground truth, written by supervised workers, and a
//! manifest to resume from.
//!
//! It serves the `pyrolith` command and the Python module, and its interface may change with them.

mod contact_sheet;
pub mod dataset;
mod error;
mod inputs;
mod manifest;
mod parallel;
mod supervisor;
mod warnings;
pub mod worker;

pub use contact_sheet::contact_sheet;
pub use error::{Error, Result};
pub use inputs::{Input, Shard, find_inputs, stable_hash};
pub use manifest::{Entry, Manifest, Outcome};
pub use parallel::in_parallel;
pub use supervisor::Supervisor;
pub use warnings::collect_warnings;
