//! Moves outputs into place and writes their lines, so that no kill or power cut leaves one without the other.
//!
//! Inputs are committed in groups, since each sync is slow. The staged files reach the disk, then a
//! journal of what is about to happen, then the files' new names, and last the lines. A run that finds
//! a journal carries it out again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pyrolith_assets::internal::files;
use serde::{Deserialize, Serialize};

use crate::entry::ManifestLines;
use crate::folder::ShardFiles;
use crate::{Entry, Error, Outcome, Result};

const JOURNAL: &str = "journal";
const TRANSFER: &str = "transfer";

/// The changes to the output folder for one input.
pub(crate) struct PendingCommit {
    pub entry: Entry,
    /// The name of the folder, in the staging folder, that holds the new files.
    pub staged: String,
    /// The earlier outputs that no new one replaces.
    pub obsolete: Vec<String>,
}

/// A [`PendingCommit`] in the journal: its manifest line, its staged folder and its obsolete files.
#[derive(Serialize, Deserialize)]
struct JournalRecord(String, String, Vec<String>);

impl PendingCommit {
    /// The source and the destination of each new file.
    fn moves(&self, shard_files: &ShardFiles) -> Vec<[PathBuf; 2]> {
        let Outcome::Ok { outputs } = &self.entry.outcome else { return Vec::new() };
        let staged = shard_files.staging().join(&self.staged);
        let from = |output: &String| staged.join(Path::new(output).file_name().unwrap_or_default());
        outputs.iter().map(|output| [from(output), shard_files.folder.join(output)]).collect()
    }
}

/// Moves a group's files into place, and appends their lines to the manifest.
pub(crate) fn commit(shard_files: &ShardFiles, changes: &[PendingCommit]) -> Result<()> {
    let staged = changes.iter().flat_map(|change| change.moves(shard_files)).map(|[from, _]| from);
    sync(&shard_files.folder, staged)?;
    let record = |change: &PendingCommit| {
        JournalRecord(change.entry.to_line(), change.staged.clone(), change.obsolete.clone())
    };
    let records: Vec<_> = changes.iter().map(record).collect();
    let journal = shard_files.staging().join(JOURNAL);
    shard_files.replace(&journal, &serde_json::to_string(&records).expect("strings are JSON"))?;
    publish(shard_files, changes)?;

    let path = shard_files.manifest();
    let append = || {
        let mut file = File::options().append(true).open(&path)?;
        let lines: String = records.iter().map(|JournalRecord(line, ..)| line.as_str()).collect();
        file.write_all(lines.as_bytes())?;
        file.sync_data()
    };
    append().map_err(Error::output(&path))?;
    fs::remove_file(&journal).map_err(Error::output(&journal))
}

/// Whether a shard has begun something that [`recover`] must finish.
pub(crate) fn is_pending(shard_files: &ShardFiles) -> bool {
    [JOURNAL, TRANSFER].iter().any(|name| shard_files.staging().join(name).exists())
}

/// Finishes what a killed run of a shard had begun, and clears its staging folder. The caller holds
/// that folder's lock.
pub(crate) fn recover(shard_files: &ShardFiles) -> Result<()> {
    let journal = shard_files.staging().join(JOURNAL);
    if let Some(records) = read_json::<Vec<JournalRecord>>(&journal)? {
        let change = |JournalRecord(line, staged, obsolete)| {
            Some(PendingCommit { entry: Entry::parse(&line)?, staged, obsolete })
        };
        let changes: Vec<_> = records.into_iter().filter_map(change).collect();
        publish(shard_files, &changes)?;
        let mut lines = ManifestLines::read(&shard_files.manifest())?;
        for PendingCommit { mut entry, .. } in changes {
            // Keys may have been added to the line since the kill.
            if let Some(old) = lines.entries.remove(&entry.input) {
                entry.added.extend(old.added);
            }
            lines.entries.insert(entry.input.clone(), entry);
        }
        shard_files.replace(&shard_files.manifest(), &lines.to_text())?;
        fs::remove_file(&journal).map_err(Error::output(&journal))?;
    }
    finish_transfer(shard_files)?;
    let staging = shard_files.staging();
    for leftover in fs::read_dir(&staging).map_err(Error::output(&staging))?.flatten() {
        if leftover.path().is_dir() {
            _ = fs::remove_dir_all(leftover.path());
        }
    }
    Ok(())
}

