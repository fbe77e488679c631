//! An error inside a file. It gathers its location as it propagates, and the file's name at the
//! top.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::{Error, InvalidGeometry, Limit};

pub(crate) type Result<T> = std::result::Result<T, LoadError>;

#[derive(Clone, Debug)]
pub(crate) struct LoadError(Box<(Kind, String)>);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Broken,
    Unreadable,
    ReadFailed,
    Unsupported { remedy: &'static str },
    TooLarge { limit: Limit, allowed: u64 },
    NoSuchScene,
}

impl LoadError {
    /// Another file, which this one names, cannot be read.
    pub fn unreadable(cause: String) -> Self {
        Self(Box::new((Kind::Unreadable, cause)))
    }

    /// This file was opened, and then could not be read.
    pub fn read_failed(cause: io::Error) -> Self {
        Self(Box::new((Kind::ReadFailed, cause.to_string())))
    }

    pub fn unsupported(cause: impl Into<String>, remedy: &'static str) -> Self {
        Self(Box::new((Kind::Unsupported { remedy }, cause.into())))
    }

    pub fn too_large(cause: String, limit: Limit, allowed: u64) -> Self {
        Self(Box::new((Kind::TooLarge { limit, allowed }, cause)))
    }

    pub fn no_such_scene(wanted: &str, known: &str) -> Self {
        Self(Box::new((Kind::NoSuchScene, format!("{wanted:?}. It has: {known}"))))
    }

    pub fn at(mut self, place: impl Display) -> Self {
        self.0.1 = format!("{place}: {}", self.0.1);
        self
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.0.0, Kind::Broken)
    }

    /// The text of a warning, for a part that the model can do without. An exceeded limit stays an
    /// error.
    pub fn into_warning(self) -> Result<String> {
        match self.0.0 {
            Kind::TooLarge { .. } => Err(self),
            Kind::Unsupported { remedy } => {
                Ok(format!("{}, which is not supported ({remedy})", self.0.1))
            }
            _ => Ok(self.0.1),
        }
    }

    pub fn in_file(self, path: &Path) -> Error {
        let path = path.into();
        let (kind, cause) = *self.0;
        match kind {
            Kind::Broken => Error::Broken { path, cause },
            Kind::Unreadable => Error::Incomplete { path, cause },
            Kind::ReadFailed => Error::Read { path, cause: io::Error::other(cause) },
            Kind::Unsupported { remedy } => Error::Unsupported { path, cause, remedy },
            Kind::TooLarge { limit, allowed } => Error::TooLarge { path, cause, limit, allowed },
            Kind::NoSuchScene => Error::NoSuchScene { path, cause },
        }
    }
}

impl From<String> for LoadError {
    #[cold]
    fn from(cause: String) -> Self {
        Self(Box::new((Kind::Broken, cause)))
    }
}

impl From<&str> for LoadError {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

impl From<InvalidGeometry> for LoadError {
    fn from(cause: InvalidGeometry) -> Self {
        cause.to_string().into()
    }
}

/// A [`LoadError`] for a file that breaks its format's rules.
macro_rules! broken {
    ($($cause:tt)+) => {
        $crate::loading::LoadError::from(format!($($cause)+))
    };
}
pub(crate) use broken;

/// Collects parallel results, and reports the first error by index, so that it does not depend on
/// the threads.
pub(crate) fn collect_in_order<T: Send>(
    results: impl rayon::iter::ParallelIterator<Item = Result<T>>,
) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

impl Display for LoadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.1)
    }
}
