//! A copy of unsaved work, in the user's folder for program state.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use etcetera::{BaseStrategy, choose_base_strategy};
use pyrolith::app::Context;

use crate::history::History;

/// How long after an edit the copy is made.
const DELAY: Duration = Duration::from_secs(2);

pub(super) struct Recovery {
    file: PathBuf,
    /// Tells a running editor from one that crashed, whose lock went with it.
    _lock: File,
    copied_revision: Option<u64>,
    due: Option<Instant>,
}

impl Recovery {
    /// The first place for copies of `scene` that no running editor has.
    pub fn claim(scene: Option<&Path>) -> io::Result<Self> {
        let user = choose_base_strategy().map_err(io::Error::other)?;
        let home = user.state_dir().unwrap_or_else(|| user.data_dir());
        let folder = home.join("pyrolith").join("recovery");
        std::fs::create_dir_all(&folder)?;
        // A hash that is the same in every release: Bernstein's.
        let bytes = scene.map_or(&[][..], |path| path.as_os_str().as_encoded_bytes());
        let hash =
            bytes.iter().fold(5381u64, |hash, &byte| hash.wrapping_mul(33) ^ u64::from(byte));
        for number in 0.. {
            let file = folder.join(format!("{hash:016x}-{number}.json"));
            let lock = File::create(file.with_extension("lock"))?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self { file, _lock: lock, copied_revision: None, due: None }),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        unreachable!("the numbers never end")
    }

    /// The copy from an editor that did not close in order.
    pub fn left_behind(&self) -> Option<PathBuf> {
        self.file.is_file().then(|| self.file.clone())
    }

    pub fn discard(&self) {
        _ = std::fs::remove_file(&self.file);
        _ = std::fs::remove_dir_all(self.file.with_extension("assets"));
    }

    /// Makes the copy soon after an edit, though not in the middle of a drag.
    pub fn follow(&mut self, ui: &egui::Ui, history: &History, context: &Context) {
        if history.is_saved() {
            self.due = None;
            self.copied_revision.take().inspect(|_| self.discard());
        } else if self.copied_revision != Some(history.revision) {
            let wait = self
                .due
                .get_or_insert_with(|| Instant::now() + DELAY)
                .saturating_duration_since(Instant::now());
            if !wait.is_zero() || ui.input(|input| input.pointer.any_down()) {
                return ui.request_repaint_after(wait.max(DELAY / 10));
            }
            (self.copied_revision, self.due) = (Some(history.revision), None);
            if let Err(error) =
                context.scene.save(&self.file, &context.settings, Some(&context.camera))
            {
                tracing::warn!("the recovery file is out of date: {error}");
            }
        }
    }
}
