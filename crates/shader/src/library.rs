//! Shader sources that are part of the program.

use std::path::{Path, PathBuf};

/// GLSL files embedded in the program, so that including them needs nothing on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    files: &'static [(&'static str, &'static str)],
    folder: Option<PathBuf>,
    pub(crate) include_root: &'static str,
}

impl Library {
    /// A library of `files`, each a relative path with forward slashes and its text. A file under
    /// `include/` can be included from anywhere by the rest of its path.
    pub const fn new(files: &'static [(&'static str, &'static str)]) -> Self {
        Self { files, folder: None, include_root: "include" }
    }

    /// Names the folder whose files can be included from anywhere, in place of `include`.
    #[must_use]
    pub fn with_include_root(self, include_root: &'static str) -> Self {
        Self { include_root, ..self }
    }

    /// Reads the files from `folder` instead, where they can be edited.
    #[must_use]
    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Reads the embedded files again, and so undoes [`in_folder`](Self::in_folder).
    #[must_use]
    pub fn embedded(self) -> Self {
        Self { folder: None, ..self }
    }

    /// The folder that the library reads from, if any.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The path and text of each embedded file.
    pub fn files(&self) -> &'static [(&'static str, &'static str)] {
        self.files
    }

    /// Whether `folder` holds every embedded file, unchanged.
    pub fn matches(&self, folder: &Path) -> bool {
        let is_same = |&(name, text): &(&str, &str)| {
            std::fs::read(folder.join(name)).is_ok_and(|bytes| bytes == text.as_bytes())
        };
        self.files.iter().all(is_same)
    }

    pub(crate) fn text(&self, path: &Path) -> Option<&'static str> {
        self.files.iter().find(|(name, _)| Path::new(name) == path).map(|&(_, text)| text)
    }
}
