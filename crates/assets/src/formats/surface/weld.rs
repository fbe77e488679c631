//! Welds corners that index each attribute separately into vertices with one index.

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::AttributePools;
use crate::loading::{LoadContext, Result};
use crate::repairs::{attributes, twins};
use crate::{Geometry, Topology, Vertices};

/// Indices into the [`AttributePools`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Corner {
    pub position: u32,
    pub uv: u32,
    /// In a mesh with no normals, this keeps smoothing groups apart.
    pub normal: u32,
    pub color: u32,
}

impl Corner {
    /// A corner whose attributes all have the same index.
    pub fn at(index: u32) -> Self {
        Self { position: index, uv: index, normal: index, color: index }
    }
}

/// Elements of one topology, which all have the same attributes.
pub(crate) struct UnweldedMesh {
    pub topology: Topology,
    pub has_uvs: bool,
    pub has_normals: bool,
    pub corners: Vec<Corner>,
}

/// A mesh with one index for each corner.
pub(crate) struct WeldedMesh {
    pub topology: Topology,
    pub vertices: Vertices,
    pub indices: Vec<u32>,
    /// For each vertex, the `position` and `normal` of its corners.
    pub sources: Vec<[u32; 2]>,
    flipped_faces: Vec<u64>,
}

impl UnweldedMesh {
    /// An empty mesh with each attribute that the pools have.
    pub fn new(topology: Topology, pools: &AttributePools) -> Self {
        let has_uvs = !pools.uvs.is_empty();
        let has_normals = !pools.normals.is_empty();
        Self { topology, has_uvs, has_normals, corners: Vec::new() }
    }

    pub fn weld(self, pools: &AttributePools, loading: &LoadContext) -> WeldedMesh {
        let (mut indices, unique) = self.unique_corners();
        fn pick<T>(is_wanted: bool, corners: &[Corner], value: impl Fn(&Corner) -> T) -> Vec<T> {
            if is_wanted { corners.iter().map(value).collect() } else { Vec::new() }
        }
        let color = |c: &Corner| pools.colors.get(c.color as usize).copied().unwrap_or(Vec4::ONE);
        let mut vertices = Vertices {
            positions: pick(true, &unique, |corner| pools.positions[corner.position as usize]),
            normals: pick(self.has_normals, &unique, |c| pools.normals[c.normal as usize]),
            colors: pick(!pools.colors.is_empty(), &unique, color),
            ..Vertices::default()
        };
        if self.has_uvs {
            vertices.uv_sets.push(pick(true, &unique, |corner| pools.uvs[corner.uv as usize]));
        }
        let sources = pick(!self.has_normals, &unique, |corner| [corner.position, corner.normal]);
        let corners = match self.topology {
            Topology::Triangles => 3,
            Topology::Lines => 2,
            Topology::Points => 1,
        };
        if self.topology == Topology::Triangles {
            attributes::warn_of_zero_normals(&vertices, &indices, loading);
        }
        if loading.has_non_finite() {
            attributes::clear_non_finite(&mut vertices, &mut indices, corners, loading);
        }
        WeldedMesh::new(self.topology, vertices, indices, sources, loading)
    }

    fn unique_corners(&self) -> (Vec<u32>, Vec<Corner>) {
        let mut unique = Vec::<Corner>::new();
        let mut all = FxHashMap::default();
        all.reserve(self.corners.len() / 4);
        let index = |&corner: &Corner| {
            *all.entry(corner).or_insert_with(|| {
                unique.push(corner);
                unique.len() as u32 - 1
            })
        };
        (self.corners.iter().map(index).collect(), unique)
    }
}

impl WeldedMesh {
    pub fn new(
        topology: Topology,
        vertices: Vertices,
        indices: Vec<u32>,
        sources: Vec<[u32; 2]>,
        loading: &LoadContext,
    ) -> Self {
        let mut welded = Self { topology, vertices, indices, sources, flipped_faces: Vec::new() };
        if !welded.vertices.normals.is_empty() && topology == Topology::Triangles {
            welded.flip_to_match_normals();
        }
        if !welded.flipped_faces.is_empty() {
            loading.warn(twins::FLIPPED_WARNING.into());
        }
        welded
    }

    /// Flips the faces that are wound against their normals. Shading reverses a back face's
    /// normals, which would leave them black.
    fn flip_to_match_normals(&mut self) {
        let Vertices { positions, normals, .. } = &self.vertices;
        for triangle in self.indices.as_chunks_mut::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            let area = (b - a).cross(c - a);
            let opposes = |normal: Vec3| {
                let along = normal.dot(area);
                along < 0.0 && 4.0 * along * along > normal.length_squared() * area.length_squared()
            };
            if triangle.iter().all(|&vertex| opposes(normals[vertex as usize])) {
                triangle.swap(1, 2);
                self.flipped_faces.push(twins::face_hash([a, b, c]));
            }
        }
    }

    /// Clusters the mesh, with tangents for a set of texture coordinates if it can have them.
    pub fn into_geometry(self, tangent_uv_set: Option<u32>) -> Result<Geometry> {
        let Self { vertices, indices, flipped_faces, .. } = self;
        let tangent_uv_set = tangent_uv_set
            .filter(|&set| !vertices.normals.is_empty() && (set as usize) < vertices.uv_sets.len());
        let mut geometry = match self.topology {
            Topology::Points => Geometry::points(vertices, &indices),
            Topology::Lines => Geometry::lines(vertices, indices.as_chunks().0),
            Topology::Triangles if let Some(set) = tangent_uv_set => {
                Geometry::new_with_tangents(vertices, indices.as_chunks().0, set)
            }
            Topology::Triangles => Geometry::new(vertices, indices.as_chunks().0),
        }?;
        geometry.flipped_faces = flipped_faces;
        Ok(geometry)
    }
}
