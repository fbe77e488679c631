//! Lets a scene read each of its files once.

use std::collections::HashMap;
use std::path::PathBuf;

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyrolith::Assets;
use pyrolith::assets::LoadOptions;

#[derive(FromPyObject)]
pub enum AssetRoots {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl From<AssetRoots> for Vec<PathBuf> {
    fn from(roots: AssetRoots) -> Self {
        match roots {
            AssetRoots::One(root) => vec![root],
            AssetRoots::Several(roots) => roots,
        }
    }
}

/// A cache for each set of asset roots, since the roots decide which files a model is made of.
pub struct AssetCaches {
    /// The scene's roots, for each load that names none.
    default_roots: Vec<PathBuf>,
    by_roots: Mutex<HashMap<Vec<PathBuf>, Assets>>,
}

impl AssetCaches {
    pub fn new(roots: Option<AssetRoots>) -> Self {
        Self { default_roots: roots.map(Vec::from).unwrap_or_default(), by_roots: Mutex::default() }
    }

    pub fn get(&self, roots: Option<AssetRoots>) -> Assets {
        let roots = roots.map_or_else(|| self.default_roots.clone(), Vec::from);
        let mut options = LoadOptions::default();
        for root in &roots {
            options = options.asset_root(root);
        }
        self.by_roots.lock().entry(roots).or_insert_with(|| Assets::with_options(options)).clone()
    }
}
