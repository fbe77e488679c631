//! Finds the files that asset paths name, in folders and in USDZ packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::loading::{LoadContext, Result, broken};

/// A ZIP archive can hold itself.
const MAX_PACKAGE_DEPTH: usize = 8;

/// An asset path, with the folder of the layer that it was written in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Asset {
    pub folder: PathBuf,
    pub name: String,
}

impl Asset {
    /// Notes the file, or the package that holds it, so that no output replaces it.
    pub fn note(&self, loading: &LoadContext) {
        loading.note_reference(&self.folder, &[self.parts()[0]]);
    }

    /// The names in `a.usdz[b.usdz[c.png]]`, from the outside in.
    fn parts(&self) -> Vec<&str> {
        match self.name.strip_suffix(']') {
            Some(name) => name.trim_end_matches(']').splitn(MAX_PACKAGE_DEPTH, '[').collect(),
            None => vec![&self.name],
        }
    }
}

pub(super) struct Files<'a> {
    pub loading: &'a LoadContext<'a>,
    /// The entries of each package that has been mounted.
    packages: Mutex<BTreeMap<PathBuf, Vec<PathBuf>>>,
}

impl<'a> Files<'a> {
    pub fn new(loading: &'a LoadContext<'a>) -> Self {
        Self { loading, packages: Mutex::default() }
    }

    pub fn find(&self, asset: &Asset) -> Result<PathBuf> {
        let parts = asset.parts();
        let mut path = self.loading.find(&asset.folder, &parts[..1])?;
        for part in &parts[1..] {
            if !self.packages.lock().contains_key(&path) {
                self.mount(&path, self.loading.read(&path)?)?;
            }
            path = self.loading.find(&path, &[part])?;
        }
        Ok(path)
    }

    /// The path and the bytes of the layer that a file is. A package stands for its first layer.
    pub fn unpack(&self, mut path: PathBuf, mut bytes: Vec<u8>) -> Result<(PathBuf, Vec<u8>)> {
        for _ in 0..MAX_PACKAGE_DEPTH {
            if !bytes.starts_with(b"PK") {
                return Ok((path, bytes));
            }
            self.mount(&path, bytes)?;
            let first = self.packages.lock()[&path].iter().find(|entry| is_layer(entry)).cloned();
            path = first.ok_or("the package holds no USD layer")?;
            bytes = self.loading.read(&path)?;
        }
        Err(broken!("its packages nest more than {MAX_PACKAGE_DEPTH} deep"))
    }

    fn mount(&self, path: &Path, bytes: Vec<u8>) -> Result<()> {
        let entries = self.loading.mount(path, bytes)?;
        self.packages.lock().insert(path.into(), entries);
        Ok(())
    }
}

fn is_layer(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    // macOS adds a file of its own for each that it packs.
    let is_companion =
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    !is_companion
        && ["usd", "usda", "usdc", "usdz"].iter().any(|e| extension.eq_ignore_ascii_case(e))
}
