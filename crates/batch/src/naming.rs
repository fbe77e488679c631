//! Matches inputs with the manifest's lines: it keeps their names, follows renames, and refuses another
//! model that would take an existing name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use crate::inputs::{escaped, name_of};
use crate::provenance::{Dependencies, coarse, file_id};
use crate::{Entry, Error, Input, Outcome, Result};

/// The lines of all manifests in a folder, by name.
pub(crate) type EntriesByName<'a> = HashMap<&'a str, &'a Entry>;

/// How an input relates to the line that has its name.
pub(crate) enum ManifestMatch {
    /// The line has the input's path.
    SamePath,
    /// The line has the input's contents, at another path. These are its dependencies as of now.
    SameContents(Box<Dependencies>),
    /// No line has the name, or that line has another path and other contents.
    Unmatched,
}

/// Gives each input its final name. An input that has a line keeps that line's name, whatever else is
/// in the run. A new input is named from the nearest folder that holds the root of other names. Its
/// line then adds no new root, so all shards agree on the names, whichever have run.
pub(crate) fn assign_names(
    inputs: Vec<Input>,
    known: &EntriesByName,
) -> Vec<(Input, ManifestMatch)> {
    let by_path: HashMap<_, _> =
        known.values().filter_map(|entry| Some((path_of(entry)?, &entry.input))).collect();
    let mut taken = HashSet::new();
    let mut named = Vec::with_capacity(inputs.len());
    for mut input in inputs {
        if let Some(&name) = by_path.get(escaped(&input.absolute()).as_str()) {
            input.name.clone_from(name);
            taken.insert(name.clone());
            named.push((input, ManifestMatch::SamePath));
        } else {
            named.push((input, ManifestMatch::Unmatched));
        }
    }
    let moved: Vec<_> = named
        .par_iter_mut()
        .filter(|(_, matched)| matches!(matched, ManifestMatch::Unmatched))
        .filter_map(|slot| Some((find_by_contents(&slot.0, known, &taken)?, slot)))
        .collect();
    for ((input, dependencies), slot) in moved {
        if taken.insert(input.name.clone()) {
            *slot = (input, ManifestMatch::SameContents(dependencies.into()));
        }
    }

    let (new, old): (Vec<_>, Vec<_>) =
        named.iter_mut().partition(|(_, matched)| matches!(matched, ManifestMatch::Unmatched));
    let name_roots: HashSet<_> = old.iter().map(|(input, _)| input.name_root()).collect();
    let starts: HashSet<_> =
        name_roots.iter().flat_map(|name_root| name_root.ancestors()).collect();
    if !starts.is_empty() {
        for (input, _) in new {
            let path = input.absolute();
            let start = path
                .ancestors()
                .skip(1)
                .find(|folder| starts.contains(folder))
                .unwrap_or(Path::new(""));
            let mut names =
                start.ancestors().map(|folder| name_of(path.strip_prefix(folder).unwrap_or(&path)));
            input.name = names.find(|name| !taken.contains(name)).unwrap_or_else(|| name_of(&path));
            taken.insert(input.name.clone());
        }
    }
    named.sort_by(|a, b| a.0.name.cmp(&b.0.name));
    named
}

/// Looks for a line with the input's contents: under its own name, or under any other suffix of its path.
fn find_by_contents(
    input: &Input,
    known: &EntriesByName,
    taken: &HashSet<String>,
) -> Option<(Input, Dependencies)> {
    if known.is_empty() {
        return None;
    }
    let path = input.absolute();
    let suffixes =
        path.ancestors().skip(1).filter_map(|folder| path.strip_prefix(folder).ok()).map(name_of);
    let others = suffixes.filter(|name| *name != input.name);
    std::iter::once(input.name.clone()).chain(others).find_map(|name| {
        if taken.contains(&name) {
            return None;
        }
        let entry = known.get(name.as_str())?;
        let renamed = Input { name, ..input.clone() };
        if renamed.name != input.name && renamed.root() != entry.dependencies.root {
            return None;
        }
        let is_rendered = matches!(entry.outcome, Outcome::Ok { .. });
        entry.dependencies.if_unchanged(&renamed, is_rendered).map(|confirmed| (renamed, confirmed))
    })
}

