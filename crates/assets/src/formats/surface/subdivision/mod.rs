//! Subdivision surfaces, refined uniformly until they look smooth.

mod cage;
#[cfg(test)]
mod tests;

use std::ops::{AddAssign, Mul};

use bytemuck::Pod;
use rustc_hash::FxHashMap;

use self::cage::{Blend, Cage, Stencils};
use super::{Attribute, FaceCorner, Influences, PolygonMesh, Rate};
use crate::loading::{LoadContext, Result};

/// A cube has this many faces after four steps, and its outline then looks round.
const WANTED_FACES: usize = 1536;
/// The faces that the small surfaces of one model share, however many they are.
const SHARED_FACES: usize = 1 << 20;
/// A cage of more faces than this is as smooth as a picture can show.
const DENSE_FACES: usize = 1 << 17;
const MAX_STEPS: u32 = 4;
/// Roughly what each refined face takes, with its stencils.
const FACE_BYTES: usize = 160;
/// USD and OpenSubdiv take this sharpness for an infinite one.
const INFINITELY_SHARP: f32 = 10.0;
/// The joints that a refined vertex keeps, of all that its neighbours have.
const MAX_INFLUENCES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scheme {
    #[default]
    CatmullClark,
    /// It is for triangles. A mesh with other faces gets Catmull and Clark's.
    Loop,
}

/// How a mesh is subdivided. The default is USD's.
#[derive(Clone, Debug, Default)]
pub(crate) struct SubdivisionRules {
    pub scheme: Scheme,
    /// The two positions of each creased edge, and its sharpness.
    pub creases: Vec<([u32; 2], f32)>,
    /// Each sharp position, and its sharpness.
    pub corners: Vec<(u32, f32)>,
    /// Whether a corner of the border is rounded off, as by `interpolateBoundary = "edgeOnly"`.
    pub rounds_border_corners: bool,
    /// Whether attributes are interpolated linearly, as by `faceVaryingLinearInterpolation = "all"`.
    pub has_linear_attributes: bool,
    /// How many surfaces the model has. Each of many thousands gets fewer faces.
    pub surface_count: usize,
}

impl<T: Copy + Default + AddAssign + Mul<f32, Output = T>> Blend for T {
    fn add_scaled(&mut self, other: &Self, weight: f32) {
        *self += *other * weight;
    }
}

/// The joints of one vertex, with their weights.
#[derive(Clone, Default)]
struct JointWeights(Vec<(u16, f32)>);

impl Blend for JointWeights {
    fn add_scaled(&mut self, other: &Self, weight: f32) {
        for &(joint, share) in other.0.iter().filter(|influence| influence.1 > 0.0) {
            match self.0.iter_mut().find(|own| own.0 == joint) {
                Some(own) => own.1 += share * weight,
                None => self.0.push((joint, share * weight)),
            }
        }
        self.0.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.0.truncate(2 * MAX_INFLUENCES);
    }
}

/// A cage after all steps, and how its vertices follow from the first one's.
struct Refinement {
    cage: Cage,
    steps: Vec<Stencils>,
}

impl Refinement {
    fn new(mut cage: Cage, scheme: Scheme, step_count: u32) -> Self {
        let mut steps = Vec::new();
        for _ in 0..step_count {
            let (finer, stencils) = cage.refine(scheme);
            cage = finer;
            steps.push(stencils);
        }
        Self { cage, steps }
    }

    fn apply<T: Blend>(&self, values: Vec<T>) -> Vec<T> {
        self.steps.iter().fold(values, |values, stencils| stencils.apply(&values))
    }
}

