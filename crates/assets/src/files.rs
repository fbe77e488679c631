//! Reading and writing whole files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use parking_lot::RwLock;

use crate::loading::{self, LoadError};
use crate::{Error, Result};

/// A file's metadata. The stamp differs once the file is written or replaced, or a link to it is
/// pointed elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// The file's size in bytes.
    pub length: u64,
    /// The time of the last write, since 1970.
    pub modified: Duration,
    /// The inode, and the seconds and nanoseconds of its last change, which no program can set back.
    pub inode: [u64; 3],
}

impl Stamp {
    /// The stamp of the file at `path`, or `None` if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            [metadata.ino(), metadata.ctime() as u64, metadata.ctime_nsec() as u64]
        };
        #[cfg(not(unix))]
        let inode = [0; 3];
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Self { length: metadata.len(), modified, inode })
    }
}

/// A regular file. Nothing beyond its stated length is read, since some in `/proc` never end.
pub(crate) struct OpenFile {
    file: RwLock<File>,
    pub length: u64,
}

/// Opens a regular file. Devices and pipes are refused, since they could block or never end.
pub(crate) fn open(path: &Path) -> io::Result<OpenFile> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(OpenFile { file: File::open(path)?.into(), length: metadata.len() })
}

/// The bytes of a regular file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = open(path).and_then(OpenFile::read_all);
    bytes.map_err(|cause| Error::Read { path: path.into(), cause })
}

impl OpenFile {
    pub fn read_all(self) -> io::Result<Vec<u8>> {
        self.read(0..self.length)
    }

    /// As [`read_all`](Self::read_all), for an importer.
    pub fn into_bytes(self) -> loading::Result<Vec<u8>> {
        self.read_range(0..self.length)
    }

    pub fn read_range(&self, range: Range<u64>) -> loading::Result<Vec<u8>> {
        self.read(range).map_err(LoadError::read_failed)
    }

    /// Fills `bytes` from `offset` on. On Unix, many threads can do so at once.
    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> loading::Result<()> {
        #[cfg(unix)]
        let outcome = std::os::unix::fs::FileExt::read_exact_at(&*self.file.read(), bytes, offset);
        #[cfg(not(unix))]
        let outcome = {
            let mut file = self.file.write();
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes))
        };
        outcome.map_err(LoadError::read_failed)
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let length = range.end - range.start;
        bytes.try_reserve_exact(length as usize)?;
        let mut file = self.file.write();
        file.seek(SeekFrom::Start(range.start))?;
        if (&*file).take(length).read_to_end(&mut bytes)? as u64 != length {
            return Err(io::Error::other("it became shorter while it was read"));
        }
        Ok(bytes)
    }
}

/// Replaces a file so that readers see the old contents or the new, never a part.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, |file| file.write_all(bytes))
}

/// Replaces a file whole or not at all, even in a power cut. This is for data that cannot be made
/// again.
pub fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, |file| file.write_all(bytes).and_then(|()| file.sync_all()))
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let write = || {
        // A link stays a link, and a file keeps its permissions.
        let path = path.canonicalize().ok().filter(|real| real.is_file()).unwrap_or(path.into());
        let folder = path.parent().unwrap_or(Path::new(""));
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(".pyrolith-").make_in(folder, create)?;
        fill(file.as_file_mut())?;
        if let Some(old) = path.metadata().ok().filter(|old| old.is_file()) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| Error::Write { path: path.into(), cause })
}

/// Creates a folder and any missing ancestors.
pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|cause| Error::Write { path: path.into(), cause })
}

/// The text of a file that is UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(text_of(&read(path)?))
}

/// Decodes UTF-8, or whatever a byte-order mark says.
pub fn text_of(bytes: &[u8]) -> String {
    crate::text::decode(bytes).into_owned()
}
