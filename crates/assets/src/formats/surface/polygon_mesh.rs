//! Polygons whose attributes may vary by face or by corner, as modelling programs keep them.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::position_map::PositionMap;
use super::{BATCH_FACES, Triangulator, WeldedMesh};
use crate::loading::{LoadContext, Result, broken, collect_in_order};
use crate::repairs::attributes;
use crate::{Geometry, Handle, Material, Mesh, MorphTarget, Primitive, Slot, Topology, Vertices};

/// Roughly what a triangle takes while it is welded and clustered, apart from its vertices.
const TRIANGLE_BYTES: usize = 48;
/// How many vertices at one position are compared with a corner. That keeps a pole's cost linear.
const MAX_WELD_CANDIDATES: usize = 16;

/// What an attribute has one value for, in the words of USD and RenderMan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rate {
    Constant,
    /// Each face.
    Uniform,
    /// Each position.
    Vertex,
    /// Each corner of each face.
    FaceVarying,
}

/// A vertex attribute, or primvar.
#[derive(Clone, Debug)]
pub(crate) struct Attribute<T> {
    pub rate: Rate,
    pub values: Vec<T>,
    /// An index into the values for each element of the rate. Without any, the values are in order.
    pub indices: Vec<u32>,
}

impl<T: Copy> Attribute<T> {
    pub fn new(rate: Rate, values: Vec<T>) -> Self {
        Self { rate, values, indices: Vec::new() }
    }

    #[inline]
    pub fn at(&self, corner: FaceCorner) -> T {
        let element = match self.rate {
            Rate::Constant => 0,
            Rate::Uniform => corner.face,
            Rate::Vertex => corner.position,
            Rate::FaceVarying => corner.index,
        };
        self.values[self.indices.get(element as usize).copied().unwrap_or(element) as usize]
    }

    fn covers(&self, [faces, positions, corners]: [usize; 3]) -> bool {
        let needed = match self.rate {
            Rate::Constant => 1,
            Rate::Uniform => faces,
            Rate::Vertex => positions,
            Rate::FaceVarying => corners,
        };
        match self.indices.iter().max() {
            Some(&last) => self.indices.len() >= needed && (last as usize) < self.values.len(),
            None => self.values.len() >= needed,
        }
    }
}

/// One corner of one face.
#[derive(Clone, Copy)]
pub(crate) struct FaceCorner {
    pub face: u32,
    /// The corner's place among all corners of the mesh.
    pub index: u32,
    pub position: u32,
}

/// The joints that move each position, with their weights.
#[derive(Clone, Debug, Default)]
pub(crate) struct Influences {
    /// How many each position has. Spare ones have a weight of 0.
    pub per_position: usize,
    pub all: Vec<(u16, f32)>,
}

/// A mesh of polygons, which may be concave. Front faces are counter-clockwise.
#[derive(Clone, Debug, Default)]
pub(crate) struct PolygonMesh {
    pub positions: Vec<Vec3>,
    /// The number of corners of each face. Without any, all faces are triangles.
    pub face_sizes: Vec<u32>,
    /// The index of each corner's position, face by face.
    pub corners: Vec<u32>,
    /// Whether front faces are clockwise after all.
    pub is_clockwise: bool,
    /// Without normals, faces are flat.
    pub normals: Option<Attribute<Vec3>>,
    /// Texture coordinates, which run down the image.
    pub uv_sets: Vec<Attribute<Vec2>>,
    /// Linear colours.
    pub colors: Option<Attribute<Vec4>>,
    /// The material slot of each face, or [`HOLE`](Self::HOLE). A face beyond the end has slot 0.
    pub face_slots: Vec<u32>,
    pub influences: Influences,
    /// Displacements of each position, and of the normals there.
    pub morph_targets: Vec<MorphTarget>,
}

/// The geometries of a polygon mesh, each with its material slot. A slot may have several.
#[derive(Clone, Debug, Default)]
pub(crate) struct Submeshes(pub Vec<(u32, Handle<Geometry>)>);

impl Submeshes {
    /// A mesh of these geometries. Copies in other materials share them.
    pub fn with_materials(&self, mut material: impl FnMut(u32) -> Handle<Material>) -> Mesh {
        self.0.iter().map(|(slot, geometry)| Primitive::new(geometry, material(*slot))).collect()
    }
}

/// The set of texture coordinates that a material needs tangents for.
pub(crate) fn tangent_uv_set(material: &Material) -> Option<u32> {
    let slots = [Slot::Normal, Slot::ClearcoatNormal, Slot::Anisotropy];
    let texture = slots.iter().find_map(|slot| material.textures.get(slot));
    texture.map(|texture| texture.uv_set).or((material.anisotropy != 0.0).then_some(0))
}

impl PolygonMesh {
    /// The slot of a face that is not drawn.
    pub const HOLE: u32 = u32::MAX;

