//! Geometry. It is built in parallel, and once however many meshes share its accessors.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use serde_json::value::RawValue;

use super::attributes::{Accessors, Attributes};
use super::{Result, Source, each, materials, schema, within};
use crate::loading::{broken, in_order};
use crate::{Geometry, Handle, MorphTarget, Vertices};

const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// All that decides a primitive's geometry.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Recipe<'a> {
    attributes: &'a Accessors,
    indices: Option<usize>,
    mode: u32,
    targets: &'a [Accessors],
    draco: Option<&'a schema::Draco>,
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
        for (recipe, &mesh) in &first_users {
            within("meshes", mesh, reserve_triangles(source, recipe))?;
        }
        source.loading.expect_work(first_users.len() as u64);
        let built = in_order(first_users.into_par_iter().map(|(recipe, mesh)| {
            let geometry = within("meshes", mesh, geometry(source, &recipe, mesh))?;
            source.loading.advance(1);
            Ok((recipe, Handle::new(geometry)))
        }))?;
        geometries.built = built.into_iter().collect();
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
            draco: primitive.extensions.draco.as_ref(),
            tangent_uv_set,
        }
    }
}

fn possible_materials(primitive: &schema::Primitive) -> impl Iterator<Item = Option<usize>> {
    let mappings = primitive.extensions.variants.mappings.iter();
    std::iter::once(primitive.material).chain(mappings.map(|mapping| Some(mapping.material)))
}

/// It comes before any geometry is built, so that a file is refused before it has cost any time.
fn reserve_triangles(source: &Source, recipe: &Recipe) -> Result<()> {
    /// Roughly what a triangle takes while it is clustered, apart from its vertices.
    const TRIANGLE_BYTES: usize = 32;
    let corners = recipe.indices.or(recipe.attributes.get("POSITION").copied());
    let Some(corners) = corners.filter(|_| recipe.draco.is_none()) else { return Ok(()) };
    source.check_count(corners)?;
    let count = source.accessor(corners)?.count / if recipe.mode == TRIANGLES { 3 } else { 1 };
    source.loading.reserve(count, TRIANGLE_BYTES, "triangles")
}

fn geometry(source: &Source, recipe: &Recipe, mesh: usize) -> Result<Geometry> {
    let warn = |warning: &str| source.warn(format!("meshes[{mesh}]: {warning}"));
    if !recipe.attributes.contains_key("POSITION") {
        warn("a primitive has no positions, and was dropped");
        return Ok(Geometry::new(Vertices::default(), &[])?);
    }
    let (attributes, indices) =
        Attributes::new(source, recipe.attributes, recipe.indices, recipe.draco)?;
    let mut vertices = vertices(&attributes)?;
    vertices.morph_targets = morph_targets(&attributes, recipe.targets, &vertices)?;
    // Each cluster copies its vertices. A surface uses each about six times, and then few are copied.
    let count = vertices.positions.len();
    let copies = (indices.len() / 2).saturating_sub(4 * count);
    source.loading.reserve(copies, vertices.bytes() / count.max(1), "copies of vertices")?;
    if clear_non_finite(&mut vertices) {
        warn(
            "some normals, tangents, colours or texture coordinates are not finite, and were taken as 0",
        );
    }
    let mut morphed = recipe.targets.iter().flat_map(BTreeMap::keys);
    if morphed.any(|name| name.starts_with("TEXCOORD_") || name.starts_with("COLOR_")) {
        warn("its morph targets change texture coordinates or colours, which was ignored");
    }
    if has_weightless_vertex(&vertices) {
        warn("some vertices have no joint weights, and follow their first joint");
    }
    // Draco gives a list of triangles, even for what was a strip.
    let mode = if recipe.draco.is_some() { TRIANGLES } else { recipe.mode };
    if (mode == TRIANGLES && indices.len() % 3 != 0) || (mode == LINES && indices.len() % 2 != 0) {
        warn("a primitive's last triangle or line is incomplete, and was dropped");
    }
    let geometry = match mode {
        POINTS => Geometry::points(vertices, &indices),
        LINES..=LINE_STRIP => Geometry::lines(vertices, &lines(mode, &indices)),
        TRIANGLES..=TRIANGLE_FAN => {
            let triangles = triangles(mode, &indices);
            match recipe.tangent_uv_set.filter(|&set| (set as usize) < vertices.uv_sets.len()) {
                Some(set) => Geometry::new_with_tangents(vertices, &triangles, set),
                None => Geometry::new(vertices, &triangles),
            }
        }
        other => return Err(broken!("{other} is not a primitive mode")),
    };
    Ok(geometry?)
}

