//! Recovery files: copies of unsaved work, in the user's folder for program state.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use etcetera::{BaseStrategy, choose_base_strategy};
use pyrolith::app::Context;

use super::revision::{Revision, stable_hash};
use crate::workspace::Workspace;

/// How long after an edit the copy is made.
const DELAY: Duration = Duration::from_secs(2);

/// One editor's recovery file for a scene.
pub(super) struct Recovery {
    pub file: PathBuf,
    /// The lock tells a running editor from one that crashed, since a crash releases it.
    _lock: File,
    copied_revision: Option<u64>,
    due: Option<Instant>,
}

impl Recovery {
    /// The first recovery slot for `scene` that is empty, and that no running editor has locked.
    pub fn claim(scene: Option<&Path>) -> io::Result<Self> {
        let folder = folder()?;
        let prefix = prefix(scene);
        for number in 0.. {
            let place = Self::lock(folder.join(format!("{prefix}{number}.json")))?;
            if let Some(place) = place.filter(|place| !place.file.exists()) {
                return Ok(place);
            }
        }
        unreachable!("the numbers never end")
    }

    /// The newest recovery file for `scene` from an editor that crashed.
    pub fn find_orphaned(scene: Option<&Path>) -> io::Result<Option<Self>> {
        let prefix = prefix(scene);
        let mut copies: Vec<_> =
            folder()?.read_dir()?.flatten().map(|entry| entry.path()).collect();
        copies.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&prefix) && name.ends_with(".json")
        });
        copies.sort_by_cached_key(|path| std::cmp::Reverse(modified(path)));
        copies.into_iter().find_map(|file| Self::lock(file).transpose()).transpose()
    }

    /// Locks a recovery slot, or gives `None` if a running editor has it.
    fn lock(file: PathBuf) -> io::Result<Option<Self>> {
        let lock = File::create(file.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { file, _lock: lock, copied_revision: None, due: None })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Whether the file at `scene` differs from the one that the recovered changes were made to.
    pub fn is_outdated_by(&self, scene: &Path) -> bool {
        let Some(Revision(now)) = Revision::of(scene) else { return false };
        match std::fs::read_to_string(self.file.with_extension("base")) {
            Ok(base) => base != now.to_string(),
            Err(_) => modified(scene) > modified(&self.file),
        }
    }

    pub fn discard(&self) {
        _ = std::fs::remove_file(&self.file);
        _ = std::fs::remove_file(self.file.with_extension("base"));
        _ = std::fs::remove_dir_all(self.file.with_extension("assets"));
    }

    /// Makes the copy soon after an edit, though not in the middle of a drag. `base` is the revision
    /// of the file that the edits were made to.
    pub fn follow(
        &mut self,
        ui: &egui::Ui,
        workspace: &Workspace,
        context: &mut Context,
        base: Option<Revision>,
    ) {
        let history = &workspace.history;
        if history.is_saved() {
            self.due = None;
            if self.copied_revision.take().is_some() {
                self.discard();
            }
        } else if self.copied_revision != Some(history.revision) {
            let wait = self
                .due
                .get_or_insert_with(|| Instant::now() + DELAY)
                .saturating_duration_since(Instant::now());
            if !wait.is_zero() || ui.input(|input| input.pointer.any_down()) {
                return ui.request_repaint_after(wait.max(DELAY / 10));
            }
            self.copied_revision = Some(history.revision);
            self.due = None;
            let base = base.map_or(String::new(), |Revision(hash)| hash.to_string());
            _ = std::fs::write(self.file.with_extension("base"), base);
            if let Err(error) = workspace.save(&self.file, context) {
                tracing::warn!("the recovery file is out of date: {error}");
            }
        }
    }
}

fn folder() -> io::Result<PathBuf> {
    let user = choose_base_strategy().map_err(io::Error::other)?;
    let home = user.state_dir().unwrap_or_else(|| user.data_dir());
    let folder = home.join("pyrolith").join("recovery");
    std::fs::create_dir_all(&folder).map(|()| folder)
}

/// The prefix of the names of a scene's recovery files.
fn prefix(scene: Option<&Path>) -> String {
    format!("{:016x}-", stable_hash(scene.map_or(&[], |path| path.as_os_str().as_encoded_bytes())))
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
