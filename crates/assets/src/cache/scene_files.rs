//! Loads the assets that a scene file names, inside the cache's asset roots and limits.

use std::path::{Path, PathBuf};

use super::{Asset, Assets, entry};
use crate::loading::ReadBound;
use crate::{Error, Handle, Limit, Result, Source};

/// What the reader of scene files needs of the cache.
pub trait AssetsExt {
    /// Loads a file that a scene names. A failure gives a placeholder whose status has the reason.
    fn load_named<T: Asset>(&self, source: &Source) -> Handle<T>;

    /// Reads a file that a scene names, with no cache. The file holds an asset made in memory.
    fn read_named<T: Asset>(&self, source: &Source) -> Result<T>;

    /// The canonical folders that confine scene files. There are none by default.
    fn asset_roots(&self) -> Result<Vec<PathBuf>>;

    /// Fails if the file at `path` needs a larger `amount` than `limit` allows.
    fn check_limit(&self, path: &Path, limit: Limit, amount: u64, cause: String) -> Result<()>;

    /// Adds a path that a scene names to the file log, as the scene spells it.
    fn note_file(&self, path: &Path);
}

impl AssetsExt for Assets {
    fn load_named<T: Asset>(&self, source: &Source) -> Handle<T> {
        if let Err(error) = self.check_root(source) {
            return entry::placeholder(source, &error);
        }
        let (_, handle, _) = self.entry::<T>(source);
        // The handle's status has the error.
        self.load(source.clone()).unwrap_or(handle)
    }

    fn read_named<T: Asset>(&self, source: &Source) -> Result<T> {
        self.check_root(source)?;
        T::read(source, &self.0.options)
    }

    fn asset_roots(&self) -> Result<Vec<PathBuf>> {
        Ok(ReadBound::of_roots(&self.0.options)?.map_or(Vec::new(), |bound| bound.roots().into()))
    }

    fn check_limit(&self, path: &Path, limit: Limit, amount: u64, cause: String) -> Result<()> {
        let allowed = self.0.options.allowed(limit);
        if amount > allowed {
            return Err(Error::TooLarge { path: path.into(), cause, limit, allowed });
        }
        Ok(())
    }

    fn note_file(&self, path: &Path) {
        if let Some(log) = &self.0.options.log {
            log.note(path);
        }
    }
}

impl Assets {
    fn check_root(&self, source: &Source) -> Result<()> {
        let path = source.path();
        match ReadBound::of_roots(&self.0.options)? {
            Some(bound) if path.exists() && !bound.contains(path) => {
                let cause = std::io::Error::other(format!("it {}", bound.refusal()));
                Err(Error::Read { path: path.into(), cause })
            }
            _ => Ok(()),
        }
    }
}