/// Refines a mesh with all of its attributes, and gives it the surface's normals.
pub(crate) fn subdivide(
    mut mesh: PolygonMesh,
    rules: &SubdivisionRules,
    name: &str,
    loading: &LoadContext,
) -> Result<PolygonMesh> {
    mesh.check(name, loading)?;
    let (cage, corners) = control_cage(&mesh, rules);
    let is_loop = rules.scheme == Scheme::Loop && cage.face_sizes.iter().all(|&size| size == 3);
    let scheme = if is_loop { Scheme::Loop } else { Scheme::CatmullClark };
    let steps = step_count(cage.face_sizes.len(), rules.surface_count);
    // The face of the mesh that each refined face lies in.
    let mut parents = Vec::new();
    let child_count = |size: usize| match steps {
        0 => 1,
        _ => (if is_loop { 4 } else { size }) << (2 * (steps - 1)),
    };
    let bytes = FACE_BYTES * (1 + mesh.uv_sets.len()) + 12 * mesh.morph_targets.len();
    loading.reserve(cage.faces().map(|face| child_count(face.len())).sum(), bytes, "faces")?;
    for face in cage.faces() {
        parents.extend(std::iter::repeat_n(corners[face.start].face, child_count(face.len())));
    }
    let attributes = AttributeRefiner { cage: &cage, corners, parents, rules, scheme, steps };
    let surface = Refinement::new(cage.clone(), scheme, steps);

    let position_count = mesh.positions.len();
    for target in &mut mesh.morph_targets {
        target.positions.resize(position_count, Default::default());
        target.positions = surface.apply(std::mem::take(&mut target.positions));
        target.normals.clear();
    }
    let slot = |&face: &u32| *mesh.face_slots.get(face as usize).unwrap_or(&0);
    let mut refined = PolygonMesh {
        positions: surface.apply(mesh.positions),
        face_sizes: surface.cage.face_sizes.clone(),
        corners: surface.cage.corners.clone(),
        is_clockwise: mesh.is_clockwise,
        normals: None,
        uv_sets: mesh.uv_sets.into_iter().map(|set| attributes.refine(set)).collect(),
        colors: mesh.colors.map(|colors| attributes.refine(colors)),
        face_slots: attributes.parents.iter().map(slot).collect(),
        influences: refined_influences(&mesh.influences, position_count, &surface),
        morph_targets: mesh.morph_targets,
    };
    refined.normals = creased_normals(&refined, &surface.cage);
    Ok(refined)
}

fn step_count(faces: usize, surface_count: usize) -> u32 {
    let wanted = WANTED_FACES.min(SHARED_FACES / surface_count.max(1));
    let least = u32::from(faces <= DENSE_FACES);
    (least..MAX_STEPS).find(|step| faces << (2 * step) >= wanted).unwrap_or(MAX_STEPS)
}

/// The cage of a mesh's faces, and which of the mesh's corners each of its own is.
fn control_cage(mesh: &PolygonMesh, rules: &SubdivisionRules) -> (Cage, Vec<FaceCorner>) {
    let sharpness =
        |value: f32| if value >= INFINITELY_SHARP { f32::INFINITY } else { value.max(0.0) };
    let creases: FxHashMap<_, _> =
        rules.creases.iter().map(|&([a, b], value)| ([a.min(b), a.max(b)], value)).collect();
    let mut cage = Cage { vertex_sharpness: vec![0.0; mesh.positions.len()], ..Cage::default() };
    let mut corners = Vec::new();
    for (face, range) in (0..).zip(mesh.face_starts().windows(2)) {
        let positions = &mesh.corners[range[0] as usize..range[1] as usize];
        if positions.len() < 3 {
            continue;
        }
        cage.face_sizes.push(positions.len() as u32);
        cage.corners.extend(positions);
        for (offset, &position) in positions.iter().enumerate() {
            let other = positions[(offset + 1) % positions.len()];
            let crease = creases.get(&[position.min(other), position.max(other)]);
            cage.edge_sharpness.push(crease.copied().map_or(0.0, sharpness));
            corners.push(FaceCorner { face, index: range[0] + offset as u32, position });
        }
    }
    for &(position, value) in &rules.corners {
        if let Some(own) = cage.vertex_sharpness.get_mut(position as usize) {
            *own = sharpness(value);
        }
    }
    if !rules.rounds_border_corners {
        pin_border_corners(&mut cage);
    }
    (cage, corners)
}

/// Keeps each vertex that has only one face in its place.
fn pin_border_corners(cage: &mut Cage) {
    let mut face_counts = vec![0_u32; cage.vertex_sharpness.len()];
    for &vertex in &cage.corners {
        face_counts[vertex as usize] += 1;
    }
    for (sharpness, _) in cage.vertex_sharpness.iter_mut().zip(face_counts).filter(|v| v.1 == 1) {
        *sharpness = f32::INFINITY;
    }
}

