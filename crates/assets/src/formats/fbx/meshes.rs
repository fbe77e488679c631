//! Turns meshes and NURBS surfaces into geometry, once for all of their instances.

use std::collections::BTreeMap;

use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::dual_quaternions::{self, Corrections};
use super::materials::{self, Materials};
use super::math::{vector, vector4};
use super::takes::Take;
use super::{FbxFile, blend_shapes, skins};
use crate::formats::surface::{self, Attribute, PolygonMesh, Rate, RebasedPositions, Submeshes};
use crate::loading::{LoadContext, Result, collect_in_order};

/// The most quads along each span of a NURBS surface.
const MAX_SPAN_STEPS: u32 = 16;
/// Roughly what ufbx takes for each point of a tessellated surface.
const NURBS_POINT_BYTES: usize = 256;
/// Roughly what each material of each instance takes.
const SLOT_BYTES: usize = 32;

/// What the instances of a mesh or a NURBS surface share.
pub(super) struct Surface {
    pub submeshes: Submeshes,
    /// The point of the file's mesh from which the vertices are measured.
    pub origin: DVec3,
    /// The index of each set of texture coordinates, by its name.
    pub uv_sets: FxHashMap<String, u32>,
    pub has_colors: bool,
    pub corrections: Option<Corrections>,
}

/// The surfaces that nodes show, by their elements' identifiers.
pub(super) fn read(
    file: FbxFile,
    materials: &Materials,
    takes: &[Take],
) -> Result<BTreeMap<u32, Surface>> {
    let FbxFile { scene, loading, .. } = file;
    let poses = dual_quaternions::affordable_poses(file, takes);
    let meshes = (0..scene.meshes.len()).into_par_iter().map(|index| {
        let mesh = &scene.meshes[index];
        if mesh.element.instances.is_empty() {
            return Ok(None);
        }
        let corrections = Corrections::fit(file, mesh, takes, &poses)?;
        convert(mesh, &mesh.element, corrections, materials, loading).map(Some)
    });
    let patches = (0..scene.nurbs_surfaces.len()).into_par_iter().map(|index| {
        let patch = &scene.nurbs_surfaces[index];
        let Some(mesh) = tessellate(patch, loading)? else { return Ok(None) };
        convert(&mesh, &patch.element, None, materials, loading).map(Some)
    });
    Ok(collect_in_order(meshes.chain(patches))?.into_iter().flatten().collect())
}

fn tessellate(patch: &ufbx::NurbsSurface, loading: &LoadContext) -> Result<Option<ufbx::MeshRoot>> {
    let Some(node) = patch.element.instances.first() else { return Ok(None) };
    let [u, v] = [&patch.basis_u, &patch.basis_v];
    let [steps_u, steps_v] = [patch.span_subdivision_u, patch.span_subdivision_v]
        .map(|steps| steps.clamp(4, MAX_SPAN_STEPS) as usize);
    let mut mesh = None;
    if u.valid && v.valid && u.spans.len() > 1 && v.spans.len() > 1 {
        // Each point takes time for each control point that shapes it.
        let cost = NURBS_POINT_BYTES.saturating_add(u.order as usize * v.order as usize);
        let points = (u.spans.len() * steps_u).saturating_mul(v.spans.len() * steps_v);
        loading.reserve(points, cost, "points of a NURBS surface")?;
        let options = ufbx::TessellateSurfaceOpts {
            span_subdivision_u: steps_u,
            span_subdivision_v: steps_v,
            skip_mesh_parts: true,
            ..<_>::default()
        };
        mesh = ufbx::tessellate_nurbs_surface(patch, options).ok();
    }
    if mesh.is_none() {
        let name = &node.element.name;
        loading.warn(format!("the NURBS surface of {name:?} is not valid, and was left out"));
    }
    Ok(mesh)
}

