//! A log of the files that loading used, for callers that protect inputs or notice their changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::paths::{Listings, PathResolver, Search};
use super::{LoadOptions, ReadBound};
use crate::files::Stamp;

/// A name that a model gives a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileName {
    /// The model.
    pub model: PathBuf,
    /// The folder that the name counts from.
    pub folder: PathBuf,
    /// The name's spellings, in order of preference.
    pub spellings: Vec<String>,
}

impl FileName {
    /// The file that this name would now resolve to, when the model is loaded with `options`.
    pub fn resolve(&self, options: &LoadOptions, listings: &Listings) -> Option<PathBuf> {
        self.search(options, listings).file().cloned()
    }

    fn search(&self, options: &LoadOptions, listings: &Listings) -> Search {
        let Ok(bound) = ReadBound::of_model(&self.model, options) else { return Search::default() };
        let spellings: Vec<_> = self.spellings.iter().map(String::as_str).collect();
        PathResolver::new(&self.model, bound, listings.clone()).search(&self.folder, &spellings)
    }
}

/// The files that some loads read, looked for or only named. Clones share one log.
#[derive(Clone, Debug, Default)]
pub struct FileLog(Arc<Mutex<Entries>>);

#[derive(Debug, Default)]
struct Entries {
    files: BTreeMap<PathBuf, Option<Stamp>>,
    searches: BTreeMap<FileName, Option<PathBuf>>,
    references: BTreeSet<FileName>,
}

impl FileLog {
    /// Notes a file that is about to be read, or a place where one was missed.
    pub fn note(&self, path: &Path) {
        self.0.lock().files.entry(path.into()).or_insert_with(|| Stamp::of(path));
    }

    /// Each file that was noted, as it was before it was read.
    pub fn files(&self) -> BTreeMap<PathBuf, Option<Stamp>> {
        self.0.lock().files.clone()
    }

    /// The names that led nowhere or to a guess, so that a new file could change their outcome.
    pub fn searches(&self) -> BTreeMap<FileName, Option<PathBuf>> {
        self.0.lock().searches.clone()
    }

    /// Every file that was noted or named, even if nothing uses it or the bound refuses it.
    pub fn named_files(&self, options: &LoadOptions) -> Vec<PathBuf> {
        let entries = self.0.lock();
        let listings = Listings::default();
        let mut files: Vec<_> = entries.files.keys().cloned().collect();
        for name in entries.searches.keys().chain(&entries.references) {
            let search = name.search(options, &listings);
            files.extend(search.matches.into_iter().chain(search.refused));
        }
        files
    }

    pub(super) fn note_search(&self, name: FileName, found: Option<PathBuf>) {
        self.0.lock().searches.insert(name, found);
    }

    pub(super) fn note_reference(&self, name: FileName) {
        self.0.lock().references.insert(name);
    }
}
