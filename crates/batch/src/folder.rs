//! The output folder: its options, and the locks and staging folders of the runs that share it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use pyrolith_assets::internal::files;

use crate::{Error, Result, Shard};

const OPTIONS: &str = "options.json";
/// A shard's name goes between the two parts of these names.
const MANIFEST: [&str; 2] = ["manifest", ".jsonl"];
const STAGING: [&str; 2] = [".pyrolith-staging", ""];
/// Each manifest line records its asset roots, so only an `options.json` of release 0.1 has this key.
const ASSET_ROOT: &str = "--asset-root";

/// The files of one shard in an output folder, or of a run that is not sharded.
#[derive(Clone, Debug)]
pub(crate) struct ShardFiles {
    pub folder: PathBuf,
    pub shard: Option<Shard>,
}

impl ShardFiles {
    pub fn manifest(&self) -> PathBuf {
        self.path(MANIFEST)
    }

    /// The folder where workers write until an input is complete. It exists during a run, or after a kill.
    pub fn staging(&self) -> PathBuf {
        self.path(STAGING)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.shard.is_none_or(|shard| shard.contains(name))
    }

    /// Whether the two shards may run at once, perhaps on machines that do not see each other's locks.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        self.shard.zip(other.shard).is_some_and(|(this, other)| this.is_sibling_of(other))
    }

    /// The other shards that have a manifest or a staging folder in the output folder.
    pub fn others(&self) -> Result<Vec<Self>> {
        let mut found = BTreeMap::new();
        for entry in fs::read_dir(&self.folder).map_err(Error::output(&self.folder))?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let middle = [MANIFEST, STAGING]
                .into_iter()
                .find_map(|[start, end]| name.strip_prefix(start)?.strip_suffix(end));
            let Some(middle) = middle else { continue };
            let shard =
                middle.strip_prefix('-').and_then(|text| text.replace("-of-", "/").parse().ok());
            let shard_files = Self { shard, ..self.clone() };
            if shard_files.suffix() == middle && shard != self.shard {
                found.insert(shard_files.suffix(), shard_files);
            }
        }
        Ok(found.into_values().collect())
    }

    /// Creates the staging folder if need be, and locks it. It fails if another run holds the lock.
    pub fn lock_staging(&self) -> Result<File> {
        let staging = self.staging();
        let lock = fs::create_dir_all(&staging).and_then(|()| File::create(staging.join("lock")));
        let lock = lock.map_err(Error::output(&staging))?;
        // Other errors are ignored, since some file systems have no locks.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Conflict(format!(
                "another run is writing to {:?}. Wait for it, or give each a --shard of the same N",
                self.folder
            )));
        }
        Ok(lock)
    }

    /// Replaces a file atomically and durably. The temporary file is in the staging folder, so that a
    /// kill leaves none among the outputs.
    pub fn replace(&self, path: &Path, text: &str) -> Result<()> {
        let write = || {
            // `File::create_new` gives the usual permissions, where `tempfile` would make the file private.
            let mut file =
                tempfile::Builder::new().make_in(self.staging(), |path| File::create_new(path))?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(path)?;
            sync_folder(path.parent().unwrap_or(path))
        };
        write().map_err(Error::output(path))
    }

    fn suffix(&self) -> String {
        self.shard.map(|shard| format!("-{shard}")).unwrap_or_default()
    }

    fn path(&self, [start, end]: [&str; 2]) -> PathBuf {
        self.folder.join(format!("{start}{}{end}", self.suffix()))
    }
}

/// Makes the names in a folder durable. Windows cannot sync a folder, and has no need to.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        match File::open(folder)?.sync_all() {
            // Some network file systems sync no folders.
            Err(error)
                if [io::ErrorKind::InvalidInput, io::ErrorKind::Unsupported]
                    .contains(&error.kind()) => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

/// The lock on `options.json`. A run holds it while it reads or changes the files of other shards.
pub(crate) struct FolderLock {
    file: File,
    path: PathBuf,
}

impl FolderLock {
    /// Waits for the lock. It creates the file if need be, but refuses a folder that has a manifest and
    /// no options, since no batch wrote that manifest.
    pub fn take(shard_files: &ShardFiles) -> Result<Self> {
        let path = shard_files.folder.join(OPTIONS);
        if has_lines(&shard_files.manifest()) && !has_lines(&path) {
            return Err(Error::Conflict(format!(
                "{:?} has no options.json beside it, so a batch cannot resume it. Remove it, or choose another folder",
                shard_files.manifest()
            )));
        }
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(Error::output(&path))?;
        // An error is ignored, since some file systems have no locks.
        _ = file.lock();
        Ok(Self { file, path })
    }

    /// The options of an earlier run, if there was one.
    pub fn options(&mut self) -> Result<Option<BTreeMap<String, String>>> {
        let mut bytes = Vec::new();
        self.file
            .read_to_end(&mut bytes)
            .map_err(|error| Error::Input(self.path.clone(), error))?;
        if bytes.is_empty() {
            return Ok(None);
        }
        match serde_json::from_str::<BTreeMap<String, String>>(&files::text_of(&bytes)) {
            Ok(options) if options.keys().all(|name| name.starts_with("--")) => Ok(Some(options)),
            _ => Err(Error::Conflict(format!(
                "{:?} is not from a batch. Choose another folder",
                self.path
            ))),
        }
    }

    pub fn set_options(&mut self, options: &BTreeMap<String, String>) -> Result<()> {
        let text = serde_json::to_string_pretty(options).expect("strings are JSON") + "\n";
        let mut write = || {
            self.file.set_len(0)?;
            self.file.rewind()?;
            self.file.write_all(text.as_bytes())?;
            self.file.sync_all()
        };
        write().map_err(Error::output(&self.path))
    }

    /// Refuses to resume with other options than the folder was begun with.
    pub fn refuse_changes(
        &self,
        before: &BTreeMap<String, String>,
        now: &BTreeMap<String, String>,
    ) -> Result<()> {
        let names: BTreeSet<_> =
            before.keys().chain(now.keys()).filter(|&name| name != ASSET_ROOT).collect();
        let mut changes = Vec::new();
        for name in names {
            let [was, is] = [before, now].map(|options| match options.get(name) {
                Some(value) => format!("{value:?}"),
                None => "not given".into(),
            });
            if was != is {
                changes.push(format!("{name} was {was} and is {is}"));
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "the options have changed since {:?} was written: {}. Use the earlier ones to resume, or another output folder",
            self.path,
            changes.join("; ")
        )))
    }
}

pub(crate) fn has_lines(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}
