//! MikkTSpace tangents, which are the ones that normal maps are baked against.

use bevy_mikktspace::TangentSpace;
use glam::{Vec2, Vec3, Vec4};

use super::{InvalidGeometry, Vertices};

/// MikkTSpace takes stack in proportion to the faces that meet at a point, and time to its square.
const MAX_FACES_AT_A_POINT: u32 = 512;

/// The same surface with tangents. A vertex is split where its corners get different ones.
pub(super) fn generate(
    vertices: &Vertices,
    triangles: &[[u32; 3]],
    uv_set: u32,
) -> Result<(Vertices, Vec<[u32; 3]>), InvalidGeometry> {
    let lacking = |what| InvalidGeometry(format!("tangents cannot be generated without {what}"));
    let uvs = (vertices.uv_sets.get(uv_set as usize))
        .ok_or_else(|| lacking(format!("set {uv_set} of texture coordinates")))?;
    if vertices.normals.len() != vertices.positions.len() {
        return Err(lacking("normals".into()));
    }
    if triangles.is_empty() {
        return Ok(Default::default());
    }
    let corners = corners(vertices, uvs, triangles);
    let (count, indices) = meshopt::generate_vertex_remap(&corners, None);
    let mut sources = vec![0; count];
    let mut tangents = vec![Vec4::ZERO; count];
    for (corner, &index) in corners.iter().zip(&indices) {
        sources[index as usize] = corner.vertex;
        tangents[index as usize] = corner.tangent.into();
    }
    let mut welded = Vertices { tangents, ..vertices.gather(&sources) };
    // The morph targets' tangents displaced the tangents that were just replaced.

    for target in welded.morph_targets.iter_mut() {
        target.tangents = Vec::new();
    }
    Ok((welded, indices.as_chunks().0.to_vec()))
}

/// Corners are welded by comparing their bytes, so this has no padding.
#[derive(Clone, Copy, Default)]
struct Corner {
    vertex: u32,
    tangent: [f32; 4],
}

fn corners(vertices: &Vertices, uvs: &[Vec2], triangles: &[[u32; 3]]) -> Vec<Corner> {
    let mut tangents = vec![None; 3 * triangles.len()];
    let (together, apart) = partition_faces(&vertices.positions, triangles);
    for faces in std::iter::once(&together[..]).chain(apart.chunks(1)) {
        let mut surface = Surface { vertices, uvs, triangles, faces, tangents: &mut tangents };
        bevy_mikktspace::generate_tangents(&mut surface).expect("its error type has no values");
    }
    let corners = || triangles.as_flattened().iter().copied().zip(tangents.iter().copied());
    let mut at_vertex = vec![None; vertices.positions.len()];
    for (vertex, tangent) in corners() {
        at_vertex[vertex as usize] = at_vertex[vertex as usize].or(tangent);
    }
    // A degenerate face borrows from a neighbour, or else takes any direction along the surface.
    let corner = |(vertex, tangent): (u32, Option<Vec4>)| {
        let any = || unit_normal(vertices, vertex).any_orthonormal_vector().extend(1.0);
        let tangent = tangent.or(at_vertex[vertex as usize]).unwrap_or_else(any);
        Corner { vertex, tangent: tangent.into() }
    };
    corners().map(corner).collect()
}

/// Splits the faces into those to treat as one surface, and those that would make MikkTSpace take
/// quadratic time: degenerate faces, and faces that overcrowd a point.
fn partition_faces(positions: &[Vec3], triangles: &[[u32; 3]]) -> (Vec<usize>, Vec<usize>) {
    let (count, points) = meshopt::generate_vertex_remap(positions, None);
    let mut faces_at = vec![0; count];
    (0..triangles.len()).partition(|&face| {
        let [a, b, c] = triangles[face].map(|vertex| positions[vertex as usize]);
        let corners = triangles[face].map(|vertex| points[vertex as usize] as usize);
        let has_room = corners.iter().all(|&point| faces_at[point] < MAX_FACES_AT_A_POINT);
        let fits = has_room && a != b && b != c && c != a;
        for &point in corners.iter() {
            faces_at[point] += u32::from(fits);
        }
        fits
    })
}

fn unit_normal(vertices: &Vertices, vertex: u32) -> Vec3 {
    vertices.normals[vertex as usize].normalize_or(Vec3::Z)
}

/// Some of the triangles, as MikkTSpace sees them.
struct Surface<'a> {
    vertices: &'a Vertices,
    uvs: &'a [Vec2],
    triangles: &'a [[u32; 3]],
    faces: &'a [usize],
    /// The tangent at each corner of all the triangles.
    tangents: &'a mut [Option<Vec4>],
}

impl Surface<'_> {
    fn vertex(&self, face: usize, corner: usize) -> u32 {
        self.triangles[self.faces[face]][corner]
    }
}

impl bevy_mikktspace::Geometry for Surface<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertices.positions[self.vertex(face, corner) as usize].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        unit_normal(self.vertices, self.vertex(face, corner)).into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.uvs[self.vertex(face, corner) as usize];
        // The bitangent points up the image, and glTF's v runs down it.
        if uv.is_finite() { [uv.x, -uv.y] } else { [0.0; 2] }
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let tangent = space.map(|space| Vec4::from(space.tangent_encoded()));
        self.tangents[3 * self.faces[face] + corner] =
            tangent.filter(|t| t.truncate().is_normalized());
    }
}
