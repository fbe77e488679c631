//! Builds geometry in parallel, and only once however many meshes share its accessors.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use glam::Vec4;
use rayon::prelude::*;
use serde_json::value::RawValue;

use super::attributes::{Accessors, Attributes};
use super::{CLUSTERED, GltfFile, Result, in_item, materials, schema, splats, vertices};
use crate::loading::{LoadError, broken, collect_in_order};
use crate::repairs::attributes as repairs;
use crate::{Geometry, Handle, Vertices};

const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// Everything that determines a primitive's geometry.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GeometryKey<'a> {
    attributes: &'a Accessors,
    indices: Option<usize>,
    mode: u32,
    targets: &'a [Accessors],
    draco: Option<&'a schema::Draco>,
    /// The texture coordinates to generate tangents from.
    tangent_uv_set: Option<u32>,
    is_clustered: bool,
    splatting: Option<&'a schema::Splatting>,
    is_antialiased: bool,
}

/// The geometry of every primitive, for each material that it can have.
pub(super) struct Geometries<'a> {
    /// Each material's JSON, and the UV set that its tangents follow, which is found on first use.
    tangent_uv_sets: Vec<(&'a RawValue, OnceLock<Option<u32>>)>,
    built: BTreeMap<GeometryKey<'a>, Handle<Geometry>>,
}

impl<'a> Geometries<'a> {
    pub fn read(source: &GltfFile<'a>) -> Result<Self> {
        let tangent_uv_sets =
            source.document.materials.iter().map(|text| (&**text, OnceLock::new())).collect();
        let mut geometries = Self { tangent_uv_sets, built: BTreeMap::new() };
        let mut first_users = BTreeMap::new();
        for (index, mesh) in source.document.meshes.iter().enumerate() {
            for primitive in &mesh.primitives {
                for material in possible_materials(primitive) {
                    first_users.entry(geometries.key(primitive, material)).or_insert(index);
                }
            }
        }
        for (key, &mesh) in &first_users {
            in_item("meshes", mesh, reserve_triangles(source, key))?;
        }
        source.loading.add_work(first_users.len() as u64);
        let built = collect_in_order(first_users.into_par_iter().map(|(key, mesh)| {
            let geometry = in_item("meshes", mesh, geometry(source, &key, mesh))?;
            source.loading.advance(1);
            Ok((key, Handle::new(geometry)))
        }))?;
        geometries.built = built.into_iter().collect();
        Ok(geometries)
    }

    /// The geometry of a primitive in `material`, which is its own or that of one of its variants.
    pub fn get(
        &self,
        primitive: &'a schema::Primitive,
        material: Option<usize>,
    ) -> Handle<Geometry> {
        self.built[&self.key(primitive, material)].clone()
    }

