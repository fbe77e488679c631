//! Gives each input the name that it has in the output folder already, and tells namesakes from it.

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
    /// The line has its path.
    SamePath,
    /// The line has its contents, which are now as described.
    SameContents(Box<Dependencies>),
    /// There is no such line, or that has neither.
    Unmatched,
}

/// An input that has a line keeps that line's name, whatever else is in the run. A new one is named
/// from the nearest folder that other names start from or lie below. Its own line then adds no such
/// folder, so all shards agree, whichever have run.
pub(crate) fn assign_names(
    inputs: Vec<Input>,
    known: &EntriesByName,
) -> Vec<(Input, ManifestMatch)> {
    let by_path: HashMap<_, _> =
        known.values().filter_map(|entry| Some((path_of(entry)?, &entry.input))).collect();
    let mut taken = HashSet::new();
    let mut named = Vec::with_capacity(inputs.len());
    for mut input in inputs {
        let name = by_path.get(escaped(&input.absolute()).as_str());
        name.inspect(|name| input.name.clone_from(name));
        taken.extend(name.map(|name| name.to_string()));
        named.push((
            input,
            if name.is_some() { ManifestMatch::SamePath } else { ManifestMatch::Unmatched },
        ));
    }
    let unknown =
        named.par_iter_mut().filter(|(_, matched)| matches!(matched, ManifestMatch::Unmatched));
    let moved: Vec<_> =
        unknown.filter_map(|own| Some((find_by_contents(&own.0, known, &taken)?, own))).collect();
    for ((input, dependencies), own) in moved {
        if taken.insert(input.name.clone()) {
            *own = (input, ManifestMatch::SameContents(dependencies.into()));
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

/// Looks for a line with the input's contents: under its own name, or under any other end of its path.
fn find_by_contents(
    input: &Input,
    known: &EntriesByName,
    taken: &HashSet<String>,
) -> Option<(Input, Dependencies)> {
    if known.is_empty() {
        return None;
    }
    let path = input.absolute();
    let ends =
        path.ancestors().skip(1).filter_map(|folder| path.strip_prefix(folder).ok()).map(name_of);
    let others = ends.filter(|name| *name != input.name);
    std::iter::once(input.name.clone()).chain(others).find_map(|name| {
        let entry = known.get(name.as_str()).filter(|_| !taken.contains(&name))?;
        let renamed = Input { name, ..input.clone() };
        if renamed.name != input.name && renamed.root() != entry.dependencies.root {
            return None;
        }
        let is_rendered = matches!(entry.outcome, Outcome::Ok { .. });
        entry.dependencies.if_unchanged(&renamed, is_rendered).map(|confirmed| (renamed, confirmed))
    })
}

/// Refuses an input that would replace the outputs of another model. One that was both copied
/// elsewhere and edited looks the same, and is refused too.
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
    // Lines with no path are known by their stamps, and those of most inputs vouch for the rest.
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

/// The earlier and the present name of each input that was renamed. That is the very same file, or a
/// new one in the same folder with the same contents.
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
        let input =
            id_of(entry).and_then(|id| by_id.get(id).copied()).or_else(|| copy_of(entry))?;
        Some((entry.input.clone(), input.name.clone()))
    };
    absent.into_par_iter().filter_map(rename).collect()
}

/// Whether the line that a renamed input has now is from that input, and not from one that it replaced.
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

/// Whether only its sources have changed, or the input was written after the outputs into a folder
/// from before them. That is all that tells an edit from a namesake in a line that has no path.
fn is_edited_in_place(input: &Input, entry: &Entry, output: &Path) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|own| own.modified()).ok();
    let rendered = entry.own_files().filter_map(|file| modified(&output.join(file))).min();
    let created = input.folder().metadata().and_then(|own| own.created()).ok();
    let is_unchanged = pyrolith_assets::files::Stamp::of(&input.path)
        .is_some_and(|now| Some(coarse(now)) == entry.dependencies.stamp);
    is_unchanged || (created.is_some() && created <= rendered && modified(&input.path) >= rendered)
}
