//! Geometry. It is built in parallel, and once however many meshes share its accessors.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use serde_json::value::RawValue;

use super::{Result, Source, each, materials, schema, within};
use crate::{Geometry, Handle, MorphTarget, Vertices};

const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// Sparse morph targets take almost no room in the file, so the file's size cannot bound them.
const MAX_MORPHED_VERTICES: usize = 1 << 27;

type Attributes = BTreeMap<String, usize>;

/// All that decides a primitive's geometry.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Recipe<'a> {
    attributes: &'a Attributes,
    indices: Option<usize>,
    mode: u32,
    targets: &'a [Attributes],
    /// The texture coordinates to generate tangents from.
    tangent_uv_set: Option<u32>,
}

/// The geometry of every primitive, for each material that it can have.
pub(super) struct Geometries<'a> {
    /// For each material, the texture coordinates that its tangents follow, once that matters.
    tangent_uv_sets: Vec<(&'a RawValue, OnceLock<Option<u32>>)>,
    built: BTreeMap<Recipe<'a>, Handle<Geometry>>,
}

impl<'a> Geometries<'a> {
    pub fn read(source: &Source<'a>) -> Result<Self> {
        let tangent_uv_sets =
            source.document.materials.iter().map(|text| (&**text, OnceLock::new())).collect();
        let mut geometries = Self { tangent_uv_sets, built: BTreeMap::new() };
        let mut first_users = BTreeMap::new();
        for (index, mesh) in source.document.meshes.iter().enumerate() {
            for primitive in &mesh.primitives {
                for material in possible_materials(primitive) {
                    first_users.entry(geometries.recipe(primitive, material)).or_insert(index);
                }
            }
        }
        let built: Vec<_> = (first_users.into_par_iter())
            .map(|(recipe, mesh)| {
                let geometry = within("meshes", mesh, geometry(source, &recipe, mesh))?;
                Ok((recipe, Handle::new(geometry)))
            })
            .collect();
        // Only now, so that the failure reported does not depend on the threads.
        geometries.built = built.into_iter().collect::<Result<_>>()?;
        Ok(geometries)
    }

    /// `material` is the primitive's own, or that of one of its variants.
    pub fn get(
        &self,
        primitive: &'a schema::Primitive,
        material: Option<usize>,
    ) -> Handle<Geometry> {
        self.built[&self.recipe(primitive, material)].clone()
    }

