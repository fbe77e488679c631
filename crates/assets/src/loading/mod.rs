//! What every reader shares while it loads one model: files, limits, warnings and progress.

#[cfg(any(feature = "3mf", feature = "usd"))]
mod archive;
mod budget;
mod containment;
mod error;
mod file_log;
mod options;
mod paths;
mod read_bound;

use std::collections::BTreeSet;
use std::io;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use self::budget::Budget;
pub(crate) use self::containment::contained;
pub(crate) use self::error::{LoadError, Result, broken, collect_in_order};
pub use self::file_log::{FileLog, FileName};
pub use self::options::{Limit, LoadOptions, LoadOptionsExt};
pub use self::paths::Listings;
use self::paths::PathResolver;
pub use self::read_bound::ReadBound;
use crate::files::OpenFile;
use crate::internal::NodeTable;
use crate::repairs::{twins, udim};
use crate::{Error, Handle, Image, Model, Source, SplatCloud, files};

/// A file can have a mistake on each of a million lines, and nobody would read all the warnings.
const MAX_WARNINGS: usize = 500;
/// A warning quotes names, which a file can make as long as itself. A longer one loses its middle.
const MAX_WARNING_BYTES: usize = 4096;

pub(crate) struct LoadContext<'a> {
    pub path: &'a Path,
    /// The glTF scene that was asked for.
    pub scene: Option<&'a str>,
    /// The variant that was asked for, in a format whose variants are [composed](Source::with_variant).
    pub variant: Option<&'a str>,
    options: &'a LoadOptions,
    /// Whether another model has named this one, as a robot names its meshes.
    is_part: bool,
    /// Whether only the shapes count, so that missing materials are no mistake.
    pub ignores_materials: bool,
    state: Arc<LoadState>,
}

/// What a model shares with its parts.
struct LoadState {
    resolver: PathResolver,
    #[cfg(any(feature = "3mf", feature = "usd"))]
    archives: Mutex<std::collections::BTreeMap<PathBuf, Arc<archive::Archive>>>,
    /// The warnings are sorted, since threads add them in any order.
    warnings: Mutex<BTreeSet<String>>,
    files: Mutex<BTreeSet<PathBuf>>,
    missing_files: Mutex<BTreeSet<PathBuf>>,
    counted_files: Mutex<BTreeSet<PathBuf>>,
    budget: Budget,
    is_damaged: AtomicBool,
    has_non_finite: AtomicBool,
    /// The splats that were dropped as not finite, and all that were read.
    splat_counts: [AtomicU64; 2],
    lacks_textures: AtomicBool,
    work: AtomicU64,
    work_done: AtomicU64,
}

pub(crate) fn load(source: &Source, options: &LoadOptions) -> crate::Result<Model> {
    let path = source.spelling();
    let loading = LoadContext {
        scene: source.scene(),
        variant: source.variant(),
        ..LoadContext::new(path, options)?
    };
    let composes_variants = crate::formats::composes_variants(path);
    if source.variant().is_some() && !composes_variants {
        let remedy = "Choose a glTF file's variant with `Model::with_variant`";
        return Err(
            LoadError::unsupported("only USD is composed with variants", remedy).in_file(path)
        );
    }
    let file = loading.open_main_file()?;
    loading.state.budget.add_file(file.length);
    let mut model = crate::formats::read(&loading, file).map_err(|error| error.in_file(path))?;
    match loading.state.splat_counts.each_ref().map(|count| count.load(Relaxed)) {
        [0, _] => {}
        [_, count] if !model.has_geometry() => {
            let error = broken!("each of its {count} splats has a value that is not finite");
            return Err(error.in_file(path));
        }
        [dropped, count] => loading.warn(format!(
            "{dropped} of its {count} splats have values that are not finite, and were dropped"
        )),
    }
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
    let state = &loading.state;
    model.warnings = take(&mut *state.warnings.lock()).into_iter().collect();
    if model.warnings.len() > MAX_WARNINGS {
        model.warnings[MAX_WARNINGS] = "there are more warnings, which are not listed".into();
    }
    model.files = std::iter::once(path.into()).chain(take(&mut *state.files.lock())).collect();
    model.missing_files = take(&mut *state.missing_files.lock()).into_iter().collect();
    model.is_damaged = state.is_damaged.load(Relaxed);
    model.lacks_textures = state.lacks_textures.load(Relaxed);
    if composes_variants {
        model.variant = model.variants.iter().position(|name| Some(&name[..]) == source.variant());
        model.composition_options = Some(options.detached());
    }
    model.source = Some(source.clone());
    model.node_table = Arc::new(NodeTable::of(&model.nodes));
    model.set_part_origins();
    Ok(model)
}

fn cannot_read(path: &Path, error: io::Error) -> LoadError {
    LoadError::unreadable(format!("cannot read {path:?}: {error}"))
}

impl<'a> LoadContext<'a> {
    pub fn new(path: &'a Path, options: &'a LoadOptions) -> crate::Result<Self> {
        let state = LoadState {
            #[cfg(any(feature = "3mf", feature = "usd"))]
            archives: Mutex::default(),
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
            splat_counts: Default::default(),
            lacks_textures: AtomicBool::new(false),
            work: AtomicU64::new(0),
            work_done: AtomicU64::new(0),
        };
        Ok(Self {
            path,
            scene: None,
            variant: None,
            options,
            is_part: false,
            ignores_materials: false,
            state: state.into(),
        })
    }

    /// The context for a model that this one names.
    pub fn for_part<'b>(&'b self, path: &'b Path) -> LoadContext<'b> {
        let (options, state) = (self.options, Arc::clone(&self.state));
        LoadContext { path, scene: None, variant: None, options, is_part: true, state, ..*self }
    }