    pub fn face_count(&self) -> usize {
        if self.face_sizes.is_empty() { self.corners.len() / 3 } else { self.face_sizes.len() }
    }

    /// The place of each face's first corner, and the end of the last face.
    pub fn face_starts(&self) -> Vec<u32> {
        let mut starts = Vec::with_capacity(self.face_count() + 1);
        starts.push(0);
        for face in 0..self.face_count() {
            starts.push(starts[face] + self.face_sizes.get(face).unwrap_or(&3));
        }
        starts
    }

    /// Refuses faces that refer to nothing, and drops each attribute that is too short, with a
    /// warning. All other methods need that.
    pub fn check(&mut self, name: &str, loading: &LoadContext) -> Result<()> {
        let counts @ [_, positions, corners] =
            [self.face_count(), self.positions.len(), self.corners.len()];
        let needed: u64 = self.face_sizes.iter().map(|&size| u64::from(size)).sum();
        if needed > corners as u64 || corners >= u32::MAX as usize {
            return Err(broken!("the faces of {name:?} need {needed} corners, and have {corners}"));
        }
        if let Some(index) = self.corners.iter().max().filter(|&&i| i as usize >= positions) {
            return Err(broken!("{name:?} uses the vertex {index}, and has only {positions}"));
        }
        let warn = |what: &str| {
            loading.warn(format!("the {what} of {name:?} do not fit its faces, and were dropped"));
        };
        if self.normals.take_if(|normals| !normals.covers(counts)).is_some() {
            warn("normals");
        }
        if self.colors.take_if(|colors| !colors.covers(counts)).is_some() {
            warn("colours");
        }
        // Textures name their set by its index, so a bad one keeps its place.
        for set in self.uv_sets.iter_mut().filter(|set| !set.covers(counts)) {
            warn("texture coordinates");
            *set = Attribute::new(Rate::Constant, vec![Vec2::ZERO]);
        }
        if self.influences.all.len() < positions.saturating_mul(self.influences.per_position) {
            warn("joint weights");
            self.influences = Influences::default();
        }
        for target in &mut self.morph_targets {
            for offsets in [&mut target.positions, &mut target.normals] {
                if !offsets.is_empty() && offsets.len() < positions {
                    warn("blend shapes");
                    offsets.clear();
                }
            }
        }
        Ok(())
    }

    /// Gives each position the mean normal of its faces, weighted by their angles there.
    pub fn smooth_normals(&mut self) {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for range in self.face_starts().windows(2) {
            let face = &self.corners[range[0] as usize..range[1] as usize];
            let point = |corner: usize| self.positions[face[corner % face.len()] as usize];
            let fan = (2..face.len()).map(|i| (point(i - 1) - point(0)).cross(point(i) - point(0)));
            let normal = fan.sum::<Vec3>().normalize_or_zero();
            for (corner, &position) in face.iter().enumerate() {
                let [before, after] = [corner + face.len() - 1, corner + 1]
                    .map(|other| (point(other) - point(corner)).normalize_or_zero());
                sums[position as usize] += normal * before.dot(after).clamp(-1.0, 1.0).acos();
            }
        }
        let side = if self.is_clockwise { -1.0 } else { 1.0 };
        for sum in &mut sums {
            *sum = side * sum.normalize_or(Vec3::Z);
        }
        self.normals = Some(Attribute::new(Rate::Vertex, sums));
    }

    /// Checks, triangulates, welds and clusters the mesh, in parallel and within the budget.
    /// `tangents` gives the [`tangent_uv_set`] of each slot.
    pub fn into_submeshes(
        mut self,
        name: &str,
        tangents: impl Fn(u32) -> Option<u32> + Sync,
        loading: &LoadContext,
    ) -> Result<Submeshes> {
        self.check(name, loading)?;
        loading.reserve(self.corners.len() / 2, TRIANGLE_BYTES, "triangles")?;
        let starts = self.face_starts();
        let mut faces = BTreeMap::<u32, Vec<u32>>::new();
        let mut next = 0;
        // Slots come in runs, and the faces beyond the last run have slot 0.
        let listed = &self.face_slots[..self.face_slots.len().min(self.face_count())];
        let runs = listed.chunk_by(u32::eq).map(|run| (run[0], run.len()));
        for (slot, length) in runs.chain([(0, self.face_count() - listed.len())]) {
            faces.entry(slot).or_default().extend(next..next + length as u32);
            next += length as u32;
        }
        faces.retain(|&slot, faces| slot != Self::HOLE && !faces.is_empty());
        // Batches are of one size, so that threads finish together.
        let triangles_per_face = (self.corners.len() / self.face_count().max(1)).max(3) - 2;
        let batches = faces.iter().flat_map(|(&slot, faces)| {
            let count = (faces.len() * triangles_per_face).div_ceil(BATCH_FACES);
            faces.chunks(faces.len().div_ceil(count)).map(move |batch| (slot, batch))
        });
        let built = Vec::from_iter(batches).into_par_iter().map(|(slot, faces)| {
            let geometry = self.weld(faces, &starts, loading)?.into_geometry(tangents(slot))?;
            Ok((slot, Handle::new(geometry)))
        });
        let mut parts = collect_in_order(built)?;
        parts.retain(|(_, geometry)| !geometry.get().clusters().is_empty());
        Ok(Submeshes(parts))
    }

