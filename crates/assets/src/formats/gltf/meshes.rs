//! Meshes: geometry with its materials, in each variant.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;

use super::geometries::Geometries;
use super::nodes::NodeHierarchy;
use super::schema::{self, Document};
use super::{GltfFile, Result, lookup, read_each};
use crate::model::MeshVariants;
use crate::{Handle, Material, Mesh, Primitive, Slot};

pub(super) fn assemble<'a>(
    source: &GltfFile<'a>,
    geometries: &Geometries<'a>,
    materials: &[Handle<Material>],
) -> Result<Vec<Arc<MeshVariants>>> {
    let plain = Handle::new(Material::default());
    let primitive = |json: &'a schema::Primitive, index: Option<usize>| -> Result<_> {
        let material = index.map_or(Ok(&plain), |i| lookup(materials, i, "materials"))?;
        let primitive = Primitive::new(geometries.get(json, index), material.clone());
        if json.attributes.contains_key("COLOR_0") && has_black_vertex_colors(&primitive) {
            source.warn(
                "some COLOR_0 is all black, and hides its texture as glTF demands (remove it)"
                    .into(),
            );
        }
        Ok(primitive)
    };
    read_each("meshes", &source.document.meshes, |mesh| {
        let default: Mesh = mesh
            .primitives
            .iter()
            .map(|json| primitive(json, json.material))
            .collect::<Result<_>>()?;
        let mut changed = BTreeMap::new();
        for (part, json) in mesh.primitives.iter().enumerate() {
            for mapping in &json.extensions.variants.mappings {
                let replacement = primitive(json, Some(mapping.material))?;
                for &variant in &mapping.variants {
                    lookup(&source.document.extensions.variants.variants, variant, "variants")?;
                    if !changed.contains_key(&variant) {
                        let count = mesh.primitives.len();
                        source.loading.reserve(count, size_of::<Primitive>(), "primitives")?;
                    }
                    let parts =
                        changed.entry(variant).or_insert_with(|| default.primitives().to_vec());
                    parts[part] = replacement.clone();
                }
            }
        }
        let by_variant =
            changed.into_iter().map(|(v, parts)| (v, Mesh::from_iter(parts))).collect();
        Ok(Arc::new(MeshVariants { default, by_variant }))
    })
}

fn has_black_vertex_colors(Primitive { geometry, material }: &Primitive) -> bool {
    /// A sample bounds the cost, however many primitives share a large geometry.
    const SAMPLES: usize = 256;
    let geometry = geometry.get();
    let colors = &geometry.vertices().colors;
    let mut samples = colors.iter().step_by(colors.len() / SAMPLES + 1);
    !colors.is_empty()
        && material.get().textures.contains_key(&Slot::BaseColor)
        && samples.all(|color| color.truncate() == Vec3::ZERO)
}

/// The nodes whose mesh depends on the variant.
pub(super) fn variant_nodes(
    document: &Document,
    hierarchy: &NodeHierarchy,
    meshes: &[Arc<MeshVariants>],
) -> Vec<(usize, Arc<MeshVariants>)> {
    if document.extensions.variants.variants.is_empty() {
        return Vec::new();
    }
    (hierarchy.index_pairs())
        .filter_map(|(index, model_index)| {
            Some((model_index, &meshes[document.nodes[index].mesh? as usize]))
        })
        .filter(|(_, mesh)| !mesh.by_variant.is_empty())
        .map(|(model_index, mesh)| (model_index, Arc::clone(mesh)))
        .collect()
}