    /// The same context, for parts whose own materials are not used.
    pub fn without_materials(&self) -> Self {
        Self { ignores_materials: true, state: Arc::clone(&self.state), ..*self }
    }

    /// The folders that may be read.
    pub fn bound(&self) -> &ReadBound {
        &self.state.resolver.bound
    }

    pub fn is_part(&self) -> bool {
        self.is_part
    }

    /// A part's warnings name it, since the caller knows only the whole.
    fn attributed(&self, warning: String) -> String {
        let name = self.path.file_name().unwrap_or_default();
        if self.is_part { format!("{name:?}: {warning}") } else { warning }
    }

    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn warn(&self, mut warning: String) {
        if warning.len() > MAX_WARNING_BYTES {
            let [start, end] = [MAX_WARNING_BYTES / 2, warning.len() - MAX_WARNING_BYTES / 2];
            let middle = warning.floor_char_boundary(start)..warning.ceil_char_boundary(end);
            warning.replace_range(middle, "…");
        }
        let mut warnings = self.state.warnings.lock();
        warnings.insert(self.attributed(warning));
        if warnings.len() > MAX_WARNINGS + 1 {
            warnings.pop_last();
        }
    }

    /// Takes back a warning that a later one explains.
    pub fn remove_warning(&self, warning: &str) {
        self.state.warnings.lock().remove(&self.attributed(warning.into()));
    }

    /// Whether the reader may stop once it has [mentioned](Self::note_reference) all that the file names.
    pub fn wants_names_only(&self) -> bool {
        self.options.reads_names_only
    }

    /// Whether the model is a link that leads out of the bound that it would otherwise have.
    pub fn is_link_to_outside(&self) -> bool {
        !self.is_part
            && self.path.is_symlink()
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
        #[cfg(any(feature = "3mf", feature = "usd"))]
        if let Some(archive) = self.archive_at(folder) {
            return archive.find(folder, names, self);
        }
        let search = self.state.resolver.search(folder, names);
        let name = names[0];
        let lack = || match &search.refused {
            Some(_) => format!("{name:?} {}", self.state.resolver.bound.refusal()),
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
            self.state.missing_files.lock().extend(expected_paths);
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
        self.state.files.lock().insert(path.clone());
        self.count_towards_budget(path);
        Ok(path.clone())
    }

    /// Counts a file that may be read later towards the budget, and says nothing if it is missing.
    pub fn count_file(&self, folder: &Path, names: &[&str]) {
        if let Some(path) = self.state.resolver.search(folder, names).file() {
            self.count_towards_budget(path);
        }
    }

    /// A file counts once, however its path is spelled.
    fn count_towards_budget(&self, path: &Path) {
        if let (Ok(real), Ok(metadata)) = (path.canonicalize(), path.metadata())
            && self.state.counted_files.lock().insert(real)
        {
            self.state.budget.add_file(metadata.len());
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

    /// Opens a file that was [found](Self::find) on the disk.
    pub fn open(&self, path: &Path) -> Result<OpenFile> {
        let file = files::open(path).map_err(|error| cannot_read(path, error))?;
        self.check(Limit::FileBytes, file.length, || {
            format!("{path:?} has {} bytes", file.length)
        })?;
        Ok(file)
    }

    /// Reads a file that was [found](Self::find), in a folder or in an archive.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        #[cfg(any(feature = "3mf", feature = "usd"))]
        if let Some(archive) = path.parent().and_then(|folder| self.archive_at(folder)) {
            return archive.read(path, self);
        }
        self.open(path)?.read_all().map_err(|error| cannot_read(path, error))
    }

    pub fn read_image(&self, path: &Path) -> Result<Handle<Image>> {
        let read = || {
            let image = Image::decode(&self.read(path)?, Some(path), self);
            let image = image.map_err(|error| error.at(format!("cannot decode {path:?}")));
            image.map(|image| if path.is_file() { image.read_from(path) } else { image })
        };
        let image = match &self.options.cache {
            // An archive's entry is no file that the cache could watch.
            Some(cache) if path.is_file() => cache.load_by(&path.into(), read),
            _ => read().map(Handle::new),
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
        self.state.lacks_textures.store(true, Relaxed);
    }

    /// Notes a number that drawing cannot use. One warning stands for them all.
    pub fn note_non_finite(&self) {
        self.state.has_non_finite.store(true, Relaxed);
    }

    /// Drops the splats that cannot be drawn. One warning stands for those of all clouds.
    pub fn drop_non_finite_splats(&self, cloud: &mut SplatCloud) {
        let [dropped, all] = &self.state.splat_counts;
        all.fetch_add(cloud.len() as u64, Relaxed);
        dropped.fetch_add(cloud.drop_non_finite() as u64, Relaxed);
    }

    pub fn has_non_finite(&self) -> bool {
        self.state.has_non_finite.load(Relaxed)
    }

    /// Notes that a file is there but not whole, as it is while it is being written.
    pub fn note_damage(&self) {
        self.state.is_damaged.store(true, Relaxed);
    }

    pub fn check(&self, limit: Limit, amount: u64, cause: impl FnOnce() -> String) -> Result<()> {
        let allowed = self.options.allowed(limit);
        if amount > allowed { Err(LoadError::too_large(cause(), limit, allowed)) } else { Ok(()) }
    }

    /// Adds to the total that progress is measured against, in any unit that the reader keeps to.
    pub fn add_work(&self, amount: u64) {
        self.state.work.fetch_add(amount, Relaxed);
    }

    pub fn advance(&self, amount: u64) {
        let done = self.state.work_done.fetch_add(amount, Relaxed) + amount;
        if let Some(report) = &self.options.progress {
            report(done as f32 / self.state.work.load(Relaxed).max(done).max(1) as f32);
        }
    }
}
