//! Reading and writing whole files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use parking_lot::Mutex;

use crate::loading::{self, Fault};
use crate::{Error, Result};

/// A regular file. Nothing beyond its stated length is read, since some in `/proc` never end.
pub(crate) struct OpenFile {
    file: Mutex<File>,
    pub length: u64,
}

/// Refuses devices and pipes, which could block or never end.
pub(crate) fn open(path: &Path) -> io::Result<OpenFile> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(OpenFile { file: File::open(path)?.into(), length: metadata.len() })
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = open(path).and_then(OpenFile::read_all);
    bytes.map_err(|source| Error::Read { path: path.into(), source })
}

impl OpenFile {
    pub fn read_all(self) -> io::Result<Vec<u8>> {
        self.read(0..self.length)
    }

    pub fn read_range(&self, range: Range<u64>) -> loading::Result<Vec<u8>> {
        self.read(range).map_err(|error| Fault::unreadable(format!("reading failed: {error}")))
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let (mut bytes, length) = (Vec::new(), range.end - range.start);
        bytes.try_reserve_exact(length as usize)?;
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(range.start))?;
        if (&*file).take(length).read_to_end(&mut bytes)? as u64 != length {
            return Err(io::Error::other("it became shorter while it was read"));
        }
        Ok(bytes)
    }
}

/// Readers see the old file or the new one, never a part.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new(""));
        // Made as any other file is, so that it gets the user's usual permissions.
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(".pyrolith-").make_in(folder, create)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|source| Error::Write { path: path.into(), source })
}
