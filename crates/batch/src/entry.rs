//! The lines of a manifest file. What a user has added to them, or between them, is kept.

use std::collections::BTreeMap;
use std::path::Path;

use pyrolith_assets::internal::files;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::provenance::Dependencies;
use crate::{Result, Review};

/// The keys that a user has added to a line, with their values verbatim.
pub(crate) type AddedKeys = BTreeMap<String, Box<RawValue>>;

/// One line of the manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The input's name.
    pub input: String,
    /// Whether the input was rendered.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The review of the pictures. A failure has none, and nor has a line of release 0.1.
    #[serde(flatten)]
    pub review: Option<Review>,
    /// What loading dropped or guessed.
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub(crate) dependencies: Dependencies,
    #[serde(skip)]
    pub(crate) added: AddedKeys,
}

/// What became of an input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Outcome {
    /// The input was rendered.
    Ok {
        /// The files, relative to the output folder. The first is a picture.
        outputs: Vec<String>,
    },
    /// The input failed.
    Error {
        /// The cause.
        error: String,
        /// The files of an earlier run, which stay until complete new ones replace them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        old_outputs: Vec<String>,
    },
}

impl Outcome {
    pub(crate) fn error(error: String) -> Self {
        Self::Error { error, old_outputs: Vec::new() }
    }
}

impl Entry {
    /// The reasons to doubt the input's pictures.
    pub fn flags(&self) -> &[crate::Flag] {
        self.review.as_ref().map_or(&[], |review| &review.flags)
    }

    /// The files that were written for the input. Those outside its folder are left out, so that an
    /// edited line cannot make a run remove other files.
    pub(crate) fn own_files(&self) -> impl Iterator<Item = &String> {
        let (Outcome::Ok { outputs } | Outcome::Error { old_outputs: outputs, .. }) = &self.outcome;
        let is_below = self.input.split('/').all(|part| !["", ".."].contains(&part));
        outputs
            .iter()
            .filter(move |file| is_below && Path::new(file).parent() == Some(self.input.as_ref()))
    }

    pub(crate) fn parse(line: &str) -> Option<Self> {
        let mut entry: Self = serde_json::from_str(line).ok()?;
        let mut added: AddedKeys = serde_json::from_str(line).ok()?;
        added.retain(|key, _| !entry.has_key(key));
        entry.added = added;
        Some(entry)
    }

    /// The entry as JSON, with the user's keys and a final newline.
    pub(crate) fn to_line(&self) -> String {
        let mut line = serde_json::to_string(self).expect("an entry is JSON");
        line.pop();
        for (key, value) in &self.added {
            // A user's key is renamed if the line has since gained a key of that name.
            let mut name = key.clone();
            while self.has_key(&name) || (name != *key && self.added.contains_key(&name)) {
                name.insert_str(0, "user_");
            }
            line += &format!(",{}:{}", serde_json::Value::from(name), value.get());
        }
        line + "}\n"
    }

    /// Whether `key` is one that the batch itself writes in this line.
    fn has_key(&self, key: &str) -> bool {
        let of_outcome = match self.outcome {
            Outcome::Ok { .. } => &["outputs"][..],
            Outcome::Error { .. } => &["error", "old_outputs"],
        };
        ["input", "status", "warnings", "stamp", "sources", "root", "pyrolith"].contains(&key)
            || of_outcome.contains(&key)
            || (self.review.is_some() && Review::KEYS.contains(&key))
    }
}

/// The contents of one manifest file.
#[derive(Debug, Default)]
pub(crate) struct ManifestLines {
    /// The entries by name. Of two lines for one input, which a killed run can leave, the later counts.
    pub entries: BTreeMap<String, Entry>,
    /// The lines that are not entries, which a user has added.
    foreign: Vec<String>,
}

impl ManifestLines {
    /// Reads a manifest. A file that is absent counts as empty.
    pub fn read(path: &Path) -> Result<Self> {
        const START: &str = "{\"input\"";
        let text = if path.exists() { files::read_text(path)? } else { String::new() };
        let mut lines = Self::default();
        for line in text.split_inclusive('\n') {
            // A kill can tear the last line, and a power cut can leave zeros.
            let is_torn = !line.ends_with('\n')
                && (line.starts_with(START) || START.starts_with(line))
                && serde_json::from_str::<&RawValue>(line).is_err();
            match Entry::parse(line) {
                Some(entry) => _ = lines.entries.insert(entry.input.clone(), entry),
                None if is_torn || line.contains('\0') || line.trim().is_empty() => {}
                None => lines.foreign.push(line.trim_end_matches('\n').to_owned() + "\n"),
            }
        }
        Ok(lines)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.foreign.is_empty()
    }

    /// The file's text. Entries are sorted by name, so the file is the same however the run went.
    pub fn to_text(&self) -> String {
        self.foreign.iter().cloned().chain(self.entries.values().map(Entry::to_line)).collect()
    }
}
