//! Notices that a scene file has changed on disk.

use std::path::Path;

/// A hash of a file's bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Revision(pub u64);

impl Revision {
    /// The revision of a readable scene file. A model has none, since it is never written to.
    pub fn of(path: &Path) -> Option<Self> {
        if !pyrolith::Document::is_scene_file(path) || !path.is_file() {
            return None;
        }
        Some(Self(stable_hash(&std::fs::read(path).ok()?)))
    }
}

/// Bernstein's hash, which is the same in every release.
pub(super) fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(5381, |hash, &byte| hash.wrapping_mul(33) ^ u64::from(byte))
}