/// Writes this shard's manifest, and removes the lines of `names` from the manifests of other shard
/// counts. A record in the staging folder lets the next run finish this after a kill.
pub(crate) fn transfer(
    shard_files: &ShardFiles,
    lines: &ManifestLines,
    names: &[String],
) -> Result<()> {
    shard_files.replace(
        &shard_files.staging().join(TRANSFER),
        &serde_json::to_string(names).expect("strings are JSON"),
    )?;
    shard_files.replace(&shard_files.manifest(), &lines.to_text())?;
    finish_transfer(shard_files)
}

fn finish_transfer(shard_files: &ShardFiles) -> Result<()> {
    let path = shard_files.staging().join(TRANSFER);
    let Some(mut names) = read_json::<Vec<String>>(&path)? else { return Ok(()) };
    let adopted = ManifestLines::read(&shard_files.manifest())?;
    names.retain(|name| adopted.entries.contains_key(name));
    for other in shard_files.others()?.iter().filter(|other| !other.is_sibling_of(shard_files)) {
        let mut lines = ManifestLines::read(&other.manifest())?;
        let count_before = lines.entries.len();
        for name in &names {
            lines.entries.remove(name);
        }
        if lines.entries.len() < count_before || lines.is_empty() {
            rewrite_other(shard_files, other, &lines)?;
        }
    }
    fs::remove_file(&path).map_err(Error::output(&path))
}

/// Writes the manifest of another shard. An empty one of another shard count is removed.
pub(crate) fn rewrite_other(
    shard_files: &ShardFiles,
    other: &ShardFiles,
    lines: &ManifestLines,
) -> Result<()> {
    if lines.is_empty() && !other.is_sibling_of(shard_files) {
        _ = fs::remove_file(other.manifest());
        return Ok(());
    }
    shard_files.replace(&other.manifest(), &lines.to_text())
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    Ok(if path.exists() { serde_json::from_slice(&files::read(path)?).ok() } else { None })
}

/// Moves the staged files into place. Repeating it is safe, and moves only what is left.
fn publish(shard_files: &ShardFiles, changes: &[PendingCommit]) -> Result<()> {
    let mut folders = Vec::new();
    for change in changes {
        let destination = shard_files.folder.join(&change.entry.input);
        let mut moves = change.moves(shard_files);
        moves.retain(|[from, _]| from.exists());
        if !moves.is_empty() {
            fs::create_dir_all(&destination).map_err(Error::output(&destination))?;
            let parents = destination
                .ancestors()
                .take_while(|folder| folder.starts_with(&shard_files.folder));
            folders.extend(parents.map(PathBuf::from));
        }
        for [from, to] in moves {
            fs::rename(from, &to).map_err(Error::output(&to))?;
        }
        for file in &change.obsolete {
            _ = fs::remove_file(shard_files.folder.join(file));
        }
        _ = fs::remove_dir_all(shard_files.staging().join(&change.staged));
    }
    sync(&shard_files.folder, folders.into_iter())
}

/// Starts to write a finished file to the disk, so that the sync of its group has little to wait for.
pub(crate) fn start_writeback(path: &Path) {
    // Linux starts to write the pages that it is told are not needed again.
    #[cfg(target_os = "linux")]
    if let Ok(file) = File::open(path) {
        _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = path;
}

/// Makes `paths` durable. They are files or folders below `folder`.
fn sync(folder: &Path, paths: impl Iterator<Item = PathBuf>) -> Result<()> {
    sync_all(folder, paths).map_err(Error::output(folder))
}

/// One call for the whole file system costs far less than one for each file.
#[cfg(target_os = "linux")]
fn sync_all(folder: &Path, mut paths: impl Iterator<Item = PathBuf>) -> io::Result<()> {
    if paths.next().is_some() {
        rustix::fs::syncfs(File::open(folder)?)?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn sync_all(_: &Path, paths: impl Iterator<Item = PathBuf>) -> io::Result<()> {
    for path in paths.collect::<std::collections::BTreeSet<_>>() {
        if path.is_dir() {
            crate::folder::sync_folder(&path)?;
        } else {
            File::options().write(true).open(&path)?.sync_all()?;
        }
    }
    Ok(())
}
