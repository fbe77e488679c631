//! Reading and writing whole files.

use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

/// Refuses devices and pipes, which could block or never end.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    std::fs::read(path)
}

/// Readers see the old file or the new one, never a part.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new(""));
        // Made as any other file is, so that it gets the user's usual permissions.
        let create = |path: &Path| std::fs::File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(".pyrolith-").make_in(folder, create)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|source| Error::Write { path: path.into(), source })
}