/// Converts the polygons of `element`, which has at least one instance.
fn convert(
    mesh: &ufbx::Mesh,
    element: &ufbx::Element,
    corrections: Option<Corrections>,
    materials: &Materials,
    loading: &LoadContext,
) -> Result<(u32, Surface)> {
    let name: &str = &element.instances[0].element.name;
    let is_cloud = mesh.num_faces == 0 && mesh.num_vertices > 0;
    if is_cloud || mesh.num_point_faces + mesh.num_line_faces > 0 {
        loading.warn(format!("the loose points and edges of {name:?} were left out"));
    }
    let mut uv_sets = FxHashMap::default();
    for (set, index) in mesh.uv_sets.iter().zip(0..) {
        uv_sets.entry(set.name.to_string()).or_insert(index);
    }
    let mut tangents = FxHashMap::default();
    let mut is_textured = false;
    for node in &element.instances {
        let slots = materials::of_node(node);
        loading.reserve(slots.len(), SLOT_BYTES, "material slots")?;
        for (material, slot) in slots.into_iter().zip(0..) {
            is_textured |= materials.is_textured(material);
            tangents.extend(materials.tangent_uv_set(material, &uv_sets).map(|set| (slot, set)));
        }
    }

    let (origin, mut polygons) = polygons(mesh, loading)?;
    if polygons.colors.take_if(|_| is_textured).is_some() {
        loading.warn(format!("{name:?}: {}", surface::COLORS_IGNORED));
    }
    polygons.influences = skins::influences(mesh, name, loading)?;
    polygons.morph_targets = blend_shapes::morph_targets(mesh, loading)?;
    polygons.morph_targets.extend(corrections.iter().flat_map(Corrections::morph_targets));
    let has_colors = polygons.colors.is_some();
    let submeshes = polygons.into_submeshes(name, |slot| tangents.get(&slot).copied(), loading)?;
    Ok((element.element_id, Surface { submeshes, origin, uv_sets, has_colors, corrections }))
}

fn polygons(mesh: &ufbx::Mesh, loading: &LoadContext) -> Result<(DVec3, PolygonMesh)> {
    // ufbx shares one array of indices among attributes, and each gets a copy here.
    loading.reserve(mesh.num_indices, 4 * (3 + mesh.uv_sets.len()), "corners")?;
    let (origin, positions) = positions(mesh);
    let normals = &mesh.vertex_normal;
    let mut face_slots = mesh.face_material.to_vec();
    if mesh.face_hole.contains(&true) {
        face_slots.resize(mesh.faces.len(), 0);
        let holes = face_slots.iter_mut().zip(&mesh.face_hole).filter(|&(_, &is_hole)| is_hole);
        holes.for_each(|(slot, _)| *slot = PolygonMesh::HOLE);
    }
    let polygons = PolygonMesh {
        positions,
        face_sizes: mesh.faces.iter().map(|face| face.num_indices).collect(),
        corners: mesh.vertex_indices.to_vec(),
        normals: normals.exists.then(|| {
            let unit = |normal| vector(normal).as_vec3().normalize_or_zero();
            attribute(mesh, &normals.values, &normals.indices, unit)
        }),
        uv_sets: mesh.uv_sets.iter().map(|set| uvs(mesh, &set.vertex_uv)).collect(),
        colors: colors(mesh),
        face_slots,
        ..PolygonMesh::default()
    };
    Ok((origin, polygons))
}

/// The positions, with their origin. A skin's matrices expect the file's own coordinates.
fn positions(mesh: &ufbx::Mesh) -> (DVec3, Vec<Vec3>) {
    let points = mesh.vertices.iter().map(|&point| vector(point));
    if skins::of_mesh(mesh).is_some() {
        return (DVec3::ZERO, points.map(|point| point.as_vec3()).collect());
    }
    let mut rebased = RebasedPositions::default();
    points.for_each(|point| rebased.push(point));
    rebased.finish()
}

fn uvs(mesh: &ufbx::Mesh, uvs: &ufbx::VertexVec2) -> Attribute<Vec2> {
    if !uvs.exists {
        return Attribute::new(Rate::Constant, vec![Vec2::ZERO]);
    }
    attribute(mesh, &uvs.values, &uvs.indices, |uv| surface::flipped_uv(uv.x, uv.y))
}

/// The first set of colours. Exporters fill one that was never painted with white or black.
fn colors(mesh: &ufbx::Mesh) -> Option<Attribute<Vec4>> {
    let ufbx::VertexVec4 { values, indices, exists, .. } = &mesh.vertex_color;
    let is_all = |fill| values.iter().all(|&color| vector4(color).truncate() == fill);
    let is_painted = *exists && !is_all(DVec3::ONE) && !is_all(DVec3::ZERO);
    let opaque = |color| surface::linear_color(vector4(color).as_vec4().with_w(1.0));
    is_painted.then(|| attribute(mesh, values, indices, opaque))
}

/// Converts values of which ufbx gives each corner's index. Indices that say nothing are not copied.
fn attribute<S: Copy + Sync, T: Copy + Send>(
    mesh: &ufbx::Mesh,
    values: &[S],
    indices: &[u32],
    convert: impl Fn(S) -> T + Sync,
) -> Attribute<T> {
    let values = values.par_iter().with_min_len(1 << 16).map(|&value| convert(value)).collect();
    if indices == mesh.vertex_indices.as_ref() {
        Attribute::new(Rate::Vertex, values)
    } else if indices.iter().copied().eq(0..indices.len() as u32) {
        Attribute::new(Rate::FaceVarying, values)
    } else {
        Attribute { rate: Rate::FaceVarying, values, indices: indices.to_vec() }
    }
}