    fn recipe(&self, primitive: &'a schema::Primitive, material: Option<usize>) -> Recipe<'a> {
        let (attributes, mode) = (&primitive.attributes, primitive.mode.unwrap_or(TRIANGLES));
        let has = |name: &str| attributes.contains_key(name);
        let can_generate =
            mode >= TRIANGLES && has("TEXCOORD_0") && has("NORMAL") && !has("TANGENT");
        // A material that needs no tangents shares the geometry of a variant that does.
        let tangent_uv_set = (std::iter::once(material).chain(possible_materials(primitive)))
            .take_while(|_| can_generate)
            .find_map(|material| {
                let (text, uv_set) = self.tangent_uv_sets.get(material?)?;
                *uv_set.get_or_init(|| materials::tangent_uv_set(text))
            });
        Recipe {
            attributes,
            indices: primitive.indices,
            mode,
            targets: &primitive.targets,
            tangent_uv_set,
        }
    }
}

fn possible_materials(primitive: &schema::Primitive) -> impl Iterator<Item = Option<usize>> {
    let mappings = primitive.extensions.variants.mappings.iter();
    std::iter::once(primitive.material).chain(mappings.map(|mapping| Some(mapping.material)))
}

fn geometry(source: &Source, recipe: &Recipe, mesh: usize) -> Result<Geometry> {
    let warn = |warning: &str| source.warn(format!("meshes[{mesh}]: {warning}"));
    if !recipe.attributes.contains_key("POSITION") {
        warn("a primitive has no positions, and was dropped");
        return Geometry::new(Vertices::default(), &[]).map_err(|error| error.to_string());
    }
    let mut vertices = vertices(source, recipe.attributes)?;
    vertices.morph_targets = morph_targets(source, recipe.targets, &vertices)?;
    let mut morphed = recipe.targets.iter().flat_map(BTreeMap::keys);
    if morphed.any(|name| name.starts_with("TEXCOORD_") || name.starts_with("COLOR_")) {
        warn("its morph targets change texture coordinates or colours, which was ignored");
    }
    if has_weightless_vertex(&vertices) {
        warn("some vertices have no joint weights, and follow their first joint");
    }
    let indices = match recipe.indices {
        Some(accessor) => source.integers::<1>(accessor)?.into_flattened(),
        None => (0..vertices.positions.len() as u32).collect(),
    };
    let geometry = match recipe.mode {
        POINTS => Geometry::points(vertices, &indices),
        LINES..=LINE_STRIP => Geometry::lines(vertices, &lines(recipe.mode, &indices)),
        TRIANGLES..=TRIANGLE_FAN => {
            let triangles = triangles(recipe.mode, &indices);
            match recipe.tangent_uv_set.filter(|&set| (set as usize) < vertices.uv_sets.len()) {
                Some(set) => Geometry::with_generated_tangents(vertices, &triangles, set),
                None => Geometry::new(vertices, &triangles),
            }
        }
        other => return Err(format!("{other} is not a primitive mode")),
    };
    geometry.map_err(|error| error.to_string())
}

fn vertices(source: &Source, attributes: &Attributes) -> Result<Vertices> {
    let find = |name: &str| attributes.get(name).copied();
    let sets = |name: &'static str| (0..).map_while(move |set| find(&format!("{name}_{set}")));
    let colors = match find("COLOR_0") {
        Some(accessor) if source.width(accessor)? == 3 => {
            source.floats::<3, Vec3>(accessor)?.into_iter().map(|rgb| rgb.extend(1.0)).collect()
        }
        accessor => optional::<4, _>(source, accessor)?,
    };
    Ok(Vertices {
        positions: optional::<3, _>(source, find("POSITION"))?,
        normals: optional::<3, _>(source, find("NORMAL"))?,
        // The specification says to ignore tangents that come without normals.
        tangents: optional::<4, _>(source, find("NORMAL").and(find("TANGENT")))?,
        uv_sets: sets("TEXCOORD").map(|set| source.floats::<2, _>(set)).collect::<Result<_>>()?,
        colors,
        joint_sets: sets("JOINTS").map(|set| joints(source, set)).collect::<Result<_>>()?,
        weight_sets: sets("WEIGHTS")
            .map(|set| source.floats::<4, _>(set))
            .collect::<Result<_>>()?,
        morph_targets: Vec::new(),
    })
}

fn joints(source: &Source, accessor: usize) -> Result<Vec<[u16; 4]>> {
    let joints = source.integers::<4>(accessor)?;
    if let Some(joint) = joints.as_flattened().iter().find(|&&joint| joint > u16::MAX.into()) {
        return within("accessors", accessor, Err(format!("the joint {joint} is beyond 16 bits")));
    }
    Ok(joints.into_iter().map(|four| four.map(|joint| joint as u16)).collect())
}

fn has_weightless_vertex(vertices: &Vertices) -> bool {
    let sets = &vertices.weight_sets;
    (0..sets.first().map_or(0, Vec::len))
        .any(|vertex| sets.iter().all(|set| set.get(vertex) == Some(&Vec4::ZERO)))
}

fn morph_targets(
    source: &Source,
    targets: &[Attributes],
    base: &Vertices,
) -> Result<Vec<MorphTarget>> {
    let (count, vertices) = (targets.len(), base.positions.len());
    if count.saturating_mul(vertices) > MAX_MORPHED_VERTICES {
        return Err(format!("{count} morph targets are too many for {vertices} vertices"));
    }
    each("targets", targets, |target| {
        let read = |name: &str, base_length: usize| {
            let accessor = target.get(name).copied().filter(|_| base_length > 0);
            let displacements = optional::<3, Vec3>(source, accessor)?;
            match displacements.len() {
                found if accessor.is_some() && found != vertices => {
                    Err(format!("its {name} displaces {found} of {vertices} vertices"))
                }
                _ => Ok(displacements),
            }
        };
        Ok(MorphTarget {
            positions: read("POSITION", vertices)?,
            normals: read("NORMAL", base.normals.len())?,
            tangents: read("TANGENT", base.tangents.len())?,
        })
    })
}

fn optional<const N: usize, T: From<[f32; N]>>(
    source: &Source,
    index: Option<usize>,
) -> Result<Vec<T>> {
    index.map_or(Ok(Vec::new()), |index| source.floats(index))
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
    match mode {
        TRIANGLE_STRIP => {
            overlapping.enumerate().map(|(i, w)| [w[0], w[1 + i % 2], w[2 - i % 2]]).collect()
        }
        TRIANGLE_FAN => overlapping.map(|w| [w[1], w[2], indices[0]]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    }
}
