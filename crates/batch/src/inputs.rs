//! Finds the models to render, and names each by its place below their common folder.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use pyrolith_assets::LoadOptions;
use pyrolith_assets::internal::{LoadOptionsExt, is_model, is_unsupported_model};
use walkdir::{DirEntry, WalkDir};

use crate::{Error, Result};

/// One file to render.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The file's path below the common folder, with `/` between the parts. Its outputs go to a folder
    /// of that name.
    pub name: String,
    /// The path to read.
    pub path: PathBuf,
    /// The searched folder in which the file was found. The model may read anything below it.
    pub searched: Option<PathBuf>,
}

impl Input {
    /// Extends `options`, so that the model may read below the searched folder.
    pub fn load_options(&self, options: LoadOptions) -> LoadOptions {
        match &self.searched {
            Some(folder) => options.searched_folder(folder),
            None => options,
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    pub(crate) fn absolute(&self) -> PathBuf {
        normalized_absolute(&self.path).unwrap_or_default()
    }

    /// The folder that the input's name is relative to.
    pub(crate) fn name_root(&self) -> PathBuf {
        self.absolute()
            .ancestors()
            .nth(self.name.split('/').count())
            .unwrap_or(Path::new(""))
            .into()
    }

    /// The last component of [`name_root`](Self::name_root).
    pub(crate) fn root(&self) -> String {
        name_of(self.name_root().file_name().unwrap_or_default().as_ref())
    }
}

/// What a search has found.
#[derive(Debug, Default)]
pub struct SearchResult {
    /// Each input once, in the order of their names.
    pub inputs: Vec<Input>,
    /// By extension, how many models were passed over because their format is not read.
    pub skipped: BTreeMap<String, usize>,
}

/// A hash that is the same on every machine, and in every release.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// One machine's share of the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// Whether the input with this name belongs to this shard.
    pub fn contains(self, name: &str) -> bool {
        stable_hash(name.as_bytes()) % self.count == self.index
    }

    /// Whether the two are different shards of one partition, and so may run at once.
    pub(crate) fn is_sibling_of(self, other: Self) -> bool {
        self.count == other.count && self.index != other.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((index, count)) = text.split_once('/')
            && let (Ok(index), Ok(count)) = (index.parse(), count.parse())
            && index < count
        {
            return Ok(Self { index, count });
        }
        Err("expected I/N with I from 0 to N - 1, as in 0/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-of-{}", self.index, self.count)
    }
}

/// Finds the files among `paths`, and the models in the folders among them.
/// A file that is missing is still an input, which fails alone.
pub fn find_inputs(paths: &[PathBuf], output: &Path) -> Result<SearchResult> {
    let normalize =
        |path: &Path| normalized_absolute(path).map_err(|error| Error::Input(path.into(), error));
    let normalized = paths.iter().map(|path| normalize(path)).collect::<Result<Vec<_>>>()?;
    let are_folders: Vec<_> = paths.iter().map(|path| path.is_dir()).collect();
    let folders = normalized.iter().zip(&are_folders).map(|(path, &is_folder)| {
        if is_folder { path.as_path() } else { path.parent().unwrap_or(path) }
    });
    let Some(root) = folders.reduce(common_folder) else { return Ok(SearchResult::default()) };
    if let (Ok(real_output), Ok(real_root)) = (output.canonicalize(), root.canonicalize())
        && real_output == real_root
    {
        let message = format!(
            "the outputs in {output:?} would take the names of the inputs. Choose another folder"
        );
        return Err(Error::Conflict(message));
    }

    let (mut found, mut skipped) = (BTreeMap::new(), BTreeMap::new());
    for ((path, normalized), is_folder) in paths.iter().zip(&normalized).zip(are_folders) {
        let start = normalized.strip_prefix(root).unwrap_or(normalized);
        if !is_folder {
            found.entry(name_of(start)).or_insert((path.clone(), None));
            continue;
        }
        let is_searched = |entry: &DirEntry| entry.depth() == 0 || !is_macos_metadata(entry);
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_searched) {
            let name = |file: &Path| name_of(&start.join(file.strip_prefix(path).unwrap_or(file)));
            let file = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) if !is_model(entry.path()) => {
                    let extension = entry.path().extension().unwrap_or_default();
                    let extension = extension.to_string_lossy().to_lowercase();
                    if is_unsupported_model(&extension) {
                        skipped.insert(name(entry.path()), extension);
                    }
                    continue;
                }
                Ok(entry) => entry.into_path(),
                // A dangling link is an input too, and fails when it is read.
                Err(error)
                    if error.loop_ancestor().is_none() && error.path().is_some_and(is_model) =>
                {
                    error.path().map(PathBuf::from).unwrap_or_default()
                }
                Err(error) => {
                    tracing::warn!("left out of the search: {error}");
                    continue;
                }
            };
            found.insert(name(&file), (file, Some(path.clone())));
        }
    }
    let mut counts = BTreeMap::new();
    for (_, extension) in skipped.into_iter().filter(|(name, _)| !found.contains_key(name)) {
        *counts.entry(extension).or_default() += 1;
    }
    let inputs = found.into_iter().map(|(name, (path, searched))| Input { name, path, searched });
    Ok(SearchResult { inputs: inputs.collect(), skipped: counts })
}

