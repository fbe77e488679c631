//! Judges the manifest lines of release 0.1, which say less of what was read.

use pyrolith_assets::LoadOptions;
use pyrolith_assets::internal::files;
use pyrolith_scene::Document;

use crate::{Entry, Input};

/// Phrases in the warnings of release 0.1. They say that an asset was missing, or that a name was
/// resolved by a guess, for which a better match may exist by now.
const UNRELIABLE_WARNINGS: [&str; 3] =
    ["was taken for it", "could be any of", "a placeholder stands in"];

/// Whether `text` holds a name that was not UTF-8. Earlier releases matched such a name to a file, so
/// rendering their input again would replace a whole picture with one that lacks that file.
pub(crate) fn is_garbled(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// Whether the line's stamps are enough to show that its input would give the same outputs today.
pub(crate) fn is_trusted(entry: &Entry, input: &Input, options: &LoadOptions) -> bool {
    // A shader's files have no stamps.
    let has_shader = Document::is_scene_file(&input.path)
        && files::read_text(&input.path).is_ok_and(|text| text.contains("\"shader\""));
    let is_unreliable = |warning: &String| {
        UNRELIABLE_WARNINGS.iter().any(|phrase| warning.contains(phrase)) && !is_garbled(warning)
    };
    !has_shader
        && !entry.warnings.iter().any(is_unreliable)
        && entry.dependencies.are_within_bound(input, &input.load_options(options.clone()))
}
