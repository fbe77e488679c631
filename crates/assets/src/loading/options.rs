//! What a caller can choose about loading a model.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::FileLog;

/// A size that a file may not exceed, so that a damaged one cannot take all the memory there is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The bytes of any one file.
    FileBytes,
    /// The pixels of any one image.
    ImagePixels,
    /// The bytes that all of a model's images, compressed data, arrays and instances decode to.
    DecodedBytes,
    /// The corners of any one polygon.
    PolygonCorners,
    /// How many times the size of its files a model's arrays and instances may take, beyond 512 MiB.
    /// Its images and compressed data may take eight times as much again.
    Expansion,
}

impl Limit {
    /// Every limit.
    pub const ALL: &[Self] = &[
        Self::FileBytes,
        Self::ImagePixels,
        Self::DecodedBytes,
        Self::PolygonCorners,
        Self::Expansion,
    ];

    /// The limit's value unless a caller sets another.
    pub fn default_value(self) -> u64 {
        match self {
            Self::FileBytes => 16 << 30,
            Self::ImagePixels => 16384 * 16384,
            Self::DecodedBytes => 16 << 30,
            Self::PolygonCorners => 100_000,
            Self::Expansion => 128,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FileBytes => "file-bytes",
            Self::ImagePixels => "image-pixels",
            Self::DecodedBytes => "decoded-bytes",
            Self::PolygonCorners => "polygon-corners",
            Self::Expansion => "expansion",
        })
    }
}

/// How to load a model.
#[derive(Clone, Default)]
pub struct LoadOptions {
    pub(crate) asset_roots: Vec<PathBuf>,
    pub(super) searched_folder: Option<PathBuf>,
    pub(crate) log: Option<FileLog>,
    pub(super) reads_names_only: bool,
    /// The cache through which models share image files.
    pub(crate) cache: Option<crate::Assets>,
    pub(super) progress: Option<Arc<dyn Fn(f32) + Send + Sync>>,
    limits: Vec<(Limit, u64)>,
}

impl LoadOptions {
    /// Lets a model read below `folder`, in place of its own surroundings. It may be given several
    /// times, and `/` lifts the bound.
    ///
    /// Without it a model reaches its own folder, the real folder if it is a link, and the folders
    /// beside those that have names such as `textures` and `materials`. Neither `..` nor a link
    /// leads any further.
    #[must_use]
    pub fn asset_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.asset_roots.push(folder.into());
        self
    }

    /// Raises or lowers a limit.
    #[must_use]
    pub fn limit(mut self, limit: Limit, value: u64) -> Self {
        self.limits.push((limit, value));
        self
    }

    /// Calls `report` with the share of the work that is done, from any thread.
    #[must_use]
    pub fn progress(mut self, report: impl Fn(f32) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(report));
        self
    }

    /// The roots and limits alone, which a model can keep without keeping its cache alive.
    pub(super) fn detached(&self) -> Self {
        Self { cache: None, progress: None, log: None, ..self.clone() }
    }

    pub(crate) fn allowed(&self, limit: Limit) -> u64 {
        self.limits.iter().rfind(|set| set.0 == limit).map_or(limit.default_value(), |set| set.1)
    }
}

/// The options that batches need, to protect their inputs and to notice changes to them.
pub trait LoadOptionsExt {
    /// Adds the folder that a model was found in to its surroundings.
    #[must_use]
    fn searched_folder(self, folder: impl Into<PathBuf>) -> Self;

    /// Notes in `log` every file that is read, looked for or named.
    #[must_use]
    fn log(self, log: &FileLog) -> Self;

    /// Stops once the log has the files that a model names, and gives an empty model.
    #[must_use]
    fn names_only(self) -> Self;
}

impl LoadOptionsExt for LoadOptions {
    fn searched_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { searched_folder: Some(folder.into()), ..self }
    }

    fn log(self, log: &FileLog) -> Self {
        Self { log: Some(log.clone()), ..self }
    }

    fn names_only(self) -> Self {
        Self { reads_names_only: true, ..self }
    }
}

impl fmt::Debug for LoadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("LoadOptions"))
            .field("asset_roots", &self.asset_roots)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
