//! Reads the formats that hold nothing but points: LAS and LAZ, PCD, and columns of text.

mod cloud;
#[cfg(feature = "las")]
pub(super) mod las;
pub(super) mod pcd;
mod rows;
pub(super) mod xyz;

use crate::loading::{LoadError, broken};

fn truncated(found: u64, declared: u64) -> LoadError {
    broken!("it is truncated: it holds {found} of its {declared} points")
}