    /// Triangulates some faces. Corners become one vertex where all of their values are equal.
    fn weld(&self, faces: &[u32], starts: &[u32], loading: &LoadContext) -> Result<WeldedMesh> {
        let mut triangulator = Triangulator::default();
        let mut unique = Vec::<FaceCorner>::with_capacity(faces.len());
        // The vertices at one position form a list, from the latest to the first.
        let mut latest = PositionMap::new(&self.corners, faces, starts);
        let mut earlier = Vec::<Option<u32>>::with_capacity(faces.len());
        let mut indices = Vec::with_capacity(6 * faces.len());
        let mut polygon = Vec::new();
        for &face in faces {
            polygon.clear();
            for index in starts[face as usize]..starts[face as usize + 1] {
                let corner = FaceCorner { face, index, position: self.corners[index as usize] };
                let head = latest.entry(corner.position);
                let known = std::iter::successors(*head, |&vertex| earlier[vertex as usize])
                    .take(MAX_WELD_CANDIDATES)
                    .find(|&vertex| self.are_equal(unique[vertex as usize], corner));
                polygon.push(known.unwrap_or_else(|| {
                    earlier.push(head.replace(unique.len() as u32));
                    unique.push(corner);
                    unique.len() as u32 - 1
                }));
            }
            if self.is_clockwise && !polygon.is_empty() {
                polygon[1..].reverse();
            }
            let position = |vertex: u32| self.positions[unique[vertex as usize].position as usize];
            triangulator.add_polygon(&polygon, position, loading, &mut indices)?;
        }
        let mut vertices = self.gather(&unique, loading)?;
        attributes::warn_of_zero_normals(&vertices, &indices, loading);
        attributes::clear_non_finite(&mut vertices, &mut indices, 3, loading);
        Ok(WeldedMesh::new(Topology::Triangles, vertices, indices, Vec::new(), loading))
    }

    #[inline]
    fn are_equal(&self, a: FaceCorner, b: FaceCorner) -> bool {
        self.normals.iter().all(|normals| normals.at(a) == normals.at(b))
            && self.uv_sets.iter().all(|set| set.at(a) == set.at(b))
            && self.colors.iter().all(|colors| colors.at(a) == colors.at(b))
    }

    fn gather(&self, corners: &[FaceCorner], loading: &LoadContext) -> Result<Vertices> {
        fn values<T: Copy>(attribute: Option<&Attribute<T>>, corners: &[FaceCorner]) -> Vec<T> {
            attribute.map_or(Vec::new(), |all| corners.iter().map(|&c| all.at(c)).collect())
        }
        let at_positions = |all: &[Vec3]| -> Vec<Vec3> {
            let corners = if all.is_empty() { &[] } else { corners };
            corners.iter().map(|corner| all[corner.position as usize]).collect()
        };
        let Influences { per_position, all: influences } = &self.influences;
        let joint_sets = per_position.div_ceil(4);
        let bytes = 56 + 8 * self.uv_sets.len() + 24 * (joint_sets + self.morph_targets.len());
        // Each cluster has its own copy of the vertices at its border.
        loading.reserve(corners.len(), 2 * bytes, "vertices")?;
        let mut vertices = Vertices {
            positions: at_positions(&self.positions),
            normals: values(self.normals.as_ref(), corners),
            uv_sets: self.uv_sets.iter().map(|set| values(Some(set), corners)).collect(),
            colors: values(self.colors.as_ref(), corners),
            ..Vertices::default()
        };
        for target in &self.morph_targets {
            vertices.morph_targets.push(MorphTarget {
                positions: at_positions(&target.positions),
                normals: at_positions(if self.normals.is_some() { &target.normals } else { &[] }),
                ..MorphTarget::default()
            });
        }
        for set in 0..joint_sets {
            let (joints, weights) = (corners.iter())
                .map(|corner| {
                    let own =
                        &influences[corner.position as usize * per_position..][..*per_position];
                    let four = [0, 1, 2, 3].map(|i| *own.get(4 * set + i).unwrap_or(&(0, 0.0)));
                    (four.map(|(joint, _)| joint), Vec4::from(four.map(|(_, w)| w.max(0.0))))
                })
                .unzip();
            vertices.joint_sets.push(joints);
            vertices.weight_sets.push(weights);
        }
        Ok(vertices)
    }
}
