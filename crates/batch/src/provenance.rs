//! Records the files that an input's outputs were made from, and finds whether they have changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use pyrolith_assets::LoadOptions;
use pyrolith_assets::internal::files::Stamp;
use pyrolith_assets::internal::{FileLog, FileName, Listings, ReadBound};
use pyrolith_scene::Document;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::inputs::escaped;
use crate::{Input, stable_hash};

/// A file's length, and when it was last changed, in seconds since 1970.
type CoarseStamp = [u64; 2];

/// The keys of a manifest line that describe the files which were read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dependencies {
    #[serde(default)]
    pub stamp: Option<CoarseStamp>,
    /// The other files, by their paths from the input's folder. One that was missing has no stamp.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, Option<CoarseStamp>>,
    /// The last component of the folder that the input's name is relative to.
    #[serde(default)]
    pub root: String,
    /// A line of release 0.1 has no provenance, and gains it when a run finds its stamps unchanged.
    #[serde(default, rename = "pyrolith", skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
}

/// What resuming needs beyond the stamps. Hashes are hexadecimal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    /// The input's absolute path.
    pub path: String,
    /// The identity of the input's file, which a rename keeps.
    pub file_id: Option<String>,
    /// A hash of the metadata of the input and its sources. While it matches, no file is read.
    signature: Option<String>,
    /// A hash of their bytes. It is absent if the input failed, or if a file changed during rendering.
    pub contents: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    searches: Vec<Search>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asset_roots: Vec<String>,
    /// A checksum of each JSON file among the outputs, which shows whether somebody has edited it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<String>,
}

/// A file name that was missing, or was resolved by a guess. Paths are relative to the input's folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Search {
    /// The model that names the file. It is empty where that is the input itself.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    model: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    folder: String,
    names: Vec<String>,
    found: Option<String>,
}

impl Dependencies {
    /// The files that `log` has noted for an input. Their contents are hashed only if it `is_rendered`.
    pub fn new(input: &Input, log: &FileLog, is_rendered: bool) -> Self {
        log.note(&input.path);
        let mut files = log.files();
        let relative = RelativePaths::new(input);
        let input_stamp = files.remove(&input.path).flatten();
        let mut stamps: BTreeMap<_, _> =
            files.iter().map(|(path, &stamp)| (relative.of(path), stamp)).collect();
        stamps.remove(&relative.of(&input.path));
        let search = |(name, found): (FileName, Option<PathBuf>)| Search {
            model: if name.model == input.path { String::new() } else { relative.of(&name.model) },
            folder: relative.of(&name.folder),
            names: name.spellings,
            found: found.map(|path| relative.of(&path)),
        };
        let searches = log.searches().into_iter().map(search).collect();
        let mut this = Self {
            sources: stamps.keys().map(|key| (key.clone(), None)).collect(),
            provenance: Some(Provenance { searches, ..Provenance::default() }),
            ..Self::default()
        };
        let when_read: Vec<_> = std::iter::once(input_stamp).chain(stamps.into_values()).collect();
        let mut contents = is_rendered.then(|| this.contents(input));
        // The hash describes what was rendered only if no file has changed since it was read.
        if contents.is_some() && this.stamps(input) != when_read {
            contents = None;
        }
        this.record_stamps(input, &when_read, contents);
        this
    }

    /// The dependencies as of now, if `input` and its sources still hold the same bytes, wherever they are.
    pub fn if_unchanged(&self, input: &Input, is_rendered: bool) -> Option<Self> {
        let stamps = self.stamps(input);
        let coarse = stamps.iter().map(|stamp| stamp.map(coarse));
        let known = std::iter::once(&self.stamp).chain(self.sources.values()).copied();
        let length = |stamp: Option<CoarseStamp>| stamp.map(|[length, _]| length);
        let contents = match &self.provenance {
            None if coarse.clone().eq(known.clone()) => is_rendered.then(|| self.contents(input)),
            Some(recorded)
                if recorded.signature.is_some() && recorded.signature == signature(&stamps) =>
            {
                recorded.contents.clone()
            }
            Some(Provenance { contents: Some(known_contents), .. })
                if coarse.map(length).eq(known.map(length))
                    && *known_contents == self.contents(input) =>
            {
                Some(known_contents.clone())
            }
            _ => return None,
        };
        let mut confirmed = self.clone();
        confirmed.record_stamps(input, &stamps, contents);
        Some(confirmed)
    }

    /// Whether loading `input` with `options` would take the same files again.
    pub fn resolves_to_same_files(
        &self,
        input: &Input,
        options: &LoadOptions,
        roots: &[String],
        listings: &Listings,
    ) -> bool {
        let Some(provenance) = &self.provenance else { return true };
        let options = input.load_options(options.clone());
        let folder = input.folder();
        if provenance.asset_roots != roots
            && (Document::is_scene_file(&input.path) || !self.are_within_bound(input, &options))
        {
            return false;
        }
        provenance.searches.iter().all(|search| {
            let model = if search.model.is_empty() {
                input.path.clone()
            } else {
                folder.join(&search.model)
            };
            let name = FileName {
                model,
                folder: folder.join(&search.folder),
                spellings: search.names.clone(),
            };
            name.resolve(&options, listings).map(|path| RelativePaths::new(input).of(&path))
                == search.found
        })
    }

