//! Accounts for memory before it is taken, so that a small file cannot fill the machine.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Limit, LoadContext, LoadError, Result};

/// What any model may expand to, however small its files are.
const FREE_BYTES: u64 = 512 << 20;
/// How much further than other data compressed data may expand. With the default limit that is
/// about the best ratio that deflate has.
const COMPRESSED_FACTOR: u64 = 8;

#[derive(Default)]
pub(super) struct Budget {
    /// The size of the model's files. Readers find all that they use before they decode any, or
    /// the outcome would depend on the order of threads.
    file_bytes: AtomicU64,
    decoded_bytes: AtomicU64,
    expanded_bytes: AtomicU64,
    decompressed_bytes: AtomicU64,
}

impl Budget {
    pub fn add_file(&self, bytes: u64) {
        self.file_bytes.fetch_add(bytes, Relaxed);
    }
}

/// Adds `bytes` to `total` if they fit. Otherwise nothing is added, or another thread's next byte
/// would get the blame.
fn add_within(total: &AtomicU64, bytes: u64, most: u64) -> bool {
    total
        .fetch_update(Relaxed, Relaxed, |total| total.checked_add(bytes).filter(|&sum| sum <= most))
        .is_ok()
}

impl LoadContext<'_> {
    /// Accounts for arrays or instances, which many parts of a file can make of the same bytes.
    pub fn reserve(&self, count: usize, bytes_each: usize, what: impl Display) -> Result<()> {
        self.charge(&self.state.budget.expanded_bytes, 1, count, bytes_each, what)
    }

    /// Accounts for what a decoder makes of an image or of compressed data.
    pub fn reserve_decompressed(
        &self,
        count: usize,
        bytes_each: usize,
        what: impl Display,
    ) -> Result<()> {
        self.charge(
            &self.state.budget.decompressed_bytes,
            COMPRESSED_FACTOR,
            count,
            bytes_each,
            what,
        )
    }

    /// The most that [`reserve_decompressed`](Self::reserve_decompressed) would still grant, for a
    /// library that keeps to a limit by itself.
    #[cfg(feature = "fbx")]
    pub fn spare_decompressed_bytes(&self) -> usize {
        let Budget { decoded_bytes, decompressed_bytes, .. } = &self.state.budget;
        let spare = |most: u64, taken: &AtomicU64| most.saturating_sub(taken.load(Relaxed));
        let decoded = spare(self.options.allowed(Limit::DecodedBytes), decoded_bytes);
        let expanded = spare(self.most_expanded(COMPRESSED_FACTOR), decompressed_bytes);
        decoded.min(expanded).try_into().unwrap_or(usize::MAX)
    }

    fn most_expanded(&self, factor: u64) -> u64 {
        let allowed = self.options.allowed(Limit::Expansion);
        match self.state.budget.file_bytes.load(Relaxed) {
            // An image that is loaded by itself has no files counted, and its own limit.
            0 => u64::MAX,
            files => {
                files.saturating_mul(allowed).saturating_mul(factor).saturating_add(FREE_BYTES)
            }
        }
    }

    fn charge(
        &self,
        account: &AtomicU64,
        factor: u64,
        count: usize,
        bytes_each: usize,
        what: impl Display,
    ) -> Result<()> {
        let bytes = (count as u64).saturating_mul(bytes_each as u64);
        let allowed = self.options.allowed(Limit::Expansion);
        let files = self.state.budget.file_bytes.load(Relaxed);
        let most = self.most_expanded(factor);
        let most_decoded = self.options.allowed(Limit::DecodedBytes);
        if !add_within(&self.state.budget.decoded_bytes, bytes, most_decoded) {
            let cause = format!("with {count} more {what}, it takes too much memory");
            return Err(LoadError::too_large(cause, Limit::DecodedBytes, most_decoded));
        }
        if !add_within(account, bytes, most) {
            self.state.budget.decoded_bytes.fetch_sub(bytes, Relaxed);
            let cause = format!("with {count} more {what}, its {files} bytes would expand too far");
            return Err(LoadError::too_large(cause, Limit::Expansion, allowed));
        }
        Ok(())
    }
}
