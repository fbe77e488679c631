//! Turns many files into a data set. Supervised worker processes write the pictures and their ground
//! truth, and a manifest records what is done, so that a run can resume.
//!
//! The crate serves the `pyrolith` command and the Python module, and its interface may change with them.

mod commit;
mod contact_sheet;
pub mod dataset;
mod entry;
mod error;
mod folder;
mod inputs;
mod manifest;
mod migration;
mod naming;
mod ownership;
mod parallel;
mod provenance;
mod review;
mod supervisor;
mod warnings;
pub mod worker;

pub use contact_sheet::contact_sheet;
pub use entry::{Entry, Outcome};
pub use error::{Error, Result};
pub use inputs::{Input, SearchResult, Shard, find_inputs, stable_hash};
pub use manifest::{Manifest, Plan};
pub use parallel::in_parallel;
pub use review::{Flag, Review};
pub use supervisor::Supervisor;
pub use warnings::collect_warnings;