fn vertices(attributes: &Attributes) -> Result<Vertices> {
    let sets = |name: &'static str| {
        (0..).map(move |set| format!("{name}_{set}")).take_while(|name| attributes.has(name))
    };
    let colors = match attributes.width("COLOR_0")? {
        Some(3) => {
            attributes.read::<3, Vec3>("COLOR_0")?.into_iter().map(|rgb| rgb.extend(1.0)).collect()
        }
        _ => attributes.read::<4, _>("COLOR_0")?,
    };
    Ok(Vertices {
        positions: attributes.read::<3, _>("POSITION")?,
        normals: attributes.read::<3, _>("NORMAL")?,
        // The specification says to ignore tangents that come without normals.
        tangents: if attributes.has("NORMAL") {
            attributes.read::<4, _>("TANGENT")?
        } else {
            Vec::new()
        },
        uv_sets: sets("TEXCOORD")
            .map(|set| attributes.read::<2, _>(&set))
            .collect::<Result<_>>()?,
        colors,
        joint_sets: sets("JOINTS").map(|set| joints(attributes, &set)).collect::<Result<_>>()?,
        weight_sets: sets("WEIGHTS")
            .map(|set| attributes.read::<4, _>(&set))
            .collect::<Result<_>>()?,
        morph_targets: Vec::new(),
    })
}

fn joints(attributes: &Attributes, name: &str) -> Result<Vec<[u16; 4]>> {
    let joints = attributes.read::<4, [f32; 4]>(name)?;
    if let Some(joint) =
        joints.as_flattened().iter().find(|&&joint| f32::from(joint as u16) != joint)
    {
        return Err(broken!("the joint {joint} is not a whole number of 16 bits"));
    }
    Ok(joints.into_iter().map(|four| four.map(|joint| joint as u16)).collect())
}

/// Exporters divide by zero on degenerate triangles, where nobody sees it. Tells if there were any.
fn clear_non_finite(vertices: &mut Vertices) -> bool {
    use bytemuck::cast_slice_mut as numbers;
    let Vertices { normals, tangents, colors, uv_sets, .. } = vertices;
    let lists = [numbers(normals), numbers(tangents), numbers(colors)].into_iter();
    let all = lists.chain(uv_sets.iter_mut().map(|set| numbers(set))).flatten();
    all.filter(|number: &&mut f32| !number.is_finite()).map(|number| *number = 0.0).count() > 0
}

fn has_weightless_vertex(vertices: &Vertices) -> bool {
    let sets = &vertices.weight_sets;
    (0..sets.first().map_or(0, Vec::len))
        .any(|vertex| sets.iter().all(|set| set.get(vertex) == Some(&Vec4::ZERO)))
}

fn morph_targets(
    attributes: &Attributes,
    targets: &[Accessors],
    base: &Vertices,
) -> Result<Vec<MorphTarget>> {
    each("targets", targets, |target| {
        let read = |name: &str, base_length: usize| {
            let accessor = target.get(name).filter(|_| base_length > 0);
            accessor.map_or(Ok(Vec::new()), |&accessor| {
                attributes.read_accessor::<3, _>(name, accessor)
            })
        };
        Ok(MorphTarget {
            positions: read("POSITION", base.positions.len())?,
            normals: read("NORMAL", base.normals.len())?,
            tangents: read("TANGENT", base.tangents.len())?,
        })
    })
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
