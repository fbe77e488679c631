//! Reads glTF 2.0 and GLB.

mod accessors;
mod animations;
mod attributes;
mod container;
mod geometries;
mod instances;
mod material_fields;
mod materials;
mod meshes;
mod meshopt;
mod nodes;
mod origin;
mod pointers;
mod schema;
mod skins;
mod splats;
mod textures;
mod vertices;
pub(crate) mod write;

use std::borrow::Cow;
use std::sync::OnceLock;

use self::container::Container;
use self::schema::Document;
use crate::files::OpenFile;
use crate::loading::{LoadContext, Result, broken};
use crate::repairs::udim;
use crate::{Model, Summary};

const EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_gaussian_splatting",
    #[cfg(feature = "spz")]
    "KHR_gaussian_splatting_compression_spz",
    #[cfg(feature = "spz")]
    "KHR_gaussian_splatting_compression_spz_2",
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
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    #[cfg(feature = "spz")]
    "KHR_spz_gaussian_splats_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// This extension gives an origin where it is required. Where it is optional, the file is right
/// without it.
const CESIUM_RTC: &str = "CESIUM_RTC";

/// The `extras` of a primitive whose triangles are in the order of Pyrolith's clusters.
const CLUSTERED: &str = "pyrolithClustered";

/// The parsed file and its buffers, which every part of the reader needs.
struct GltfFile<'a> {
    document: &'a Document,
    loading: &'a LoadContext<'a>,
    buffers: Vec<Cow<'a, [u8]>>,
    /// For each buffer view, its bytes if it is compressed and has been needed.
    decoded_views: Vec<OnceLock<Result<Vec<u8>>>>,
}

impl GltfFile<'_> {
    fn warn(&self, warning: String) {
        self.loading.warn(warning);
    }
}

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    let bytes = file.into_bytes()?;
    let container = Container::split(&bytes)?;
    let document = &container.document(loading)?;
    container::note_files(document, loading);
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let buffers = container.buffers(document, loading)?;
    let decoded_views = document.buffer_views.iter().map(|_| OnceLock::new()).collect();
    let source = GltfFile { document, loading, buffers, decoded_views };
    let is_read = |name: &&String| {
        EXTENSIONS.contains(&name.as_str()) || document.extensions_required.contains(name)
    };
    for name in document.extensions_used.iter().filter(|name| !is_read(name)) {
        source.warn(format!("the optional extension {name:?} is not supported, and was ignored"));
    }
    let read_materials = || -> Result<_> {
        let textures = textures::Textures::decode(&source)?;
        Ok((materials::read(&source, &textures)?, textures))
    };
    let (materials, geometries) =
        rayon::join(read_materials, || geometries::Geometries::read(&source));
    let geometries = geometries?;
    let (materials, textures) = materials?;
    let meshes = meshes::assemble(&source, &geometries, &materials)?;
    let cameras = nodes::cameras(&source);
    let mut hierarchy = nodes::flatten(&source, &meshes)?;
    let variant_nodes = meshes::variant_nodes(document, &hierarchy, &meshes);
    skins::attach(&source, &mut hierarchy)?;
    let mut animations = animations::read(&source, &hierarchy, &materials)?;
    let instanced = instances::read(&source, &hierarchy)?;
    let (origin, node_pivots) = origin::subtract(document, &mut hierarchy, &mut animations);

    let summary = Summary {
        meshes: document.meshes.len(),
        materials: document.materials.len(),
        textures: document.textures.len(),
    };
    let variants = document.extensions.variants.variants.iter().map(|v| v.name.clone()).collect();
    let mut model = Model {
        origin: origin + origin::center(document)?,
        faces_backwards: document.extensions.vrm.is_some(),
        node_pivots: Some(node_pivots),
        scenes: document.scenes.iter().map(|scene| scene.name.clone()).collect(),
        nodes: hierarchy.nodes,
        cameras,
        animations,
        variants,
        variant_nodes,
        summary,
        ..Model::default()
    };
    if textures.are_missing_from(&model) {
        loading.note_missing_texture();
    }
    udim::split_by_images(&mut model.nodes, &materials, &textures.udim_patterns(), loading)?;
    instances::expand(&mut model, instanced);
    Ok(model)
}

/// Follows an index from one part of the file to another.
fn lookup<'a, T>(items: &'a [T], index: usize, list: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| broken!("{list}[{index}] does not exist"))
}

/// Prefixes a failure with the item in which it happened.
fn in_item<T>(list: &str, index: usize, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.at(format_args!("{list}[{index}]")))
}

/// Reads each item of one of the file's lists.
fn read_each<'a, I, T>(
    list: &str,
    items: &'a [I],
    read: impl Fn(&'a I) -> Result<T>,
) -> Result<Vec<T>> {
    items.iter().enumerate().map(|(index, item)| in_item(list, index, read(item))).collect()
}
