//! Judges the manifest lines of release 0.1, which say less of what was read.

use pyrolith_assets::LoadOptions;
use pyrolith_assets::internal::files;
use pyrolith_scene::Document;

use crate::{Entry, Input};

/// Phrases in the warnings of release 0.1. They say that an asset was missing, or that a name was
/// resolved by a guess, for which a better match may exist by now.
const UNRELIABLE_WARNINGS: [&str; 3] =
    ["was taken for it", "could be any of", "a placeholder stands in"];

/// Whether the line's stamps are enough to show that its input would give the same outputs today.
pub(crate) fn is_trusted(entry: &Entry, input: &Input, options: &LoadOptions) -> bool {
    // A shader's files have no stamps.
    let has_shader = Document::is_scene_file(&input.path)
        && files::read_text(&input.path).is_ok_and(|text| text.contains("\"shader\""));
    !has_shader
        && !entry
            .warnings
            .iter()
            .any(|warning| UNRELIABLE_WARNINGS.iter().any(|phrase| warning.contains(phrase)))
        && entry.dependencies.are_within_bound(input, &input.load_options(options.clone()))
}
