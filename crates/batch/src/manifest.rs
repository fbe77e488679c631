//! The record of what is done, from which a run resumes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pyrolith_assets::{Listings, LoadOptions, ReadBound};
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

/// An output folder that one run has to itself, but for other shards.
pub struct Manifest {
    shard_files: ShardFiles,
    /// The lock on its staging folder, until the run has finished.
    staging_lock: Option<File>,
    lines: ManifestLines,
    /// Whether a batch has been in the folder before.
    is_resumed: bool,
    asset_roots: Vec<String>,
    /// The earlier and the present name of each input that was renamed.
    renames: Vec<(String, String)>,
    /// By its present name, what a user added to the earlier line of such an input.
    inherited: HashMap<String, AddedKeys>,
}

/// The inputs of one shard, under the names that they have in the folder.
pub struct Plan {
    /// In the order of their names.
    pub inputs: Vec<Input>,
    /// Those that have no line yet, or have changed or lost an output since.
    pub pending: Vec<Input>,
}

/// An input that a worker is done with. Its outputs are still bare names, in the folder `staged`.
pub(crate) struct FinishedInput {
    pub entry: Entry,
    pub staged: String,
}

impl Manifest {
    /// Refuses a folder that was begun with other `options`, which are all that decide the outputs.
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

    /// Names the inputs of all shards, and finds what this one has to do. No output is touched.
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
                self.current(
                    known.get(input.name.as_str())?,
                    (input, matched),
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
            let (name, is_pending) = (&input.name, current.is_none());
            let is_adopted = !self.lines.entries.contains_key(name);
            // A copy of the line elsewhere is somebody's summary, and may stay for as long as it is true.
            if let Some(entry) = elsewhere.get(name).filter(|_| is_adopted || is_pending) {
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

    /// Where it is.
    pub fn path(&self) -> PathBuf {
        self.shard_files.manifest()
    }

    pub(crate) fn staging(&self) -> PathBuf {
        self.shard_files.staging()
    }

    /// Puts a group of inputs' files in place, and gives each its line. Returns those lines.
    pub(crate) fn commit(&mut self, group: Vec<FinishedInput>) -> Result<Vec<Entry>> {
        let changes = group.into_iter().map(|own| self.prepare(own)).collect::<Result<Vec<_>>>()?;
        commit::commit(&self.shard_files, &changes)?;
        let entries: Vec<_> = changes.into_iter().map(|change| change.entry).collect();
        self.lines.entries.extend(entries.iter().map(|entry| (entry.input.clone(), entry.clone())));
        Ok(entries)
    }

    /// Sorts the lines, and retires the earlier names of renamed inputs. Nothing can be committed after it.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if commit::is_pending(&self.shard_files) {
            return Ok(());
        }
        let _lock = FolderLock::take(&self.shard_files)?;
        if !self.renames.is_empty() {
            self.retire_old_names()?;
        }
        self.rewrite()?;
        // It goes under the lock, so that the last shard to end finds the others gone.
        self.release();
        Ok(())
    }

    /// A staging folder that holds a journal stays, for the next run to carry that out.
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
        let (mut all, others) = (BTreeMap::new(), self.shard_files.others()?);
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

    /// What a line is to say of an input's files now, unless that input is due.
    fn current(
        &self,
        entry: &Entry,
        (input, matched): (&Input, &ManifestMatch),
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

    /// Fails an input whose files would replace a user's, and carries over what its last line holds.
    fn prepare(&self, FinishedInput { mut entry, staged }: FinishedInput) -> Result<PendingCommit> {
        let (folder, old) = (&self.shard_files.folder, self.lines.entries.get(&entry.input));
        let ours = old.map(|old| ownership::unedited(folder, old)).unwrap_or_default();
        let (from, own) = (self.staging().join(&staged), folder.join(&entry.input));
        let (mut written, mut obsolete) = (Vec::new(), Vec::new());
        if let Outcome::Ok { outputs: names } = &entry.outcome {
            let output = |name: &str| format!("{}/{name}", entry.input);
            let known: HashSet<_> = ours.iter().map(|own| own.as_str()).collect();
            let is_ours = |name: &str| known.contains(output(name).as_str());
            let foreign_file = ownership::first_foreign_file(
                names,
                [&from, &own],
                is_ours,
                self.is_resumed && old.is_none(),
            );
            entry.outcome = match (foreign_file, fs::create_dir_all(&own)) {
                (Some(name), _) => Outcome::error(format!(
                    "its outputs would replace {:?}, which a batch did not write or which was edited since. Move that away, and add --retry-failed",
                    own.join(name)
                )),
                (_, Err(error)) if is_bad_name(error.kind()) => Outcome::error(format!(
                    "its outputs cannot go to {own:?}: {error}. Rename the input, or what is in the way"
                )),
                (_, Err(error)) => return Err(Error::Output(own, error)),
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
        entry.review.take_if(|_| matches!(entry.outcome, Outcome::Error { .. }));
        if let (Outcome::Error { old_outputs, .. }, Some(old)) = (&mut entry.outcome, old) {
            *old_outputs = old.own_files().cloned().collect();
            written =
                old.dependencies.provenance.iter().flat_map(|own| own.written.clone()).collect();
        }
        if let Some(provenance) = &mut entry.dependencies.provenance {
            (provenance.written, provenance.asset_roots) = (written, self.asset_roots.clone());
        }
        let added = self.inherited.get(&entry.input).into_iter().chain(old.map(|old| &old.added));
        entry.added = added.flat_map(Clone::clone).collect();
        Ok(PendingCommit { entry, staged, obsolete })
    }

    /// Removes the line and the outputs that a renamed input had, once it has whole new ones.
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
                let is_intact =
                    matches!(new.outcome, Outcome::Ok { .. }) || old.own_files().next().is_none();
                is_intact && naming::is_successor(old, new)
            })
        };
        let retired: Vec<_> = self.renames.iter().filter(is_replaced).map(|(old, _)| old).collect();
        let retire = |lines: &mut ManifestLines| {
            let entries = retired.iter().filter_map(|&name| lines.entries.remove(name));
            entries.map(|entry| remove_outputs(&self.shard_files.folder, &entry)).count()
        };
        retire(&mut self.lines);
        // A shard that is at work retires its own, when it ends.
        for (lines, other) in others.iter_mut().filter(|(_, other)| !other.staging().exists()) {
            if retire(lines) > 0 {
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

/// With the folders that this leaves empty.
fn remove_outputs(folder: &Path, entry: &Entry) {
    let ours = ownership::unedited(folder, entry);
    ours.iter().for_each(|file| _ = fs::remove_file(folder.join(file)));
    if !ours.is_empty() {
        let own = folder.join(&entry.input);
        _ = own.ancestors().take_while(|own| *own != folder).try_for_each(fs::remove_dir);
    }
}