    /// Whether `options`, which include the input's searched folder, allow every source that was read.
    pub fn are_within_bound(&self, input: &Input, options: &LoadOptions) -> bool {
        let Ok(bound) = ReadBound::of_model(&input.path, options) else { return false };
        let mut read = self.sources.iter().filter(|(_, stamp)| stamp.is_some());
        read.all(|(key, _)| bound.contains(&input.folder().join(key)))
    }

    fn record_stamps(&mut self, input: &Input, stamps: &[Option<Stamp>], contents: Option<String>) {
        let slots = std::iter::once(&mut self.stamp).chain(self.sources.values_mut());
        for (slot, stamp) in slots.zip(stamps) {
            *slot = stamp.map(coarse);
        }
        self.root = input.root();
        let provenance = self.provenance.get_or_insert_default();
        provenance.path = escaped(&input.absolute());
        provenance.file_id = file_id(&input.path);
        provenance.signature = signature(stamps);
        provenance.contents = contents;
    }

    fn paths(&self, input: &Input) -> impl Iterator<Item = PathBuf> {
        let sources = self.sources.keys().map(|key| input.folder().join(key));
        std::iter::once(input.path.clone()).chain(sources)
    }

    fn stamps(&self, input: &Input) -> Vec<Option<Stamp>> {
        self.paths(input).map(|path| Stamp::of(&path)).collect()
    }

    fn contents(&self, input: &Input) -> String {
        let hashes = self.paths(input).flat_map(|path| hash_file(&path).unwrap_or(0).to_le_bytes());
        hex(&hashes.collect::<Vec<_>>())
    }
}

/// Names files relative to an input's folder, so that the names survive a move of that folder. Links
/// are not resolved, since a link may later point elsewhere.
struct RelativePaths<'a> {
    input: &'a Input,
    real_folder: PathBuf,
}

impl<'a> RelativePaths<'a> {
    fn new(input: &'a Input) -> Self {
        Self { input, real_folder: input.folder().canonicalize().unwrap_or_default() }
    }

    fn of(&self, path: &Path) -> String {
        let below = path.strip_prefix(self.input.folder()).or(path.strip_prefix(&self.real_folder));
        let relative = match below.ok() {
            Some(below) => below.into(),
            None if path.is_absolute() => {
                pathdiff::diff_paths(path, &self.real_folder).unwrap_or(path.into())
            }
            None => path.to_owned(),
        };
        escaped(&relative.components().filter(|part| part.as_os_str() != ".").collect::<PathBuf>())
    }
}

pub(crate) fn coarse(stamp: Stamp) -> CoarseStamp {
    [stamp.length, stamp.modified.as_secs()]
}

/// A hash of the stamps. It is `None` while a file is so new that a file system which counts in
/// seconds could hide its next change.
fn signature(stamps: &[Option<Stamp>]) -> Option<String> {
    const COARSEST_SECONDS: u64 = 2;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let mut numbers = Vec::new();
    for stamp in stamps {
        let Some(Stamp { length, modified, inode: [number, seconds, nanoseconds] }) = *stamp else {
            numbers.push(u64::MAX);
            continue;
        };
        let is_coarse = modified.subsec_nanos() == 0 && nanoseconds == 0;
        if is_coarse && now.abs_diff(seconds.max(modified.as_secs())) <= COARSEST_SECONDS {
            return None;
        }
        numbers.extend([length, modified.as_nanos() as u64, number, seconds, nanoseconds]);
    }
    Some(hex(bytemuck::cast_slice(&numbers)))
}

/// A hash of a file's inode and creation time, which renaming and editing both keep. Where either is
/// unknown, the length and the modification time count too.
pub(crate) fn file_id(path: &Path) -> Option<String> {
    let metadata = path.symlink_metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    let nanoseconds = |time: std::io::Result<SystemTime>| {
        time.ok()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
            .map_or(0, |elapsed| elapsed.as_nanos() as u64)
    };
    let mut numbers = vec![inode, nanoseconds(metadata.created())];
    if numbers.contains(&0) {
        numbers.extend([metadata.len(), nanoseconds(metadata.modified())]);
    }
    Some(hex(bytemuck::cast_slice(&numbers)))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    format!("{:016x}", stable_hash(bytes))
}

/// A hash of a file's bytes, or `None` unless the path is a regular file that can be read.
fn hash_file(path: &Path) -> Option<u64> {
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let mut reader = BufReader::with_capacity(1 << 18, File::open(path).ok()?.take(length));
    let mut hasher = Xxh3::new();
    loop {
        let block = reader.fill_buf().ok()?;
        if block.is_empty() {
            return Some(hasher.digest());
        }
        hasher.update(block);
        let count = block.len();
        reader.consume(count);
    }
}