/// Refines an attribute as a surface of its own, which has the mesh's faces and is cut at seams.
struct AttributeRefiner<'a> {
    cage: &'a Cage,
    corners: Vec<FaceCorner>,
    parents: Vec<u32>,
    rules: &'a SubdivisionRules,
    scheme: Scheme,
    steps: u32,
}

impl AttributeRefiner<'_> {
    fn refine<T: Blend + Pod>(&self, attribute: Attribute<T>) -> Attribute<T> {
        match attribute.rate {
            Rate::Constant => return attribute,
            Rate::Uniform => {
                let at = |&face: &u32| attribute.at(FaceCorner { face, index: 0, position: 0 });
                return Attribute::new(Rate::Uniform, self.parents.iter().map(at).collect());
            }
            Rate::Vertex | Rate::FaceVarying => {}
        }
        let mut cage = Cage { vertex_sharpness: Vec::new(), ..self.cage.clone() };
        let mut values = Vec::new();
        let mut known = FxHashMap::default();
        for (vertex, &corner) in cage.corners.iter_mut().zip(&self.corners) {
            let value = attribute.at(corner);
            let mut bits = [0_u8; 16];
            bits[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
            *vertex = *known.entry((corner.position, bits)).or_insert_with(|| {
                cage.vertex_sharpness.push(self.cage.vertex_sharpness[corner.position as usize]);
                values.push(value);
                values.len() as u32 - 1
            });
        }
        pin_border_corners(&mut cage);
        if self.rules.has_linear_attributes {
            cage.edge_sharpness.fill(f32::INFINITY);
            cage.vertex_sharpness.fill(f32::INFINITY);
        }
        let refinement = Refinement::new(cage, self.scheme, self.steps);
        let values = refinement.apply(values);
        Attribute { rate: Rate::FaceVarying, values, indices: refinement.cage.corners }
    }
}

fn refined_influences(coarse: &Influences, positions: usize, surface: &Refinement) -> Influences {
    if coarse.per_position == 0 {
        return Influences::default();
    }
    let lists = coarse.all.chunks(coarse.per_position).take(positions);
    let mut all = Vec::new();
    for JointWeights(mut own) in surface.apply(lists.map(|own| JointWeights(own.into())).collect())
    {
        own.resize(MAX_INFLUENCES.max(coarse.per_position), (0, 0.0));
        all.extend(own);
    }
    Influences { per_position: MAX_INFLUENCES.max(coarse.per_position), all }
}

/// Smooth normals, which part at the edges that are still sharp.
fn creased_normals(mesh: &PolygonMesh, cage: &Cage) -> Option<Attribute<glam::Vec3>> {
    // The corners around a vertex are joined across its smooth edges, by union-find.
    let mut leaders: Vec<_> = (0..cage.corners.len()).collect();
    let find = |leaders: &mut [usize], mut corner: usize| {
        while leaders[corner] != corner {
            leaders[corner] = leaders[leaders[corner]];
            corner = leaders[corner];
        }
        corner
    };
    let (edges, corner_edges) = cage.edges();
    let mut first_sides = vec![None; edges.len()];
    for face in cage.faces() {
        for corner in face.clone().filter(|&corner| edges[corner_edges[corner]].sharpness == 0.0) {
            let mut ends = [corner, cage::next(&face, corner)];
            ends.sort_by_key(|&end| cage.corners[end]);
            let others = *first_sides[corner_edges[corner]].get_or_insert(ends);
            for (end, other) in ends.into_iter().zip(others) {
                let leader = find(&mut leaders, end);
                leaders[leader] = find(&mut leaders, other);
            }
        }
    }
    let mut parted = PolygonMesh {
        positions: cage.corners.iter().map(|&vertex| mesh.positions[vertex as usize]).collect(),
        face_sizes: cage.face_sizes.clone(),
        corners: (0..leaders.len()).map(|corner| find(&mut leaders, corner) as u32).collect(),
        is_clockwise: mesh.is_clockwise,
        ..PolygonMesh::default()
    };
    parted.smooth_normals();
    Some(Attribute { rate: Rate::FaceVarying, indices: parted.corners, ..parted.normals? })
}
