//! Reads glTF 2.0 and GLB.

mod accessors;
mod animations;
mod container;
mod geometries;
mod material_fields;
mod materials;
mod meshes;
mod nodes;
mod pointers;
mod schema;
mod skins;
mod textures;

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use self::container::Container;
use self::schema::Document;
use crate::{Error, Model, Summary, files};

const EXTENSIONS: &[&str] = &[
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// A failure inside the file is its place and cause. [`load`] adds the file's name.
type Result<T> = std::result::Result<T, String>;

/// What each part of the reader needs.
struct Source<'a> {
    document: &'a Document,
    folder: &'a Path,
    buffers: Vec<std::borrow::Cow<'a, [u8]>>,
    warnings: Mutex<Vec<String>>,
}

impl Source<'_> {
    fn warn(&self, warning: String) {
        self.warnings.lock().push(warning);
    }
}

pub(crate) fn load(path: &Path) -> crate::Result<Model> {
    let broken = |cause| Error::Broken { path: path.into(), cause };
    let bytes = files::read(path).map_err(|source| Error::Read { path: path.into(), source })?;
    let container = Container::split(path, &bytes)?;
    let document = container.document(path)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let buffers = container.buffers(&document, folder).map_err(broken)?;
    let source = Source { document: &document, folder, buffers, warnings: Mutex::default() };
    read_model(source, path).map_err(broken)
}

fn read_model(source: Source, path: &Path) -> Result<Model> {
    let document = source.document;
    for name in document.extensions_used.iter().filter(|name| !EXTENSIONS.contains(&name.as_str()))
    {
        source.warn(format!("the optional extension {name:?} is not supported, and was ignored"));
    }
    let (materials, geometries) =
        rayon::join(|| materials::read(&source), || geometries::Geometries::read(&source));
    let (geometries, materials) = (geometries?, materials?);
    let meshes = meshes::assemble(&source, &geometries, &materials)?;
    let cameras = nodes::cameras(document)?;
    let mut hierarchy = nodes::flatten(&source, &meshes)?;
    let varying_nodes = meshes::varying_nodes(document, &hierarchy, &meshes);
    skins::attach(&source, &mut hierarchy)?;
    let animations = animations::read(&source, &hierarchy, &materials)?;

    let uris = (document.buffers.iter().map(|buffer| &buffer.uri))
        .chain(document.images.iter().map(|image| &image.uri));
    let named = uris.flatten().filter_map(|uri| container::local_path(source.folder, uri));
    let files = std::iter::once(PathBuf::from(path)).chain(named).collect();
    // Threads add warnings in any order.
    let mut warnings = source.warnings.into_inner();
    warnings.sort();
    warnings.dedup();
    let summary = Summary {
        meshes: document.meshes.len(),
        materials: document.materials.len(),
        textures: document.textures.len(),
    };
    let variants = document.extensions.variants.variants.iter().map(|v| v.name.clone()).collect();
    let nodes = hierarchy.nodes;
    Ok(Model { nodes, cameras, animations, variants, varying_nodes, summary, warnings, files })
}

/// Follows an index from one part of the file to another.
fn lookup<'a, T>(items: &'a [T], index: usize, list: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| format!("{list}[{index}] does not exist"))
}

/// Prefixes a failure with the item in which it happened.
fn within<T>(list: &str, index: usize, result: Result<T>) -> Result<T> {
    result.map_err(|cause| format!("{list}[{index}]: {cause}"))
}

/// Reads each item of one of the file's lists.
fn each<'a, I, T>(list: &str, items: &'a [I], read: impl Fn(&'a I) -> Result<T>) -> Result<Vec<T>> {
    items.iter().enumerate().map(|(index, item)| within(list, index, read(item))).collect()
}