    fn key(&self, primitive: &'a schema::Primitive, material: Option<usize>) -> GeometryKey<'a> {
        let attributes = &primitive.attributes;
        let mode = primitive.mode.unwrap_or(TRIANGLES);
        let has = |name: &str| attributes.contains_key(name);
        let can_generate =
            mode >= TRIANGLES && has("TEXCOORD_0") && has("NORMAL") && !has("TANGENT");
        // A material that needs no tangents shares the geometry of a variant that does.
        let mut candidates = std::iter::once(material).chain(possible_materials(primitive));
        let uv_set_of = |material: Option<usize>| {
            let (text, uv_set) = self.tangent_uv_sets.get(material?)?;
            *uv_set.get_or_init(|| materials::tangent_uv_set(text))
        };
        let tangent_uv_set = if can_generate { candidates.find_map(uv_set_of) } else { None };
        let has_extra =
            |name| primitive.extras.as_ref().is_some_and(|json| json.get().contains(name));
        let extensions = &primitive.extensions;
        GeometryKey {
            attributes,
            indices: primitive.indices,
            mode,
            targets: &primitive.targets,
            draco: extensions.draco.as_ref(),
            tangent_uv_set,
            is_clustered: has_extra(CLUSTERED),
            splatting: extensions.spz_splatting.as_ref().or(extensions.splatting.as_ref()),
            is_antialiased: has_extra(splats::ANTIALIASED),
        }
    }
}

fn possible_materials(primitive: &schema::Primitive) -> impl Iterator<Item = Option<usize>> {
    let mappings = primitive.extensions.variants.mappings.iter();
    std::iter::once(primitive.material).chain(mappings.map(|mapping| Some(mapping.material)))
}

/// Charges a primitive's triangles to the budget. This runs before any geometry is built, so that
/// an oversized file is refused quickly.
fn reserve_triangles(source: &GltfFile, key: &GeometryKey) -> Result<()> {
    /// Roughly what a triangle takes while it is clustered, apart from its vertices.
    const TRIANGLE_BYTES: usize = 32;
    let corners = key.indices.or(key.attributes.get("POSITION").copied());
    let (Some(corners), None, None) = (corners, key.draco, key.splatting) else { return Ok(()) };
    source.check_count(corners)?;
    let count = source.accessor(corners)?.count / if key.mode == TRIANGLES { 3 } else { 1 };
    source.loading.reserve(count, TRIANGLE_BYTES, "triangles")
}

fn geometry(source: &GltfFile, key: &GeometryKey, mesh: usize) -> Result<Geometry> {
    let warn = |warning: &str| source.warn(format!("meshes[{mesh}]: {warning}"));
    if !key.attributes.contains_key("POSITION") {
        warn("a primitive has no positions, and was dropped");
        return Ok(Geometry::new(Vertices::default(), &[])?);
    }
    if let Some(json) = key.splatting {
        return splat_geometry(source, key, json);
    }
    let (attributes, indices) = Attributes::new(source, key.attributes, key.indices, key.draco)?;
    let mut vertices = vertices::read(source, &attributes, key.targets)?;
    // Each cluster copies its vertices. A surface uses each about six times, and then few are copied.
    let count = vertices.positions.len();
    let copies = (indices.len() / 2).saturating_sub(4 * count);
    source.loading.reserve(copies, vertices.bytes() / count.max(1), "copies of vertices")?;
    if has_weightless_vertex(&vertices) {
        warn("some vertices have no joint weights, and follow their first joint");
    }
    // Draco gives a list of triangles, even for what was a strip.
    let mode = if key.draco.is_some() { TRIANGLES } else { key.mode };
    if (mode == TRIANGLES && indices.len() % 3 != 0) || (mode == LINES && indices.len() % 2 != 0) {
        warn("a primitive's last triangle or line is incomplete, and was dropped");
    }
    let (mut indices, corners) = match mode {
        POINTS => (indices, 1),
        LINES..=LINE_STRIP => (lines(mode, &indices).into_flattened(), 2),
        TRIANGLES => (indices, 3),
        TRIANGLE_STRIP | TRIANGLE_FAN => (triangles(mode, &indices).into_flattened(), 3),
        other => return Err(broken!("{other} is not a primitive mode")),
    };
    if corners == 3 {
        repairs::warn_of_zero_normals(&vertices, &indices, source.loading);
    }
    repairs::clear_non_finite(&mut vertices, &mut indices, corners, source.loading);
    let can_have_tangents =
        |&set: &u32| (set as usize) < vertices.uv_sets.len() && !vertices.normals.is_empty();
    let geometry = match (corners, key.tangent_uv_set.filter(can_have_tangents)) {
        (1, _) => Geometry::points(vertices, &indices),
        (2, _) => Geometry::lines(vertices, indices.as_chunks().0),
        (_, Some(set)) => Geometry::new_with_tangents(vertices, indices.as_chunks().0, set),
        (_, None) if key.is_clustered => Geometry::in_order(vertices, indices.as_chunks().0),
        (_, None) => Geometry::new(vertices, indices.as_chunks().0),
    };
    Ok(geometry?)
}

fn splat_geometry(
    source: &GltfFile,
    key: &GeometryKey,
    json: &schema::Splatting,
) -> Result<Geometry> {
    if key.draco.is_some() {
        let remedy = "Export them again without it";
        return Err(LoadError::unsupported("its splats are compressed with Draco", remedy));
    }
    if !key.targets.is_empty() || key.attributes.contains_key("JOINTS_0") {
        source.warn("splats follow no morph targets and no skin, so those were ignored".into());
    }
    let mut cloud = splats::read(source, json, key.attributes, key.indices)?;
    cloud.is_antialiased |= key.is_antialiased;
    Ok(Geometry::splats(cloud)?)
}

fn has_weightless_vertex(vertices: &Vertices) -> bool {
    let sets = &vertices.weight_sets;
    (0..sets.first().map_or(0, Vec::len))
        .any(|vertex| sets.iter().all(|set| set.get(vertex) == Some(&Vec4::ZERO)))
}

fn lines(mode: u32, indices: &[u32]) -> Vec<[u32; 2]> {
    let strip = indices.windows(2).map(|w| [w[0], w[1]]);
    match (mode, indices) {
        (LINES, _) => indices.as_chunks().0.to_vec(),
        (LINE_LOOP, &[first, .., last]) => strip.chain([[last, first]]).collect(),
        _ => strip.collect(),
    }
}

fn triangles(mode: u32, indices: &[u32]) -> Vec<[u32; 3]> {
    let overlapping = indices.windows(3);
    if mode == TRIANGLE_STRIP {
        overlapping.enumerate().map(|(i, w)| [w[0], w[1 + i % 2], w[2 - i % 2]]).collect()
    } else {
        overlapping.map(|w| [w[1], w[2], indices[0]]).collect()
    }
}
