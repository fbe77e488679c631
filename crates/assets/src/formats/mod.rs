//! A reader for each format of model, and the choice among them.

pub(crate) mod gltf;
mod obj;
mod ply;
mod stl;
pub(crate) mod surface;

use crate::Model;
use crate::files::OpenFile;
use crate::loading::{LoadContext, LoadError, Result};

const BLENDER: &str = "Convert it to glTF with Blender";

/// The formats that are not read, each with its extensions, its name and the remedy.
const UNSUPPORTED: &[(&[&str], &str, &str)] = &[
    (&["fbx"], "FBX", "Convert it to glTF with Blender or FBX2glTF"),
    (&["usd", "usda", "usdc", "usdz"], "USD", BLENDER),
    (&["abc"], "Alembic", BLENDER),
    (
        &["max", "c4d", "ma", "mb", "skp", "3dm"],
        "a modelling program's own file",
        "Export it as glTF from there",
    ),
    (&["splat", "ksplat", "spz"], "a Gaussian splat", "Export a mesh or a point cloud"),
    (&["drc"], "a bare Draco mesh", "Convert it to PLY with draco_decoder"),
    (&["blend"], "a Blender file", "Export it as glTF from Blender"),
    (&["step", "stp"], "STEP", "Convert it to glTF with FreeCAD or Mayo"),
    (&["iges", "igs"], "IGES", "Convert it to glTF with FreeCAD or Mayo"),
    (
        &["dae", "3ds", "3mf", "off", "wrl", "x3d", "lwo", "dxf", "ifc", "amf"],
        "in a format that is not read",
        "Convert it to glTF with Assimp",
    ),
];

/// The files that users mistake for models, in the same layout.
const NOT_MODELS: &[(&[&str], &str, &str)] = &[
    (&["mtl"], "a list of materials", "Open the OBJ file that uses it"),
    (&["zip", "7z", "rar", "gz"], "an archive", "Unpack it first"),
];

/// The extensions of the models that can be read.
pub const EXTENSIONS: &[&str] = &["gltf", "glb", "vrm", "obj", "stl", "ply"];

/// Whether a lower-case extension is that of a model in a format that is not read.
pub fn is_unsupported_model(extension: &str) -> bool {
    UNSUPPORTED.iter().any(|(extensions, ..)| extensions.contains(&extension))
}

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    let start = file.read_range(0..file.length.min(64))?;
    let outcome = read_by_extension(loading, file, &start);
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

fn read_by_extension(loading: &LoadContext, file: OpenFile, start: &[u8]) -> Result<Model> {
    if start.starts_with(b"version https://git-lfs") {
        return Err(LoadError::unsupported(
            "it is a Git LFS pointer",
            "Fetch it with `git lfs pull`",
        ));
    }
    let extension = loading.path.extension().unwrap_or_default().to_ascii_lowercase();
    let extension = extension.to_str().unwrap_or_default();
    let bytes = |file: OpenFile| file.read_range(0..file.length);
    let model = match extension {
        "gltf" | "glb" | "vrm" => return gltf::read(loading, &bytes(file)?),
        // Several formats are GLB under another name.
        _ if start.starts_with(b"glTF") => return gltf::read(loading, &bytes(file)?),
        "obj" => obj::read(loading, file)?,
        "stl" if loading.wants_names_only() => Model::default(),
        "stl" => stl::read(loading, bytes(file)?)?,
        "ply" => ply::read(loading, bytes(file)?)?,
        _ => return Err(unsupported(extension)),
    };
    match loading.scene {
        Some(wanted) if wanted != "0" => Err(LoadError::no_such_scene(wanted, "0")),
        _ => Ok(model),
    }
}

fn unsupported(extension: &str) -> LoadError {
    match UNSUPPORTED
        .iter()
        .chain(NOT_MODELS)
        .find(|(extensions, ..)| extensions.contains(&extension))
    {
        Some((_, name, remedy)) => LoadError::unsupported(format!("it is {name}"), remedy),
        None => LoadError::unsupported(
            format!("its extension is none of {}", EXTENSIONS.join(", ")),
            "Rename it, or convert it to glTF with Blender",
        ),
    }
}
