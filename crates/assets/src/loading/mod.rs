//! What every reader shares while it loads one model: files, limits, warnings and progress.

mod budget;
mod error;
mod file_log;
mod options;
mod paths;
mod read_bound;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use self::budget::Budget;
pub(crate) use self::error::{LoadError, Result, broken, collect_in_order};
pub use self::file_log::{FileLog, FileName};
pub use self::options::{Limit, LoadOptions, LoadOptionsExt};
pub use self::paths::Listings;
use self::paths::PathResolver;
pub use self::read_bound::ReadBound;
use crate::files::OpenFile;
use crate::internal::NodeTable;
use crate::repairs::{twins, udim};
use crate::{Error, Handle, Image, Model, Source, files};

/// A file can have a mistake on each of a million lines, and nobody would read all the warnings.
const MAX_WARNINGS: usize = 500;

pub(crate) struct LoadContext<'a> {
    pub path: &'a Path,
    /// The glTF scene that was asked for.
    pub scene: Option<&'a str>,
    options: &'a LoadOptions,
    resolver: PathResolver,
    /// The warnings are sorted, since threads add them in any order.
    warnings: Mutex<BTreeSet<String>>,
    files: Mutex<BTreeSet<PathBuf>>,
    missing_files: Mutex<BTreeSet<PathBuf>>,
    counted_files: Mutex<BTreeSet<PathBuf>>,
    budget: Budget,
    is_damaged: AtomicBool,
    has_non_finite: AtomicBool,
    lacks_textures: AtomicBool,
    work: AtomicU64,
    work_done: AtomicU64,
}

pub(crate) fn load(source: &Source, options: &LoadOptions) -> crate::Result<Model> {
    let path = source.spelling();
    let loading = LoadContext { scene: source.scene(), ..LoadContext::new(path, options)? };
    let file = loading.open_main_file()?;
    loading.budget.add_file(file.length);
    let mut model = crate::formats::read(&loading, file).map_err(|error| error.in_file(path))?;
    if !model.has_geometry() && loading.has_non_finite() {
        return Err(
            broken!("all that it has to draw has a position that is not finite").in_file(path)
        );
    } else if !model.has_geometry() {
        loading.warn("it has no geometry to draw".into());
    } else if loading.has_non_finite() {
        loading.warn(
            "some numbers are not finite: what has no position was left out, and other values have their defaults"
                .into(),
        );
    }
    twins::make_single_sided(&mut model, &loading);
    if model.summary.textures > 0 && model.lacks_texture_coordinates() {
        loading.warn("a textured mesh has no texture coordinates, and shows one texel".into());
    }
    model.warnings = loading.warnings.into_inner().into_iter().collect();
    if model.warnings.len() > MAX_WARNINGS {
        model.warnings[MAX_WARNINGS] = "there are more warnings, which are not listed".into();
    }
    model.files = std::iter::once(path.into()).chain(loading.files.into_inner()).collect();
    model.missing_files = loading.missing_files.into_inner().into_iter().collect();
    model.is_damaged = loading.is_damaged.into_inner();
    model.lacks_textures = loading.lacks_textures.into_inner();
    model.source = Some(source.clone());
    model.node_table = Arc::new(NodeTable::of(&model.nodes));
    model.set_part_origins();
    Ok(model)
}

