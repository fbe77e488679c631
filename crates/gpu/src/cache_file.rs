//! The file that keeps a driver's pipeline cache. Nothing here calls a driver.
//!
//! Drivers trust what they are given, so the file starts with a hash of the driver's identity and
//! the data. It is only ever replaced whole, so of two processes the later one wins.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Each edit of a shader adds to the cache, so a cache that has grown past this size is discarded.
const MAX_BYTES: usize = 128 << 20;

pub(crate) struct CacheFile {
    folder: PathBuf,
    path: PathBuf,
    identity: u64,
}

impl CacheFile {
    /// The file is named after the GPU `model` alone, so a new `driver` overwrites the old driver's
    /// cache.
    pub fn new(folder: &Path, model: [u32; 2], driver: impl Hash) -> Self {
        let path = folder.join(format!("pipelines-{:x}-{:x}.bin", model[0], model[1]));
        Self { folder: folder.into(), path, identity: hash((model, driver)) }
    }

    /// The cached data, unless the file is missing, damaged or another driver's.
    pub fn read(&self) -> Option<Vec<u8>> {
        let file = std::fs::read(&self.path).ok()?;
        let (stored, data) = file.split_first_chunk()?;
        (*stored == self.seal(data) && data.len() <= MAX_BYTES).then(|| data.to_vec())
    }

    pub fn write(&self, data: &[u8]) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&self.seal(data))?;
        file.write_all(data)?;
        file.persist(&self.path)?;
        Ok(())
    }

    fn seal(&self, data: &[u8]) -> [u8; 8] {
        hash((self.identity, data)).to_le_bytes()
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_and_any_other_driver_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let file = CacheFile::new(&folder.path().join("new"), [1, 2], "580");
        file.write(b"some pipelines").unwrap();
        assert_eq!(file.read().unwrap(), b"some pipelines");
        assert_eq!(CacheFile::new(&file.folder, [1, 2], "581").read(), None);

        let whole = std::fs::read(&file.path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                std::fs::write(&file.path, damaged).unwrap();
                assert_eq!(file.read(), None);
            }
        }
    }

    #[test]
    fn a_reader_never_sees_half_of_a_rival_s_write() {
        let folder = tempfile::tempdir().unwrap();
        let open = || CacheFile::new(folder.path(), [1, 2], ());
        open().write(&[0; 50_000]).unwrap();
        std::thread::scope(|scope| {
            for byte in [1, 2] {
                scope.spawn(move || {
                    for _ in 0..30 {
                        open().write(&[byte; 50_000]).unwrap();
                        assert_eq!(open().read().unwrap().len(), 50_000);
                    }
                });
            }
        });
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
