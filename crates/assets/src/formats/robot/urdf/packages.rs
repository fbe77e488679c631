//! Finds the files that `package://` and other addresses name, with no ROS installation to ask.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::formats::robot::files::Spellings;
use crate::loading::LoadContext;
use crate::text;

/// A package is looked for in and beside so many folders above the model's.
const LEVELS_UP: usize = 5;
/// The search for packages goes so deep, and looks at so many entries of folders.
const SEARCH_DEPTH: usize = 5;
const SEARCHED_ENTRIES: usize = 20_000;
/// So many folders of a package's name are tried.
const NAMESAKES: usize = 8;
/// A manifest names its package within so many bytes.
const MANIFEST_HEAD_BYTES: u64 = 16 << 10;

pub(super) struct Packages<'a> {
    loading: &'a LoadContext<'a>,
    /// The folders that the model may read, by their names and by those in their manifests.
    folders: OnceCell<HashMap<String, Vec<PathBuf>>>,
    spellings: RefCell<HashMap<String, Spellings>>,
}

impl<'a> Packages<'a> {
    pub fn new(loading: &'a LoadContext<'a>) -> Self {
        Self { loading, folders: OnceCell::new(), spellings: RefCell::default() }
    }

    pub fn spellings(&self, filename: &str) -> Spellings {
        let mut known = self.spellings.borrow_mut();
        known.entry(filename.into()).or_insert_with(|| self.spell(filename)).clone()
    }

    fn spell(&self, filename: &str) -> Spellings {
        let name = filename.trim().replace('\\', "/");
        let decoded = percent_decode_str(&name).decode_utf8_lossy().into_owned();
        let mut spellings = self.spell_address(&name);
        if decoded != name {
            spellings.extend(self.spell_address(&decoded));
        }
        spellings
    }

    fn spell_address(&self, name: &str) -> Spellings {
        let name = name.strip_prefix("file://").unwrap_or(name);
        match package_and_path(name) {
            Some((package, path)) => self.in_package(package, path.trim_start_matches('/')),
            None if name.contains(':') || name.starts_with('/') => vec![name.into()],
            // Some tools count from the package, of which the model's folder is a child.
            None => vec![name.into(), format!("../{name}")],
        }
    }

    /// The first spelling is PyBullet's reading, and the one that messages show. The last ones make do
    /// for a package whose folder was renamed.
    fn in_package(&self, package: &str, path: &str) -> Spellings {
        let upwards =
            |tail: String| (0..=LEVELS_UP).map(move |levels| "../".repeat(levels) + &tail);
        let exists = |name: &String| self.loading.folder().join(name).is_file();
        let is_allowed =
            |name: &String| self.loading.bound().contains(&self.loading.folder().join(name));
        let mut spellings = vec![format!("{package}/{path}")];
        spellings.extend(upwards(format!("{package}/{path}")).skip(1).filter(exists));
        if spellings.iter().any(is_allowed) {
            return spellings;
        }
        let folders = self.folders.get_or_init(|| self.search()).get(package);
        let paths = folders.into_iter().flatten().take(NAMESAKES).map(|folder| folder.join(path));
        spellings.extend(paths.map(|path| path.to_string_lossy().into_owned()));
        spellings.extend(upwards(path.into()).take(2));
        spellings.extend(upwards(path.into()).skip(2).filter(exists));
        spellings
    }

    fn search(&self) -> HashMap<String, Vec<PathBuf>> {
        let bound = self.loading.bound();
        let starts = bound.roots().iter().chain(bound.workspaces());
        let mut pending: VecDeque<_> = starts.map(|folder| (folder.clone(), 0)).collect();
        let mut folders = HashMap::<_, Vec<_>>::new();
        let mut entries_left = SEARCHED_ENTRIES;
        while let Some((folder, depth)) = pending.pop_front() {
            let is_allowed = bound.contains(&folder);
            if is_allowed {
                let own_name = folder.file_name().map(|name| name.to_string_lossy().into_owned());
                for name in self.declared_name(&folder).into_iter().chain(own_name) {
                    folders.entry(name).or_default().push(folder.clone());
                }
            }
            if depth == 0 || (is_allowed && depth < SEARCH_DEPTH) {
                let entries = folder.read_dir().into_iter().flatten().flatten().take(entries_left);
                let mut children: Vec<_> = entries.map(|entry| entry.path()).collect();
                entries_left -= children.len();
                children.retain(|child| child.is_dir());
                children.sort();
                pending.extend(children.into_iter().map(|child| (child, depth + 1)));
            }
        }
        folders
    }

    /// The name in a folder's manifest. A download's folder often has another.
    fn declared_name(&self, folder: &Path) -> Option<String> {
        let path =
            Some(folder.join("package.xml")).filter(|it| self.loading.bound().contains(it))?;
        let file = self.loading.open(&path).ok()?;
        let head = file.read_range(0..file.length.min(MANIFEST_HEAD_BYTES)).ok()?;
        let text = text::decode(&head);
        Some(text.split_once("<name>")?.1.split_once("</name>")?.0.trim().into())
    }
}

fn package_and_path(name: &str) -> Option<(&str, &str)> {
    if let Some(rest) = name.strip_prefix("$(find ") {
        return rest.split_once(')').map(|(package, path)| (package.trim(), path));
    }
    let rest = name.strip_prefix("package://").or_else(|| name.strip_prefix("model://"))?;
    let rest = rest.trim_start_matches('/');
    Some(rest.split_once('/').unwrap_or((".", rest)))
}
