//! Turns a `<mesh>` into geometries, with the deformations of its controllers.

use glam::{DVec3, DVec4, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::asset::Exporter;
use super::controllers::Controllers;
use super::document::{Collada, Element, extra_flag, kind_of, name_of, try_map};
use super::primitives::{self, Corners, offset_of};
use super::sources::{NO_INDEX, Source, whole};
use crate::formats::surface::{self, Attribute, PolygonMesh, Rate, WeldedMesh};
use crate::loading::Result;
use crate::repairs::attributes;
use crate::text::xml::ElementExt;
use crate::{Geometry, Handle, Topology, Vertices};

/// How many positions are looked at to tell whether they are survey coordinates.
const ORIGIN_SAMPLES: usize = 256;

/// A mesh whose inputs are known, and whose arrays have not been read yet.
pub(super) struct Shape<'a> {
    geometry: Element<'a>,
    pub is_double_sided: bool,
    pub controllers: Controllers<'a>,
    pub parts: Vec<Part<'a>>,
}

/// One primitive of a mesh.
pub(super) struct Part<'a> {
    element: Element<'a>,
    /// The name that an instance binds a material to.
    pub symbol: &'a str,
    normals: Option<Input<'a>>,
    colors: Option<Input<'a>>,
    uv_sets: Vec<Input<'a>>,
    /// The set of texture coordinates that one of its materials needs tangents for.
    pub tangent_uv_set: Option<u32>,
}

#[derive(Clone, Copy)]
struct Input<'a> {
    element: Element<'a>,
    /// Whether it is in `<vertices>`, and so has the index of the position.
    is_per_vertex: bool,
}

/// The geometries of each part of a shape.
pub(super) struct Geometries {
    /// The point that the vertices are measured from.
    pub origin: DVec3,
    pub by_part: Vec<Vec<Handle<Geometry>>>,
}

