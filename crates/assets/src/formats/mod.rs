//! An importer for each format of model, and the choice among them.

mod builder;
#[cfg(feature = "collada")]
mod collada;
mod exporters;
#[cfg(feature = "fbx")]
mod fbx;
pub(crate) mod gltf;
mod importers;
mod obj;
mod ply;
mod points;
mod rebasing;
#[cfg(any(feature = "mjcf", feature = "urdf"))]
mod robot;
mod splats;
mod stl;
pub(crate) mod surface;
#[cfg(feature = "3mf")]
mod three_mf;
#[cfg(feature = "usd")]
mod usd;

use std::path::Path;

pub(crate) use self::builder::{ModelBuilder, UpAxis};
pub use self::exporters::ExportFormat;
pub(crate) use self::importers::Importer;
pub use self::importers::{EXTENSIONS, composes_variants, is_model, is_unsupported_model};
use crate::Model;
use crate::files::OpenFile;
use crate::loading::{LoadContext, LoadError, Result};

const SURPLUS_DATA: &str = "it has more data than its header declares, which was ignored";

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    let start = file.read_range(0..file.length.min(64))?;
    let outcome = import(loading, file, &start);
    // A link can give any private text a model's name, and a reader's messages would quote it.
    let is_no_model =
        outcome.as_ref().map_or_else(LoadError::is_broken, |model| !model.has_geometry());
    if is_no_model
        && !loading.wants_names_only()
        && !start.starts_with(b"glTF")
        && loading.is_link_to_outside()
    {
        return Err(LoadError::unsupported(
            "it is a link to a file elsewhere, which is broken or is no model",
            "To see why, allow that file's folder with --asset-root",
        ));
    }
    outcome
}

/// Reads a model that another one names, such as a robot's mesh, within the same bound and budget.
/// The file must have been [found](LoadContext::find).
fn read_part(loading: &LoadContext, path: &Path) -> Result<Model> {
    let read = || {
        if loading.is_part() {
            return Err("a robot's mesh cannot have meshes of its own".into());
        }
        read(&loading.for_part(path), loading.open(path)?)
    };
    read().map_err(|error| error.at(format_args!("{path:?}")))
}

fn import(loading: &LoadContext, file: OpenFile, start: &[u8]) -> Result<Model> {
    if start.starts_with(b"version https://git-lfs") {
        return Err(LoadError::unsupported(
            "it is a Git LFS pointer",
            "Fetch it with `git lfs pull`",
        ));
    }
    // Several formats are GLB under another name.
    let path = if start.starts_with(b"glTF") { Path::new("any.glb") } else { loading.path };
    let importer = Importer::of(path).ok_or_else(|| importers::unsupported(path))?;
    let model = (importer.read)(loading, file)?;
    match loading.scene {
        Some(wanted) if !importer.has_scenes && wanted != "0" => {
            Err(LoadError::no_such_scene(wanted, "0"))
        }
        _ => Ok(model),
    }
}
