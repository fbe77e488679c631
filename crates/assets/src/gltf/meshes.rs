//! Meshes. Geometry is built in parallel, and once however many meshes share its accessors.

use std::collections::BTreeMap;

use glam::Vec3;
use rayon::prelude::*;

use super::{Result, Source, each, lookup, schema, within};
use crate::{Geometry, Handle, Material, Mesh, Primitive, Vertices};

const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// All that decides a primitive's geometry.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Recipe<'a> {
    attributes: &'a BTreeMap<String, usize>,
    indices: Option<usize>,
    mode: u32,
}

impl<'a> Recipe<'a> {
    fn of(primitive: &'a schema::Primitive) -> Self {
        let mode = primitive.mode.unwrap_or(TRIANGLES);
        Self { attributes: &primitive.attributes, indices: primitive.indices, mode }
    }
}

type Geometries<'a> = BTreeMap<Recipe<'a>, Handle<Geometry>>;

pub(super) fn read_geometries<'a>(source: &Source<'a>) -> Result<Geometries<'a>> {
    let mut first_users = BTreeMap::new();
    for (index, mesh) in source.document.meshes.iter().enumerate() {
        for primitive in &mesh.primitives {
            first_users.entry(Recipe::of(primitive)).or_insert(index);
        }
    }
    let built: Vec<_> = (first_users.into_par_iter())
        .map(|(recipe, mesh)| {
            let geometry = within("meshes", mesh, geometry(source, &recipe, mesh))?;
            Ok((recipe, Handle::new(geometry)))
        })
        .collect();
    // Only now, so that the failure reported does not depend on the threads.
    built.into_iter().collect()
}

pub(super) fn assemble(
    source: &Source,
    geometries: &Geometries,
    materials: &[Handle<Material>],
) -> Result<Vec<Mesh>> {
    let default = Handle::new(Material::default());
    let primitive = |json: &schema::Primitive| {
        let material = json.material.map_or(Ok(&default), |i| lookup(materials, i, "materials"))?;
        Ok(Primitive::new(geometries[&Recipe::of(json)].clone(), material.clone()))
    };
    each("meshes", &source.document.meshes, |mesh| mesh.primitives.iter().map(primitive).collect())
}

fn geometry(source: &Source, recipe: &Recipe, mesh: usize) -> Result<Geometry> {
    let (vertices, triangles) = if recipe.attributes.contains_key("POSITION") {
        let vertices = vertices(source, recipe.attributes)?;
        let indices = match recipe.indices {
            Some(accessor) => source.integers::<1>(accessor)?.into_flattened(),
            None => (0..vertices.positions.len() as u32).collect(),
        };
        let triangles = triangles(recipe.mode, &indices).unwrap_or_else(|| {
            source.warn(format!("meshes[{mesh}]: points and lines are not drawn"));
            Vec::new()
        });
        (vertices, triangles)
    } else {
        source.warn(format!("meshes[{mesh}]: a primitive has no positions, and was dropped"));
        Default::default()
    };
    Geometry::new(vertices, &triangles).map_err(|error| error.to_string())
}

fn vertices(source: &Source, attributes: &BTreeMap<String, usize>) -> Result<Vertices> {
    let find = |name: &str| attributes.get(name).copied();
    let colors = match find("COLOR_0") {
        Some(accessor) if source.width(accessor)? == 3 => {
            source.floats::<3, Vec3>(accessor)?.into_iter().map(|rgb| rgb.extend(1.0)).collect()
        }
        accessor => optional::<4, _>(source, accessor)?,
    };
    let uv_sets = (0..).map_while(|set| find(&format!("TEXCOORD_{set}")));
    Ok(Vertices {
        positions: optional::<3, _>(source, find("POSITION"))?,
        normals: optional::<3, _>(source, find("NORMAL"))?,
        // The specification says to ignore tangents that come without normals.
        tangents: optional::<4, _>(source, find("NORMAL").and(find("TANGENT")))?,
        uv_sets: uv_sets.map(|accessor| source.floats::<2, _>(accessor)).collect::<Result<_>>()?,
        colors,
    })
}

fn optional<const N: usize, T: From<[f32; N]>>(
    source: &Source,
    index: Option<usize>,
) -> Result<Vec<T>> {
    index.map_or(Ok(Vec::new()), |index| source.floats(index))
}

fn triangles(mode: u32, indices: &[u32]) -> Option<Vec<[u32; 3]>> {
    let overlapping = indices.windows(3);
    Some(match mode {
        TRIANGLES => indices.as_chunks().0.to_vec(),
        TRIANGLE_STRIP => {
            overlapping.enumerate().map(|(i, w)| [w[0], w[1 + i % 2], w[2 - i % 2]]).collect()
        }
        TRIANGLE_FAN => overlapping.map(|w| [w[1], w[2], indices[0]]).collect(),
        _ => return None,
    })
}