/// The `<vertices>` of a `<geometry>`, if that is a mesh.
pub(super) fn vertices_of(geometry: Element<'_>) -> Option<Element<'_>> {
    geometry.child("mesh")?.child("vertices")
}

impl<'a> Shape<'a> {
    /// The shape of a `<geometry>` or a `<controller>`.
    pub fn read(element: Element<'a>, collada: &Collada<'a>) -> Result<Self> {
        let (geometry, controllers) = Controllers::read(element, collada)?;
        collada.charge(geometry)?;
        let mut parts = Vec::new();
        if let Some(vertices) = vertices_of(geometry) {
            let siblings = vertices.parent().into_iter().flat_map(|mesh| mesh.children());
            for primitive in siblings.filter(|&one| primitives::KINDS.contains(&kind_of(one))) {
                collada.charge(vertices)?;
                parts.push(Part::read(primitive, vertices, collada));
            }
        } else if ["spline", "brep"].into_iter().any(|kind| geometry.child(kind).is_some()) {
            collada
                .warn(format!("{:?} is a curve or a B-rep, and was left out", name_of(geometry)));
        }
        let is_double_sided = extra_flag(geometry, "double_sided").unwrap_or(false);
        Ok(Self { geometry, is_double_sided, controllers, parts })
    }

    pub fn build(&self, collada: &Collada<'a>) -> Result<Geometries> {
        let Some(vertices) = vertices_of(self.geometry).filter(|_| !self.parts.is_empty()) else {
            return Ok(Geometries { origin: DVec3::ZERO, by_part: Vec::new() });
        };
        let positions = collada.required_source(vertices, "POSITION")?;
        let samples = (0..positions.count).step_by(positions.count / ORIGIN_SAMPLES + 1);
        let origin = surface::origin_for(&Vec::from_iter(samples.map(|i| positions.vector(i))));
        let build = |part: &Part| self.build_part(part, positions, origin, collada);
        Ok(Geometries { origin, by_part: try_map(&self.parts, build)? })
    }

    fn build_part(
        &self,
        part: &Part,
        positions: &Source,
        origin: DVec3,
        collada: &Collada,
    ) -> Result<Vec<Handle<Geometry>>> {
        let corners = Corners::read(part.element, positions, collada)?;
        if corners.len() == 0 {
            return Ok(Vec::new());
        }
        let name = name_of(self.geometry);
        collada.loading.reserve(corners.len(), 48 + 8 * part.uv_sets.len(), "corners")?;
        let mut mesh = part.attributes(&corners, name, collada)?;
        // Parts share their mesh's positions, and each keeps only those that it uses.
        let mut used = Vec::new();
        let mut places = FxHashMap::default();
        for vertex in corners.indices_at(corners.vertex_offset) {
            mesh.corners.push(*places.entry(vertex).or_insert_with(|| {
                used.push(vertex as usize);
                used.len() as u32 - 1
            }));
        }
        mesh.positions = used.iter().map(|&i| (positions.vector(i) - origin).as_vec3()).collect();
        if corners.topology == Topology::Lines {
            return Ok(vec![lines(mesh, collada)?.into()]);
        }
        mesh.face_sizes = corners.face_sizes;
        self.controllers.deform(&mut mesh, &used, positions, collada)?;
        let submeshes = mesh.into_submeshes(name, |_| part.tangent_uv_set, collada.loading)?;
        Ok(submeshes.0.into_iter().map(|(_, geometry)| geometry).collect())
    }
}

impl<'a> Part<'a> {
    fn read(element: Element<'a>, vertices: Element<'a>, collada: &Collada) -> Self {
        let inputs = |semantics: &'static [&str]| {
            let all = element.children_named("input").chain(vertices.children_named("input"));
            all.filter(|input| semantics.contains(&input.attribute("semantic").unwrap_or_default()))
                .map(|input| Input {
                    element: input,
                    is_per_vertex: input.parent() == Some(vertices),
                })
        };
        let mut uv_sets = Vec::from_iter(inputs(&["TEXCOORD", "UV"]));
        uv_sets.sort_by_key(Input::set);
        let mut colors = inputs(&["COLOR"]).next();
        let is_textured = !uv_sets.is_empty() && !collada.all("image").is_empty();
        if collada.asset.exporter == Exporter::MeshLab && is_textured && colors.take().is_some() {
            collada.warn(surface::COLORS_IGNORED);
        }
        Self {
            element,
            symbol: element.attribute("material").unwrap_or_default(),
            normals: inputs(&["NORMAL"]).next(),
            colors,
            uv_sets,
            tangent_uv_set: None,
        }
    }

    pub fn has_colors(&self) -> bool {
        self.colors.is_some()
    }

    /// The index of the texture coordinates that the file numbers `set`, or else of the first.
    pub fn uv_set(&self, set: usize) -> u32 {
        self.uv_sets.binary_search_by_key(&set, Input::set).unwrap_or(0) as u32
    }

    /// A mesh that has only the attributes of the corners.
    fn attributes(&self, corners: &Corners, name: &str, collada: &Collada) -> Result<PolygonMesh> {
        let mut mesh = PolygonMesh::default();
        let reader = AttributeReader { corners, name, collada };
        if let Some(input) = self.normals {
            let normal = |source: &Source, i| source.vector(i).normalize_or_zero().as_vec3();
            mesh.normals = reader.read(input, "normals", normal)?;
        }
        for &input in &self.uv_sets {
            let set = reader.read(input, "texture coordinates", |source, i| {
                let [u, v] = source.get_or(i, [0.0; 2]);
                surface::flipped_uv(u, v)
            })?;
            mesh.uv_sets.push(set.unwrap_or(Attribute::new(Rate::Constant, vec![Vec2::ZERO])));
        }
        if let Some(input) = self.colors {
            let color = |source: &Source, i| DVec4::from(source.get_or(i, [1.0; 4])).as_vec4();
            mesh.colors = reader.read(input, "colours", color)?;
        }
        if let Some(Attribute { values, .. }) = &mut mesh.colors {
            let are_bytes = values.iter().any(|color| color.truncate().max_element() > 2.0)
                && values.iter().all(|color| *color == color.round());
            let scale = Vec3::splat(if are_bytes { 1.0 / 255.0 } else { 1.0 }).extend(1.0);
            for color in values {
                *color = surface::linear_color(*color * scale);
            }
        }
        Ok(mesh)
    }
}

impl Input<'_> {
    fn set(&self) -> usize {
        whole(self.element, "set").unwrap_or(0)
    }
}

struct AttributeReader<'a> {
    corners: &'a Corners,
    name: &'a str,
    collada: &'a Collada<'a>,
}

impl AttributeReader<'_> {
    /// The value at each corner. An input that is missing or too short is a warning.
    fn read<T: Copy>(
        &self,
        input: Input,
        what: &str,
        value: impl Fn(&Source, usize) -> T,
    ) -> Result<Option<Attribute<T>>> {
        let Self { corners, name, collada } = self;
        let offset =
            if input.is_per_vertex { corners.vertex_offset } else { offset_of(input.element) };
        if collada.follow(input.element, "source", "source").is_some() {
            let source = collada.source(input.element)?;
            if corners.indices_at(offset).all(|i| i == NO_INDEX || (i as usize) < source.count) {
                let values = corners.indices_at(offset).map(|i| value(source, i as usize));
                return Ok(Some(Attribute::new(Rate::FaceVarying, values.collect())));
            }
        }
        collada.warn(format!("the {what} of {name:?} do not fit its faces, and were dropped"));
        Ok(None)
    }
}

/// The lines between each pair of a mesh's corners.
fn lines(mesh: PolygonMesh, collada: &Collada) -> Result<Geometry> {
    let mut vertices = Vertices::new(mesh.corners.iter().map(|&i| mesh.positions[i as usize]));
    vertices.colors = mesh.colors.map(|colors| colors.values).unwrap_or_default();
    let mut indices = (0..mesh.corners.len() as u32 & !1).collect();
    attributes::clear_non_finite(&mut vertices, &mut indices, 2, collada.loading);
    WeldedMesh::new(Topology::Lines, vertices, indices, Vec::new(), collada.loading)
        .into_geometry(None)
}
