//! Meshes, which nodes share wherever their geometries and materials agree.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::buffer::Buffer;
use super::materials::Surface;
use super::table::Table;
use super::{ExportPrimitive, Writer, geometries, splats, values, weld};
use crate::{AssetId, Geometry, Primitive, Topology};

#[derive(Default)]
pub(super) struct Meshes {
    geometries: Table<(AssetId, Form), (Arc<Geometry>, Form)>,
    meshes: Table<Vec<Part>, Vec<Part>>,
}

/// What else decides how a geometry is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Form {
    has_tangents: bool,
    /// The bits of the tint of splats, which no material can carry.
    splat_tint: Option<[u32; 3]>,
}

/// A primitive, as indices into the file's lists.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Part {
    geometry: usize,
    material: usize,
    /// The variants that choose each other material.
    mappings: BTreeMap<usize, Vec<usize>>,
    needs_uvs: bool,
}

impl Writer {
    /// The index of the mesh with these primitives, none of which is empty.
    pub(super) fn add_mesh(&mut self, primitives: &[&ExportPrimitive], tint: Vec3) -> usize {
        let parts: Vec<_> = primitives.iter().map(|each| self.add_part(each, tint)).collect();
        self.meshes.meshes.index(parts.clone(), || parts)
    }

    fn add_part(&mut self, exported: &ExportPrimitive, tint: Vec3) -> Part {
        let ExportPrimitive { primitive: Primitive { geometry: handle, material }, variants } =
            exported;
        let geometry = handle.get();
        let vertices = geometry.vertices();
        let mut materials = std::iter::once(material).chain(variants.iter().map(|(_, each)| each));
        // Generated tangents turn with their texture and written ones do not, so those are left for
        // the reader to generate again.
        let is_left_to_reader = geometry.has_generated_tangents()
            && materials.any(|material| self.materials.may_turn_tangents(material));
        let has_tangents = geometry.topology() == Topology::Triangles
            && !(vertices.tangents.is_empty() || vertices.normals.is_empty() || is_left_to_reader);
        let splat_tint = geometry.splat_cloud().map(|_| tint.to_array().map(f32::to_bits));
        let tint = if splat_tint.is_some() { Vec3::ONE } else { tint };
        let surface = Surface { tint, uv_sets: vertices.uv_sets.len(), has_tangents };

        let material = self.add_material(material, surface);
        let mut mappings = BTreeMap::<_, Vec<_>>::new();
        for (variant, material) in variants {
            mappings.entry(self.add_material(material, surface)).or_default().push(*variant);
        }
        let needs_uvs = mappings.keys().chain([&material]).any(|&i| self.materials.is_textured(i));
        let form = Form { has_tangents, splat_tint };
        let geometry =
            self.meshes.geometries.index((handle.id(), form), || (Arc::clone(&geometry), form));
        Part { geometry, material, mappings, needs_uvs }
    }
}

impl Meshes {
    pub fn write(self, buffer: &mut Buffer) -> Vec<Value> {
        let weld = |(geometry, form): &(Arc<Geometry>, Form)| {
            let (mut vertices, indices) = weld::weld(geometry);
            if !form.has_tangents {
                vertices.tangents = Vec::new();
            }
            (vertices, indices)
        };
        let welded: Vec<_> = self.geometries.items.par_iter().map(weld).collect();
        let mut written = Vec::new();
        for ((geometry, form), (vertices, indices)) in self.geometries.items.iter().zip(welded) {
            written.push(match geometry.splat_cloud().zip(form.splat_tint) {
                Some((cloud, tint)) => {
                    (splats::write(cloud, tint.map(f32::from_bits).into(), buffer), cloud.len())
                }
                None => {
                    let json = geometries::write(geometry.topology(), &vertices, &indices, buffer);
                    (json, vertices.positions.len())
                }
            });
        }
        self.meshes.items.iter().map(|parts| mesh(parts, &written, buffer)).collect()
    }
}

/// `geometries` has the JSON and the number of vertices of each.
fn mesh(parts: &[Part], geometries: &[(Value, usize)], buffer: &mut Buffer) -> Value {
    let targets = |part: &Part| geometries[part.geometry].0["targets"].as_array().map(Vec::len);
    let target_count = parts.iter().filter_map(targets).max();
    let primitive = |part: &Part| {
        let (mut primitive, vertex_count) = geometries[part.geometry].clone();
        primitive["material"] = part.material.into();
        for (material, variants) in &part.mappings {
            let mappings =
                values::entry(&mut primitive, "/extensions/KHR_materials_variants/mappings");
            values::push(mappings, json!({"material": material, "variants": variants}));
        }
        if part.needs_uvs && primitive["attributes"].get("TEXCOORD_0").is_none() {
            primitive["attributes"]["TEXCOORD_0"] = buffer.add_zeros(vertex_count, 2).into();
        }
        if let Some(count) = target_count {
            fill_targets(&mut primitive["targets"], count, || buffer.add_zeros(vertex_count, 3));
        }
        primitive
    };
    json!({"primitives": Vec::from_iter(parts.iter().map(primitive))})
}

/// All primitives of a mesh must have the same number of morph targets, and none may be empty.
fn fill_targets(targets: &mut Value, count: usize, mut add_zeros: impl FnMut() -> usize) {
    let mut zeros = None;
    let target = |index: usize| match targets[index].as_object() {
        Some(target) if !target.is_empty() => target.clone().into(),
        _ => json!({"POSITION": zeros.get_or_insert_with(&mut add_zeros)}),
    };
    *targets = (0..count).map(target).collect();
}
