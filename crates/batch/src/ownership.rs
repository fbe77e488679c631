//! Tells the files that a batch wrote from a user's, which it never replaces or removes.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use pyrolith_staging::has_added_keys;

use crate::Entry;
use crate::provenance::hex;

/// Enough of a picture or an array to hold its format.
const HEADER_BYTES: u64 = 24;

/// Whether a file is there, and is not the zeros or the nothing that a power cut leaves.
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

/// The files of a line, but for those that somebody has edited since they were written.
pub(crate) fn unedited<'a>(output: &Path, entry: &'a Entry) -> Vec<&'a String> {
    let mut written = entry.dependencies.provenance.iter().flat_map(|own| &own.written);
    let is_as_written = |file: &&String| {
        let (path, known) = (output.join(file), is_json(file).then(|| written.next()).flatten());
        match known {
            Some(known) => !is_intact(&path) || *known == checksum(&path),
            None => !(path.ends_with("transforms.json") && has_added_keys(&path)),
        }
    };
    entry.own_files().filter(is_as_written).collect()
}

/// The first of the `names` in `staged` whose place in `own` is taken by a file that is not ours.
///
/// `ours` are the names that the input's line vouches for. If it `may_have_lost_line`, the JSON files
/// of a full set are ours too where its pictures and arrays equal the new ones.
pub(crate) fn first_foreign_file<'a>(
    names: &'a [String],
    [staged, own]: [&Path; 2],
    ours: impl Fn(&str) -> bool,
    may_have_lost_line: bool,
) -> Option<&'a String> {
    let is_free = |name: &&String| {
        let (new, old) = (staged.join(name), own.join(name));
        (ours(name) && !old.is_dir())
            || is_vacant(&old)
            || (old.is_file() && fs::read(new).ok() == fs::read(old).ok())
    };
    let is_of_same_set = |name: &String| {
        let old = own.join(name);
        old.is_file() && if is_json(name) { !has_added_keys(&old) } else { is_free(&name) }
    };
    let foreign_file = names.iter().find(|name| !is_free(name))?;
    (!may_have_lost_line || !names.iter().all(is_of_same_set)).then_some(foreign_file)
}
