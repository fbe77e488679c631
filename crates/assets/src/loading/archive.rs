//! ZIP archives, whose entries are found and read as files below the archive's own path.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use zip::ZipArchive;

use super::{Limit, LoadContext, LoadError, Result, broken};
use crate::text::fold;

pub(super) struct Archive {
    pub path: PathBuf,
    /// A clone shares the bytes and the directory, so that threads can read at once.
    zip: ZipArchive<Cursor<SharedBytes>>,
    entries: BTreeMap<String, usize>,
    /// The entries' names by their [folded](fold) names, and by those of their last parts.
    folded: BTreeMap<String, Vec<String>>,
}

#[derive(Clone)]
struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The name of an entry, or `None` if the path leads out of the archive.
fn normalized(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
        }
    }
    Some(parts.join("/"))
}

impl Archive {
    /// The entry that one of `names` means, counted from `folder`, or from the archive's root if it
    /// starts with a slash. Failing that, it is the only entry with the same last part.
    pub fn find(&self, folder: &Path, names: &[&str], loading: &LoadContext) -> Result<PathBuf> {
        let folder = folder.strip_prefix(&self.path).unwrap_or(folder);
        let names: Vec<_> = names.iter().map(|name| name.replace('\\', "/")).collect();
        let only = |name: &str| match self.folded.get(&fold(name))?.as_slice() {
            [entry] => Some(entry),
            _ => None,
        };
        for name in names.iter().filter_map(|name| normalized(&folder.join(name))) {
            if self.entries.contains_key(&name) {
                return Ok(self.path.join(name));
            }
        }
        let name = &names[0];
        let in_any_case = || only(&normalized(&folder.join(name))?);
        let Some(entry) = in_any_case().or_else(|| only(name.rsplit('/').next()?)) else {
            return Err(LoadError::unreadable(format!("the archive has no entry {name:?}")));
        };
        loading.warn(format!("the archive has no entry {name:?}, so {entry:?} was taken for it"));
        Ok(self.path.join(entry))
    }

    /// Inflates an entry. Its stated size is charged first, and no more than that is read.
    pub fn read(&self, path: &Path, loading: &LoadContext) -> Result<Vec<u8>> {
        let name = path.strip_prefix(&self.path).ok().and_then(normalized).unwrap_or_default();
        let Some(&index) = self.entries.get(&name) else {
            return Err(LoadError::unreadable(format!("the archive has no entry {name:?}")));
        };
        let damaged = |error: &dyn std::fmt::Display| broken!("its entry {name:?}: {error}");
        let mut zip = self.zip.clone();
        let entry = zip.by_index(index).map_err(|error| damaged(&error))?;
        let size = entry.size();
        loading.check(Limit::FileBytes, size, || format!("{name:?} has {size} bytes"))?;
        // Text that a model is parsed from gets the allowance of arrays, since deflate alone can
        // reach that of compressed data.
        loading.reserve(size as usize, 1, format_args!("bytes in {name:?}"))?;
        let mut bytes = Vec::new();
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        if bytes.len() as u64 != size {
            return Err(damaged(&"it does not have the size that it states"));
        }
        Ok(bytes)
    }
}

impl LoadContext<'_> {
    /// Makes `path` a folder that [`find`](Self::find) and [`read`](Self::read) see the archive's
    /// entries in. Nothing in it can name a file outside. Returns the entries' paths, in order.
    pub fn mount(&self, path: &Path, bytes: Vec<u8>) -> Result<Vec<PathBuf>> {
        let zip = ZipArchive::new(Cursor::new(SharedBytes(bytes.into())))
            .map_err(|error| broken!("it is no whole ZIP archive: {error}"))?;
        let (mut entries, mut folded) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let mut paths = Vec::new();
        for index in 0..zip.len() {
            let stored = zip.name_for_index(index).unwrap_or_default().replace('\\', "/");
            let Some(name) = normalized(Path::new(&stored)) else {
                self.warn(format!(
                    "the entry {stored:?} points out of the archive, and was left out"
                ));
                continue;
            };
            if stored.ends_with('/') || name.is_empty() || entries.contains_key(&name) {
                continue;
            }
            let last = name.rsplit_once('/').map(|(_, last)| last);
            for key in std::iter::once(name.as_str()).chain(last) {
                folded.entry(fold(key)).or_default().push(name.clone());
            }
            paths.push(path.join(&name));
            entries.insert(name, index);
        }
        let archive = Archive { path: path.into(), zip, entries, folded };
        self.state.archives.lock().insert(path.into(), archive.into());
        Ok(paths)
    }

    /// The innermost mounted archive that is `path` or holds it.
    pub(super) fn archive_at(&self, path: &Path) -> Option<Arc<Archive>> {
        let archives = self.state.archives.lock();
        path.ancestors().find_map(|ancestor| archives.get(ancestor)).cloned()
    }
}
