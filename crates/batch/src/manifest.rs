//! The record of what is done, from which a run resumes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pyrolith_assets::LoadOptions;
use pyrolith_assets::internal::{Listings, ReadBound};
use rayon::prelude::*;

use crate::commit::{self, PendingCommit};
use crate::entry::{AddedKeys, ManifestLines};
use crate::folder::{FolderLock, ShardFiles, has_lines};
use crate::inputs::escaped;
use crate::naming::{self, EntriesByName, ManifestMatch};
use crate::provenance::Dependencies;
use crate::{Entry, Error, Input, Outcome, Result, Shard, migration, ownership};

/// How many inputs share the listings of their folders while they are checked.
const INPUTS_PER_CHUNK: usize = 4096;

/// The manifest of one run, which has locked its part of an output folder.
#[derive(Debug)]
pub struct Manifest {
    shard_files: ShardFiles,
    /// The lock on the staging folder, which is held until the run has finished.
    staging_lock: Option<File>,
    lines: ManifestLines,
    /// Whether a batch has been in the folder before.
    is_resumed: bool,
    asset_roots: Vec<String>,
    /// The old and the new name of each input that was renamed.
    renames: Vec<(String, String)>,
    /// The keys that a user added to the old line of a renamed input, by its new name.
    inherited: HashMap<String, AddedKeys>,
}

/// The inputs of one shard, under the names that they have in the folder.
#[derive(Debug)]
pub struct Plan {
    /// All inputs, in the order of their names.
    pub inputs: Vec<Input>,
    /// The inputs to render: those that have no line yet, or have changed or lost an output since.
    pub pending: Vec<Input>,
}

/// An input that a worker is done with. Its outputs are still bare names, in the folder `staged`.
pub(crate) struct FinishedInput {
    pub entry: Entry,
    pub staged: String,
}

