//! Tells the files that a batch wrote from a user's files, which a batch never replaces or removes.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use pyrolith_staging::has_added_keys;

use crate::Entry;
use crate::provenance::hex;

/// The header of every picture and array has a byte other than 0 within this length.
const HEADER_BYTES: u64 = 24;

/// Whether a file exists, and is neither empty nor zeroed, as a power cut can leave it.
pub(crate) fn is_intact(path: &Path) -> bool {
    let mut header = Vec::new();
    path.is_file()
        && File::open(path)
            .and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut header))
            .is_ok()
        && header.iter().any(|&byte| byte != 0)
}

/// Whether replacing what is at `path` loses nothing.
fn is_vacant(path: &Path) -> bool {
    path.symlink_metadata().is_err()
        || (path.is_file() && fs::read(path).is_ok_and(|bytes| bytes.iter().all(|&byte| byte == 0)))
}

fn is_json(name: &str) -> bool {
    name.ends_with(".json")
}

fn checksum(path: &Path) -> String {
    hex(&fs::read(path).unwrap_or_default())[..8].into()
}

/// A checksum for each of the JSON files among `names`, since people edit those by hand.
pub(crate) fn checksums(folder: &Path, names: &[String]) -> Vec<String> {
    names.iter().filter(|name| is_json(name)).map(|name| checksum(&folder.join(name))).collect()
}

/// The files of a line, except those that somebody has edited since they were written.
pub(crate) fn unedited<'a>(output: &Path, entry: &'a Entry) -> Vec<&'a String> {
    // The line has one checksum for each JSON file, in the order of its outputs.
    let provenance = entry.dependencies.provenance.as_ref();
    let mut checksums = provenance.map_or(&[][..], |provenance| &provenance.written).iter();
    let mut files = Vec::new();
    for file in entry.own_files() {
        let path = output.join(file);
        let recorded = if is_json(file) { checksums.next() } else { None };
        let is_edited = match recorded {
            Some(recorded) => is_intact(&path) && *recorded != checksum(&path),
            None => path.ends_with("transforms.json") && has_added_keys(&path),
        };
        if !is_edited {
            files.push(file);
        }
    }
    files
}

/// The first of the `names` in `staged` that would replace a user's file in `destination`.
///
/// `is_ours` holds for the names that the input's line lists. If the input `may_have_lost_line`, a
/// complete set of files also counts as ours where its pictures and arrays equal the new ones.
pub(crate) fn first_foreign_file<'a>(
    names: &'a [String],
    staged: &Path,
    destination: &Path,
    is_ours: impl Fn(&str) -> bool,
    may_have_lost_line: bool,
) -> Option<&'a String> {
    let is_replaceable = |name: &str| {
        let (new, old) = (staged.join(name), destination.join(name));
        (is_ours(name) && !old.is_dir())
            || is_vacant(&old)
            || (old.is_file() && fs::read(new).ok() == fs::read(old).ok())
    };
    let is_of_same_set = |name: &String| {
        let old = destination.join(name);
        old.is_file() && if is_json(name) { !has_added_keys(&old) } else { is_replaceable(name) }
    };
    let foreign = names.iter().find(|name| !is_replaceable(name))?;
    if may_have_lost_line && names.iter().all(is_of_same_set) {
        return None;
    }
    Some(foreign)
}