/// Makes a path absolute, and removes each `..`, which would lead out of the output folder. Links are
/// not resolved.
fn normalized_absolute(path: &Path) -> std::io::Result<PathBuf> {
    let mut normalized = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            normalized.pop();
        } else {
            normalized.push(part);
        }
    }
    Ok(normalized)
}

fn common_folder<'a>(a: &'a Path, b: &'a Path) -> &'a Path {
    a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(Path::new(""))
}

/// Whether an entry is metadata that macOS adds to archives. Such files have the extensions of models.
fn is_macos_metadata(entry: &DirEntry) -> bool {
    entry.file_name() == "__MACOSX" || entry.file_name().as_encoded_bytes().starts_with(b"._")
}

/// A relative path as a name, with `/` between its parts.
pub(crate) fn name_of(relative: &Path) -> String {
    let parts = relative.components().filter(|part| *part != Component::RootDir).map(|part| {
        let text = escaped(part.as_ref());
        if matches!(part, Component::Prefix(_)) { text.replace([':', '\\', '?'], "") } else { text }
    });
    parts.collect::<Vec<_>>().join("/")
}

/// A byte that is not UTF-8 becomes `%XX`, so that the path can stand in JSON and stay distinct.
pub(crate) fn escaped(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            _ = write!(text, "%{byte:02X}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_run_from_the_common_folder_and_each_file_comes_once() {
        let folder = tempfile::tempdir().unwrap();
        for file in
            ["a/x.glb", "a/x.OBJ", "a/x.mtl", "a/._x.glb", "a/deep/y.stl", "b/x.glb", "b/s.json"]
        {
            let path = folder.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let names = |paths: &[&str]| {
            let paths: Vec<_> = paths.iter().map(|path| folder.path().join(path)).collect();
            let found = find_inputs(&paths, &folder.path().join("b"));
            found.map(|SearchResult { inputs, .. }| {
                inputs.into_iter().map(|input| input.name).collect::<Vec<_>>().join(" ")
            })
        };
        assert_eq!(names(&["a"]).unwrap(), "deep/y.stl x.OBJ x.glb");
        assert_eq!(names(&["a/x.glb"]).unwrap(), "x.glb");
        assert_eq!(
            names(&["a/deep", "a/deep/y.stl", "a/../b/s.json", "gone.ply"]).unwrap(),
            "a/deep/y.stl b/s.json gone.ply"
        );
        assert!(matches!(names(&["b"]), Err(Error::Conflict(_))));
    }

    #[test]
    fn the_hash_is_xxh3_and_shards_partition() {
        assert_eq!(stable_hash(b""), 0x2D06_8005_38D3_94C2);
        let shards = ["0/3", "1/3", "2/3"].map(|text| text.parse::<Shard>().unwrap());
        for number in 0..100 {
            let input = format!("{number}.glb");
            assert_eq!(shards.iter().filter(|shard| shard.contains(&input)).count(), 1);
        }
        assert!(["3/3", "0/0", "1", "-1/2"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
