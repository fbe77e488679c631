//! Asks the system to report changes.
//!
//! Folders are watched rather than files, since many editors save by renaming a new file over the
//! old.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use super::Message;
use crate::{Error, Result};

/// Starts watching one folder.
type Subscribe = Box<dyn FnMut(&Path) -> Result<()> + Send>;

pub(super) struct Folders {
    subscribe: Subscribe,
    /// Each folder that was tried, with the reason why it could not be watched, if any.
    tried: BTreeMap<PathBuf, Option<String>>,
}

impl Folders {
    pub fn new(messages: Sender<Message>) -> Result<Self> {
        Ok(Self { subscribe: subscriber(messages)?, tried: BTreeMap::new() })
    }

    /// Watches the nearest existing folder above each file. Returns whether any folder is new.
    pub fn watch<'a>(&mut self, files: impl Iterator<Item = &'a PathBuf>) -> bool {
        let count = self.tried.len();
        for parent in files.filter_map(|file| file.parent()).collect::<BTreeSet<_>>() {
            let Some(folder) = parent.ancestors().find(|folder| folder.is_dir()) else { continue };
            let subscribe = || (self.subscribe)(folder).err().map(|error| error.to_string());
            self.tried.entry(folder.into()).or_insert_with(subscribe);
        }
        self.tried.len() > count
    }

    /// Forgets the folders at and under `changed`, since a folder that was removed or replaced has
    /// lost its watch.
    pub fn forget(&mut self, changed: &Path) {
        self.tried.retain(|folder, _| !folder.starts_with(changed));
    }

    pub fn failure(&self) -> Option<String> {
        self.tried.values().flatten().next().cloned()
    }
}

#[cfg(feature = "watch")]
fn subscriber(messages: Sender<Message>) -> Result<Subscribe> {
    use notify::{Event, RecursiveMode, Watcher};

    let report = move |event: notify::Result<Event>| {
        let paths = match event {
            Ok(event) if event.kind.is_access() => Vec::new(),
            Ok(event) if !event.need_rescan() => event.paths,
            _ => vec![PathBuf::new()],
        };
        for path in paths {
            _ = messages.send(Message::Changed(path));
        }
    };
    let failed = |error: notify::Error| Error::Watch(error.to_string());
    let mut watcher = notify::recommended_watcher(report).map_err(failed)?;
    Ok(Box::new(move |folder| watcher.watch(folder, RecursiveMode::NonRecursive).map_err(failed)))
}

#[cfg(not(feature = "watch"))]
fn subscriber(_: Sender<Message>) -> Result<Subscribe> {
    Err(Error::NotBuiltIn("hot reload"))
}