impl<'a> LoadContext<'a> {
    pub fn new(path: &'a Path, options: &'a LoadOptions) -> crate::Result<Self> {
        Ok(Self {
            path,
            scene: None,
            options,
            resolver: PathResolver::new(
                path,
                ReadBound::of_model(path, options)?,
                Listings::default(),
            ),
            warnings: Mutex::default(),
            files: Mutex::default(),
            missing_files: Mutex::default(),
            counted_files: Mutex::default(),
            budget: Budget::default(),
            is_damaged: AtomicBool::new(false),
            has_non_finite: AtomicBool::new(false),
            lacks_textures: AtomicBool::new(false),
            work: AtomicU64::new(0),
            work_done: AtomicU64::new(0),
        })
    }

    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.lock();
        warnings.insert(warning);
        if warnings.len() > MAX_WARNINGS + 1 {
            warnings.pop_last();
        }
    }

    /// Takes back a warning that a later one explains.
    pub fn remove_warning(&self, warning: &str) {
        self.warnings.lock().remove(warning);
    }

    /// Whether the reader may stop once it has [mentioned](Self::note_reference) all that the file names.
    pub fn wants_names_only(&self) -> bool {
        self.options.reads_names_only
    }

    /// Whether the model is a link that leads out of the bound that it would otherwise have.
    pub fn is_link_to_outside(&self) -> bool {
        self.path.is_symlink()
            && ReadBound::around(&[self.path], self.options).is_ok_and(|b| !b.contains(self.path))
    }

    /// Notes a file that the model names, whether or not it is read, so that no output replaces it.
    pub fn note_reference(&self, folder: &Path, names: &[&str]) {
        if let Some(log) = &self.options.log {
            log.note_reference(self.file_name(folder, names));
            if udim::is_pattern(names[0]) {
                for tile in udim::Tile::usual() {
                    log.note_reference(self.file_name(folder, &[&tile.file_name(names[0])]));
                }
            }
        }
    }

    /// The file that a model means by one of `names`, which are spellings in order of preference.
    pub fn find(&self, folder: &Path, names: &[&str]) -> Result<PathBuf> {
        let search = self.resolver.search(folder, names);
        let name = names[0];
        let lack = || match &search.refused {
            Some(_) => format!("{name:?} {}", self.resolver.bound.refusal()),
            None if name.contains("://") => {
                format!("{name:?} is an address, and nothing is downloaded")
            }
            None if name.contains(char::REPLACEMENT_CHARACTER) => format!(
                "the name {name:?} is not UTF-8 (convert the model and its materials to UTF-8, with iconv or an editor)"
            ),
            None => format!("there is no file {name:?}"),
        };
        if let Some(log) = &self.options.log
            && search.file() != Some(&folder.join(name.replace('\\', "/")))
        {
            log.note_search(self.file_name(folder, names), search.file().cloned());
        }
        let Some(path) = search.file() else {
            let expected_paths = paths::expected_paths(folder, names);
            for path in expected_paths.iter() {
                self.note(path);
            }
            self.missing_files.lock().extend(expected_paths);
            return Err(LoadError::unreadable(match &search.matches[..] {
                [] => lack(),
                several => format!("{name:?} could be any of {several:?}"),
            }));
        };
        if search.is_guess {
            let beside = path.strip_prefix(self.folder()).unwrap_or(path);
            self.warn(format!("{}, so {beside:?} was taken for it", lack()));
        }
        self.note(path);
        self.files.lock().insert(path.clone());
        self.count_towards_budget(path);
        Ok(path.clone())
    }

    /// Counts a file that may be read later towards the budget, and says nothing if it is missing.
    pub fn count_file(&self, folder: &Path, names: &[&str]) {
        if let Some(path) = self.resolver.search(folder, names).file() {
            self.count_towards_budget(path);
        }
    }

    /// A file counts once, however its path is spelled.
    fn count_towards_budget(&self, path: &Path) {
        if let (Ok(real), Ok(metadata)) = (path.canonicalize(), path.metadata())
            && self.counted_files.lock().insert(real)
        {
            self.budget.add_file(metadata.len());
        }
    }

    fn file_name(&self, folder: &Path, names: &[&str]) -> FileName {
        let spellings = names.iter().map(|&name| name.into()).collect();
        FileName { model: self.path.into(), folder: folder.into(), spellings }
    }

    fn note(&self, path: &Path) {
        if let Some(log) = &self.options.log {
            log.note(path);
        }
    }

    /// Opens the file that is being loaded.
    fn open_main_file(&self) -> crate::Result<OpenFile> {
        self.note(self.path);
        let file = files::open(self.path).map_err(|cause| self.unreadable(cause))?;
        self.check(Limit::FileBytes, file.length, || format!("it has {} bytes", file.length))
            .map_err(|error| error.in_file(self.path))?;
        Ok(file)
    }

    pub fn read_main_file(&self) -> crate::Result<Vec<u8>> {
        self.open_main_file()?.read_all().map_err(|cause| self.unreadable(cause))
    }

    fn unreadable(&self, cause: io::Error) -> Error {
        Error::Read { path: self.path.into(), cause }
    }

    /// Reads a file that was [found](Self::find).
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let unreadable = |error| LoadError::unreadable(format!("cannot read {path:?}: {error}"));
        let file = files::open(path).map_err(unreadable)?;
        self.check(Limit::FileBytes, file.length, || {
            format!("{path:?} has {} bytes", file.length)
        })?;
        file.read_all().map_err(unreadable)
    }

    pub fn read_image(&self, path: &Path) -> Result<Handle<Image>> {
        let read = || {
            let image = Image::decode(&self.read(path)?, Some(path), self);
            image.map_err(|error| error.at(format!("cannot decode {path:?}")))
        };
        let image = match &self.options.cache {
            Some(cache) => cache.load_by(&path.into(), read),
            None => read().map(Handle::new),
        };
        image.inspect_err(|_| self.note_damage())
    }

    /// The image that one of `names` stands for. An image that cannot be read is a warning.
    pub fn texture(&self, folder: &Path, names: &[&str]) -> Result<Option<Handle<Image>>> {
        match self.find(folder, names).and_then(|path| self.read_image(&path)) {
            Ok(image) => Ok(Some(image)),
            Err(error) => self.leave_out_texture(error).map(|()| None),
        }
    }

    /// Warns that a texture is left out, unless the error is an exceeded limit.
    pub fn leave_out_texture(&self, error: LoadError) -> Result<()> {
        self.warn(format!("{}; the texture was left out", error.into_warning()?));
        self.note_missing_texture();
        Ok(())
    }

    pub fn note_missing_texture(&self) {
        self.lacks_textures.store(true, Relaxed);
    }

    /// Notes a number that drawing cannot use. One warning stands for them all.
    pub fn note_non_finite(&self) {
        self.has_non_finite.store(true, Relaxed);
    }

    pub fn has_non_finite(&self) -> bool {
        self.has_non_finite.load(Relaxed)
    }

    /// Notes that a file is there but not whole, as it is while it is being written.
    pub fn note_damage(&self) {
        self.is_damaged.store(true, Relaxed);
    }

    pub fn check(&self, limit: Limit, amount: u64, cause: impl FnOnce() -> String) -> Result<()> {
        let allowed = self.options.allowed(limit);
        if amount > allowed { Err(LoadError::too_large(cause(), limit, allowed)) } else { Ok(()) }
    }

    /// Adds to the total that progress is measured against, in any unit that the reader keeps to.
    pub fn add_work(&self, amount: u64) {
        self.work.fetch_add(amount, Relaxed);
    }

    pub fn advance(&self, amount: u64) {
        let done = self.work_done.fetch_add(amount, Relaxed) + amount;
        if let Some(report) = &self.options.progress {
            report(done as f32 / self.work.load(Relaxed).max(done).max(1) as f32);
        }
    }
}
