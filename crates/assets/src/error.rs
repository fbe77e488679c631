//! Failures that name the file, the cause and the remedy.

use std::io;
use std::path::PathBuf;

use crate::Limit;

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be opened or read.
    #[error("cannot read {path:?}: {cause}. Check the path and its permissions")]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The file breaks the rules of its format.
    #[error("{path:?} is broken: {cause}. Export or download it again")]
    #[non_exhaustive]
    Broken {
        /// The file.
        path: PathBuf,
        /// The place in the file, and what is wrong there.
        cause: String,
    },
    /// The file needs another that cannot be read.
    #[error("{path:?} is incomplete: {cause}. Keep a model together with the files that it names")]
    #[non_exhaustive]
    Incomplete {
        /// The file.
        path: PathBuf,
        /// The file that it names, and why that cannot be read.
        cause: String,
    },
    /// The file goes beyond a limit.
    #[error(
        "{path:?} is too large: {cause}. If the file is sound, raise the limit {limit} from {allowed}"
    )]
    #[non_exhaustive]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// The place in the file, and the size that it declares.
        cause: String,
        /// The limit to raise.
        limit: Limit,
        /// The limit's value.
        allowed: u64,
    },
    /// The file lacks the scene that was asked for.
    #[error("{path:?} has no scene {cause}")]
    #[non_exhaustive]
    NoSuchScene {
        /// The file.
        path: PathBuf,
        /// The scene that was asked for, and those that there are.
        cause: String,
    },
    /// The file needs something that Pyrolith lacks.
    #[error("{path:?} is not supported: {cause}. {remedy}")]
    #[non_exhaustive]
    Unsupported {
        /// The file.
        path: PathBuf,
        /// The feature that the file needs.
        cause: String,
        /// How to get a file that works.
        remedy: &'static str,
    },
    /// The file could not be written. Whatever was there before is intact.
    #[error(
        "cannot write {path:?}: {cause}. Check that its folder exists, is writable and has room"
    )]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// The operating system's or the encoder's error.
        cause: io::Error,
    },
}

/// `main` prints the error that it returns through `Debug`, so this must give the remedy too.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