impl Manifest {
    /// Opens an output folder, and recovers from a killed run. `options` are those that decide the
    /// outputs, and a folder that was begun with others is refused.
    pub fn open(
        folder: &Path,
        shard: Option<Shard>,
        options: &BTreeMap<String, String>,
    ) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::output(folder))?;
        let shard_files = ShardFiles { folder: folder.into(), shard };
        let mut lock = FolderLock::take(&shard_files)?;
        let before = lock.options()?;
        let mut this = Self {
            staging_lock: Some(shard_files.lock_staging()?),
            shard_files,
            lines: ManifestLines::default(),
            is_resumed: before.is_some(),
            asset_roots: Vec::new(),
            renames: Vec::new(),
            inherited: HashMap::new(),
        };
        let shard_files = &this.shard_files;
        let others = shard_files.others()?;
        for other in others
            .iter()
            .filter(|other| !other.is_sibling_of(shard_files) && other.staging().exists())
        {
            let staging_lock = other.lock_staging()?;
            commit::recover(other)?;
            drop(staging_lock);
            _ = fs::remove_dir_all(other.staging());
        }
        commit::recover(shard_files)?;
        // Until an input has a line or another shard is at work, the options may change.
        let is_begun = has_lines(&shard_files.manifest())
            || others.iter().any(|other| has_lines(&other.manifest()) || other.staging().exists());
        match before {
            Some(before) if is_begun => lock.refuse_changes(&before, options)?,
            _ => lock.set_options(options)?,
        }
        this.lines = ManifestLines::read(&shard_files.manifest())?;
        Ok(this)
    }

    /// Names the inputs of all shards, and finds what this shard has to render. No output is touched.
    pub fn plan(
        &mut self,
        inputs: Vec<Input>,
        options: &LoadOptions,
        retries_failed: bool,
    ) -> Result<Plan> {
        let bound = ReadBound::of_roots(options)?;
        self.asset_roots =
            bound.iter().flat_map(ReadBound::roots).map(|root| escaped(root)).collect();
        let (elsewhere, has_other_counts) = self.lines_elsewhere()?;
        let known: EntriesByName = elsewhere
            .iter()
            .chain(&self.lines.entries)
            .map(|(name, entry)| (name.as_str(), entry))
            .collect();
        let mut named = naming::assign_names(inputs, &known);
        naming::refuse_name_collisions(&named, &known, &self.shard_files.folder)?;
        self.renames = naming::renames(&named, &known);
        let inherited =
            self.renames.iter().map(|(old, new)| (new.clone(), known[old.as_str()].added.clone()));
        self.inherited = inherited.collect();
        named.retain(|(input, _)| self.shard_files.contains(&input.name));

        let check = |chunk: &[(Input, ManifestMatch)]| {
            let listings = Listings::default();
            let current = |(input, matched): &(Input, ManifestMatch)| {
                let entry = known.get(input.name.as_str())?;
                self.dependencies_if_up_to_date(
                    entry,
                    input,
                    matched,
                    options,
                    &listings,
                    retries_failed,
                )
            };
            chunk.iter().map(current).collect::<Vec<_>>()
        };
        let current: Vec<_> = named.par_chunks(INPUTS_PER_CHUNK).flat_map_iter(check).collect();

        let (mut pending, mut transferred) = (Vec::new(), Vec::new());
        for ((input, _), current) in named.iter().zip(current) {
            let name = &input.name;
            let is_pending = current.is_none();
            let is_adopted = !self.lines.entries.contains_key(name);
            // A second copy of the line, in a manifest that a user has merged, may stay while it is true.
            if (is_adopted || is_pending)
                && let Some(entry) = elsewhere.get(name)
            {
                self.lines.entries.entry(name.clone()).or_insert_with(|| entry.clone());
                transferred.push(name.clone());
            }
            match (current, self.lines.entries.get_mut(name)) {
                (Some(dependencies), Some(entry)) => entry.dependencies = dependencies,
                _ => pending.push(input.clone()),
            }
        }
        if has_other_counts {
            let _lock = FolderLock::take(&self.shard_files)?;
            commit::transfer(&self.shard_files, &self.lines, &transferred)?;
        } else {
            self.rewrite()?;
        }
        Ok(Plan { inputs: named.into_iter().map(|(input, _)| input).collect(), pending })
    }

    /// The line of an input that is done.
    pub fn entry(&self, input: &Input) -> Option<&Entry> {
        self.lines.entries.get(&input.name)
    }

    /// The path of the manifest file.
    pub fn path(&self) -> PathBuf {
        self.shard_files.manifest()
    }

    pub(crate) fn staging(&self) -> PathBuf {
        self.shard_files.staging()
    }

    /// Puts a group of inputs' files in place, and gives each its line. Returns those lines.
    pub(crate) fn commit(&mut self, group: Vec<FinishedInput>) -> Result<Vec<Entry>> {
        let changes =
            group.into_iter().map(|finished| self.prepare(finished)).collect::<Result<Vec<_>>>()?;
        commit::commit(&self.shard_files, &changes)?;
        let entries: Vec<_> = changes.into_iter().map(|change| change.entry).collect();
        self.lines.entries.extend(entries.iter().map(|entry| (entry.input.clone(), entry.clone())));
        Ok(entries)
    }

    /// Sorts the lines, and removes the old names of renamed inputs. No commit may follow.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if commit::is_pending(&self.shard_files) {
            return Ok(());
        }
        let _lock = FolderLock::take(&self.shard_files)?;
        if !self.renames.is_empty() {
            self.retire_old_names()?;
        }
        self.rewrite()?;
        // The staging folder is removed under the lock, so that the last shard to end finds the others gone.
        self.release();
        Ok(())
    }

    /// Unlocks and removes the staging folder. It stays if it holds a journal for the next run to replay.
    fn release(&mut self) {
        if self.staging_lock.take().is_some() && !commit::is_pending(&self.shard_files) {
            _ = fs::remove_dir_all(self.shard_files.staging());
        }
    }

    fn rewrite(&self) -> Result<()> {
        self.shard_files.replace(&self.shard_files.manifest(), &self.lines.to_text())
    }

    /// The lines of the other manifests, and whether one of those is for another count of shards.
    fn lines_elsewhere(&self) -> Result<(BTreeMap<String, Entry>, bool)> {
        let mut all = BTreeMap::new();
        let others = self.shard_files.others()?;
        // A sibling may be taking lines out of another manifest.
        let _lock = FolderLock::take(&self.shard_files)?;
        for other in &others {
            for (name, mut entry) in ManifestLines::read(&other.manifest())?.entries {
                // Other shards' lines serve only to name inputs, and there may be millions.
                if !self.shard_files.contains(&name) {
                    let (Outcome::Ok { outputs } | Outcome::Error { old_outputs: outputs, .. }) =
                        &mut entry.outcome;
                    *outputs = outputs.iter().take(1).cloned().collect();
                    entry.warnings = Vec::new();
                }
                all.insert(name, entry);
            }
        }
        Ok((all, others.iter().any(|other| !other.is_sibling_of(&self.shard_files))))
    }

    /// The input's dependencies as of now, or `None` if it must be rendered again.
    fn dependencies_if_up_to_date(
        &self,
        entry: &Entry,
        input: &Input,
        matched: &ManifestMatch,
        options: &LoadOptions,
        listings: &Listings,
        retries_failed: bool,
    ) -> Option<Dependencies> {
        let is_intact =
            |output: &String| ownership::is_intact(&self.shard_files.folder.join(output));
        let is_rendered = match &entry.outcome {
            Outcome::Ok { outputs } if outputs.iter().all(is_intact) => true,
            Outcome::Error { .. } if !retries_failed => false,
            _ => return None,
        };
        // An input that is gone has not changed, and keeps its outputs.
        if is_rendered && !input.path.exists() {
            return Some(entry.dependencies.clone());
        }
        if entry.dependencies.provenance.is_none() && !migration::is_trusted(entry, input, options)
        {
            return None;
        }
        let mut confirmed = match matched {
            ManifestMatch::SameContents(confirmed) => (**confirmed).clone(),
            ManifestMatch::SamePath | ManifestMatch::Unmatched => {
                entry.dependencies.if_unchanged(input, is_rendered)?
            }
        };
        if !entry.dependencies.resolves_to_same_files(input, options, &self.asset_roots, listings) {
            return None;
        }
        confirmed.provenance.as_mut()?.asset_roots.clone_from(&self.asset_roots);
        Some(confirmed)
    }

    /// Plans an input's commit. It fails the input if a user's file is in the way, and carries over what
    /// the input's previous line holds.
    fn prepare(&self, FinishedInput { mut entry, staged }: FinishedInput) -> Result<PendingCommit> {
        let folder = &self.shard_files.folder;
        let old = self.lines.entries.get(&entry.input);
        let ours = old.map(|old| ownership::unedited(folder, old)).unwrap_or_default();
        let from = self.staging().join(&staged);
        let destination = folder.join(&entry.input);
        let (mut written, mut obsolete) = (Vec::new(), Vec::new());
        if let Outcome::Ok { outputs: names } = &entry.outcome {
            let output = |name: &str| format!("{}/{name}", entry.input);
            let known: HashSet<_> = ours.iter().map(|file| file.as_str()).collect();
            let is_ours = |name: &str| known.contains(output(name).as_str());
            let foreign_file = ownership::first_foreign_file(
                names,
                &from,
                &destination,
                is_ours,
                self.is_resumed && old.is_none(),
            );
            entry.outcome = match (foreign_file, fs::create_dir_all(&destination)) {
                (Some(name), _) => Outcome::error(format!(
                    "its outputs would replace {:?}, which a batch did not write or which was edited since. Move that away, and add --retry-failed",
                    destination.join(name)
                )),
                (_, Err(error)) if is_bad_name(error.kind()) => Outcome::error(format!(
                    "its outputs cannot go to {destination:?}: {error}. Rename the input, or what is in the way"
                )),
                (_, Err(error)) => return Err(Error::Output(destination, error)),
                (None, Ok(())) => {
                    let outputs: Vec<_> = names.iter().map(|name| output(name)).collect();
                    let replaced: HashSet<_> = outputs.iter().collect();
                    obsolete = ours
                        .iter()
                        .filter(|old| !replaced.contains(*old))
                        .map(|&old| old.clone())
                        .collect();
                    written = ownership::checksums(&from, names);
                    Outcome::Ok { outputs }
                }
            };
        }
        if matches!(entry.outcome, Outcome::Error { .. }) {
            entry.review = None;
        }
        if let (Outcome::Error { old_outputs, .. }, Some(old)) = (&mut entry.outcome, old) {
            *old_outputs = old.own_files().cloned().collect();
            if let Some(provenance) = &old.dependencies.provenance {
                written.clone_from(&provenance.written);
            }
        }
        if let Some(provenance) = &mut entry.dependencies.provenance {
            provenance.written = written;
            provenance.asset_roots.clone_from(&self.asset_roots);
        }
        entry.added = self.inherited.get(&entry.input).cloned().unwrap_or_default();
        if let Some(old) = old {
            entry.added.extend(old.added.clone());
        }
        Ok(PendingCommit { entry, staged, obsolete })
    }

    /// Removes the line and the outputs that a renamed input had, once it has complete new ones.
    fn retire_old_names(&mut self) -> Result<()> {
        let mut others = Vec::new();
        for other in self.shard_files.others()? {
            others.push((ManifestLines::read(&other.manifest())?, other));
        }
        let entry = |name: &str| {
            let mut all = std::iter::once(&self.lines).chain(others.iter().map(|(lines, _)| lines));
            all.find_map(|lines| lines.entries.get(name))
        };
        let is_replaced = |(old, new): &&(String, String)| {
            entry(old).zip(entry(new)).is_some_and(|(old, new)| {
                let loses_nothing =
                    matches!(new.outcome, Outcome::Ok { .. }) || old.own_files().next().is_none();
                loses_nothing && naming::is_successor(old, new)
            })
        };
        let retired: Vec<_> = self.renames.iter().filter(is_replaced).map(|(old, _)| old).collect();
        // The closure returns whether it has changed the lines.
        let retire = |lines: &mut ManifestLines| {
            let mut is_changed = false;
            for &name in &retired {
                if let Some(entry) = lines.entries.remove(name) {
                    remove_outputs(&self.shard_files.folder, &entry);
                    is_changed = true;
                }
            }
            is_changed
        };
        retire(&mut self.lines);
        // A shard that is still running removes its own lines when it ends.
        for (lines, other) in others.iter_mut().filter(|(_, other)| !other.staging().exists()) {
            if retire(lines) {
                commit::rewrite_other(&self.shard_files, other, lines)?;
            }
        }
        Ok(())
    }
}

impl Drop for Manifest {
    fn drop(&mut self) {
        self.release();
    }
}

fn is_bad_name(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::InvalidFilename | ErrorKind::AlreadyExists | ErrorKind::NotADirectory)
}

/// Removes an entry's unedited files, and the folders that this leaves empty.
fn remove_outputs(folder: &Path, entry: &Entry) {
    let ours = ownership::unedited(folder, entry);
    if ours.is_empty() {
        return;
    }
    for file in ours {
        _ = fs::remove_file(folder.join(file));
    }
    for parent in folder.join(&entry.input).ancestors() {
        if parent == folder || fs::remove_dir(parent).is_err() {
            break;
        }
    }
}
