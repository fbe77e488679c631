//! Finds the file that a model names, although the name was written on another machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::ReadBound;
use super::read_bound::CONVENTIONAL_SIBLINGS;
use crate::text::{are_alike, fold};

/// The most trailing parts of a path to try. Real paths are not deeper, and each suffix costs a
/// search.
const MAX_SUFFIX_PARTS: usize = 32;

/// A folder's entries by their [folded](fold) names.
type Listing = HashMap<String, Vec<PathBuf>>;

/// The folders that have been listed. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Listings(Arc<Mutex<HashMap<PathBuf, Arc<Listing>>>>);

impl Listings {
    fn of(&self, folder: &Path) -> Arc<Listing> {
        let list = || {
            let entries = Path::new(".").join(folder).read_dir().into_iter().flatten();
            let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
            names.sort();
            let mut listing = Listing::new();
            for name in names {
                listing.entry(fold(&name.to_string_lossy())).or_default().push(folder.join(name));
            }
            Arc::new(listing)
        };
        Arc::clone(self.0.lock().entry(folder.into()).or_insert_with(list))
    }
}

/// The result of searching for a name.
#[derive(Default)]
pub(super) struct Search {
    /// The files that fit the name best.
    pub matches: Vec<PathBuf>,
    /// Whether the matches lie somewhere else than the name says, or are spelled otherwise.
    pub is_guess: bool,
    /// A file that fits the name better, and lies outside the bound.
    pub refused: Option<PathBuf>,
}

impl Search {
    /// The only match. If several files fit, none is taken.
    pub fn file(&self) -> Option<&PathBuf> {
        if let [only] = &self.matches[..] { Some(only) } else { None }
    }
}

/// Where a user would put a file that is missing: at its name below `folder`, or right in it.
pub(super) fn expected_paths(folder: &Path, names: &[&str]) -> Vec<PathBuf> {
    let places = names.iter().flat_map(|name| {
        let name = PathBuf::from(name.replace('\\', "/"));
        let is_below = !name.has_root() && !name.as_os_str().as_encoded_bytes().contains(&b':');
        [is_below.then(|| folder.join(&name)), name.file_name().map(|last| folder.join(last))]
    });
    places.flatten().filter(|place| !place.exists()).collect()
}

pub(super) struct PathResolver {
    pub bound: ReadBound,
    /// The model's folder, and its real one if it is a link.
    model_folders: Vec<PathBuf>,
    listings: Listings,
    /// The [`texture_folders`] inside the model's folders, and then those beside them.
    texture_folders: OnceLock<[Vec<PathBuf>; 2]>,
}

/// The folders in `parent` where exporters put textures, with the same in each of those, as in
/// Gazebo's `materials/textures`. `parent` is not listed, since it may hold a million models.
fn texture_folders(parent: &Path) -> Vec<PathBuf> {
    let children = |parent: &Path| {
        let found = CONVENTIONAL_SIBLINGS.iter().filter_map(|name| {
            let capitalized = name[..1].to_uppercase() + &name[1..];
            let spellings = [name.to_string(), capitalized, name.to_uppercase()];
            spellings.into_iter().map(|name| parent.join(name)).find(|folder| folder.is_dir())
        });
        found.collect::<Vec<_>>()
    };
    let mut folders = children(parent);
    folders.extend(folders.clone().iter().flat_map(|folder| children(folder)));
    folders
}

/// The suffixes of a path, longest first.
fn suffixes<'a, 'b>(parts: &'a [&'b str]) -> impl Iterator<Item = &'a [&'b str]> {
    (parts.len().saturating_sub(MAX_SUFFIX_PARTS)..parts.len()).map(|start| &parts[start..])
}

impl PathResolver {
    pub fn new(model: &Path, bound: ReadBound, listings: Listings) -> Self {
        let real = model.is_symlink().then(|| model.canonicalize().ok()).flatten();
        let files = [Some(model), real.as_deref()].into_iter().flatten();
        let model_folders = files.filter_map(Path::parent).map(Into::into).collect();
        Self { bound, model_folders, listings, texture_folders: OnceLock::new() }
    }

    /// Tries each name as it is below `folder`, and then ever shorter tails of it, also beside the
    /// model. Last, it looks in the folders where textures usually are.
    pub fn search(&self, folder: &Path, names: &[&str]) -> Search {
        let portable: Vec<_> = names.iter().map(|name| name.replace('\\', "/")).collect();
        // On Windows, even asking whether such a path exists would call a server.
        let local = portable.iter().filter(|name| !name.starts_with("//") && !name.contains("://"));
        let mut refused = None;
        for path in local.map(|name| folder.join(name)).filter(|path| path.exists()) {
            if self.bound.contains(&path) {
                return Search { matches: vec![path], is_guess: false, refused };
            }
            refused.get_or_insert(path);
        }
        let parted: Vec<Vec<_>> = (portable.iter())
            .map(|name| name.split('/').filter(|part| !["", "."].contains(part)).collect())
            .collect();
        for tail in parted.iter().flat_map(|parts| suffixes(parts)) {
            for folder in
                std::iter::once(folder).chain(self.model_folders.iter().map(AsRef::as_ref))
            {
                let (matches, outside): (Vec<_>, Vec<_>) = self
                    .matches(folder, tail)
                    .into_iter()
                    .partition(|path| self.bound.contains(path));
                if !matches.is_empty() {
                    return Search { matches, is_guess: true, refused };
                }
                refused = refused.or(outside.into_iter().next());
            }
        }
        let usual = self.texture_folders.get_or_init(|| {
            let below = |step| {
                self.model_folders.iter().flat_map(move |home| texture_folders(&home.join(step)))
            };
            ["", ".."].map(|step| below(step).collect())
        });
        for folders in usual {
            for tail in parted.iter().flat_map(|parts| suffixes(parts)) {
                let all = folders.iter().flat_map(|folder| self.matches(folder, tail));
                let mut matches: Vec<_> = all.filter(|path| self.bound.contains(path)).collect();
                matches.dedup_by_key(|path| path.canonicalize().ok());
                if !matches.is_empty() {
                    return Search { matches, is_guess: true, refused };
                }
            }
        }
        Search { refused, ..Search::default() }
    }

    /// The files at `parts` below `folder`. Only those that are spelled most exactly count.
    fn matches(&self, folder: &Path, parts: &[&str]) -> Vec<PathBuf> {
        // A drive letter or a scheme would replace the folder.
        if parts.iter().any(|part| part.contains(':')) {
            return Vec::new();
        }
        // Each candidate comes with the number of its parts that are spelled otherwise.
        let mut places = vec![(0, folder.to_path_buf())];
        for part in parts {
            let below = |(misses, place): &(usize, PathBuf)| {
                let exact = place.join(part);
                let listing = self.listings.of(place);
                let alike = listing.get(&fold(part)).into_iter().flatten().filter(|path| {
                    are_alike(part, &path.file_name().unwrap_or_default().to_string_lossy())
                });
                let mut all = Vec::from_iter(exact.exists().then(|| (*misses, exact.clone())));
                all.extend(alike.filter(|&path| *path != exact).map(|p| (misses + 1, p.clone())));
                all
            };
            places = places.iter().flat_map(below).take(MAX_SUFFIX_PARTS).collect();
        }
        places.retain(|(_, path)| path.is_file());
        let least = places.iter().map(|place| place.0).min();
        places.into_iter().filter(|place| Some(place.0) == least).map(|place| place.1).collect()
    }
}