/// Refuses an input that would replace the outputs of another model. A model that was both
/// copied elsewhere and edited looks like another, and is refused too.
pub(crate) fn refuse_name_collisions(
    named: &[(Input, ManifestMatch)],
    known: &EntriesByName,
    output: &Path,
) -> Result<()> {
    let (mut collisions, mut unchanged) = (Vec::new(), 0);
    for (input, matched) in named {
        let Some(&entry) = known.get(input.name.as_str()) else { continue };
        match matched {
            ManifestMatch::SameContents(_) if path_of(entry).is_none() => unchanged += 1,
            ManifestMatch::Unmatched
                if entry.own_files().next().is_some() && input.path.exists() =>
            {
                collisions.push((input, entry));
            }
            _ => {}
        }
    }
    // Lines of release 0.1 have only stamps. If most of those still match, the rest count as edits.
    let is_same_set = unchanged >= 2 * collisions.len();
    for (input, entry) in collisions {
        let is_edit = match path_of(entry).map(Path::new) {
            Some(old) => is_same_place(old, &input.path) || is_same_file(entry, input),
            None => {
                input.root() == entry.dependencies.root
                    && (is_same_set || is_edited_in_place(input, entry, output))
            }
        };
        if !is_edit {
            let old = path_of(entry)
                .map_or(format!("the folder {:?}", entry.dependencies.root), |path| {
                    format!("{path:?}")
                });
            return Err(Error::Conflict(format!(
                "{:?} would replace the outputs of another {:?}, from {old}. Name both folders at once, or choose another output folder. If it is the same model, delete its outputs and its line in the manifest",
                input.path, input.name
            )));
        }
    }
    Ok(())
}

/// The old and the new name of each renamed input. That is either the very same file, or a new file
/// in the same folder with the same contents.
pub(crate) fn renames(
    named: &[(Input, ManifestMatch)],
    known: &EntriesByName,
) -> Vec<(String, String)> {
    let present: HashSet<_> = named.iter().map(|(input, _)| input.name.as_str()).collect();
    let is_gone = |path: &Path| path.symlink_metadata().is_err();
    let absent = known.par_iter().filter(|(name, _)| !present.contains(*name));
    let absent: Vec<_> = absent
        .filter(|(_, entry)| path_of(entry).is_none_or(|path| is_gone(path.as_ref())))
        .collect();
    if absent.is_empty() {
        return Vec::new();
    }
    let inputs = named.par_iter().map(|(input, _)| input);
    let by_id: HashMap<_, _> =
        inputs.clone().filter_map(|input| Some((file_id(&input.path)?, input))).collect();
    let by_length: HashMap<_, _> = inputs
        .filter(|input| !known.contains_key(input.name.as_str()))
        .filter_map(|input| {
            Some(((Path::new(&input.name).parent(), input.path.metadata().ok()?.len()), input))
        })
        .collect();
    let copy_of = |entry: &Entry| {
        let [length, _] = entry.dependencies.stamp?;
        let &input = by_length.get(&(Path::new(&entry.input).parent(), length))?;
        let earlier = input.name_root().join(&entry.input);
        let was_beside = path_of(entry).map_or(is_gone(&earlier), |path| path == escaped(&earlier));
        (was_beside && entry.dependencies.if_unchanged(input, false).is_some()).then_some(input)
    };
    let rename = |(_, entry): (_, &&Entry)| {
        let same_file = id_of(entry).and_then(|id| by_id.get(id).copied());
        let input = same_file.or_else(|| copy_of(entry))?;
        Some((entry.input.clone(), input.name.clone()))
    };
    absent.into_par_iter().filter_map(rename).collect()
}

/// Whether the `new` line comes from the same input as the `old` one, and not from a file that the
/// renamed input has replaced.
pub(crate) fn is_successor(old: &Entry, new: &Entry) -> bool {
    let [before, now] = [old, new].map(|entry| entry.dependencies.provenance.as_ref());
    before.zip(now).is_none_or(|(before, now)| {
        before.file_id == now.file_id || before.contents == now.contents
    })
}

fn path_of(entry: &Entry) -> Option<&str> {
    entry.dependencies.provenance.as_ref().map(|provenance| provenance.path.as_str())
}

fn id_of(entry: &Entry) -> Option<&str> {
    entry.dependencies.provenance.as_ref()?.file_id.as_deref()
}

/// Whether two paths differ only by links among their folders.
fn is_same_place(a: &Path, b: &Path) -> bool {
    pyrolith_assets::Source::from(a).path() == pyrolith_assets::Source::from(b).path()
}

/// Whether the input is the very file that was rendered, in another place. A hard link is not.
fn is_same_file(entry: &Entry, input: &Input) -> bool {
    let is_gone = path_of(entry).is_some_and(|path| !Path::new(path).exists());
    is_gone && id_of(entry).is_some() && id_of(entry) == file_id(&input.path).as_deref()
}

/// Whether only the input's sources have changed, or it was modified after its outputs in a folder that
/// is older than they are. For a line with no path, only this tells an edit from another model.
fn is_edited_in_place(input: &Input, entry: &Entry, output: &Path) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let rendered = entry.own_files().filter_map(|file| modified(&output.join(file))).min();
    let created = input.folder().metadata().and_then(|folder| folder.created()).ok();
    let is_unchanged = pyrolith_assets::internal::files::Stamp::of(&input.path)
        .is_some_and(|now| Some(coarse(now)) == entry.dependencies.stamp);
    is_unchanged || (created.is_some() && created <= rendered && modified(&input.path) >= rendered)
}
