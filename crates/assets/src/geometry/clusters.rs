//! Groups triangles, lines and points with meshoptimizer.

use std::ops::Range;

use glam::Vec3;

use crate::Bounds;

/// A few triangles that lie close together.
#[derive(Clone, Debug)]
pub struct Cluster {
    vertices: Range<u32>,
    triangles: Range<u32>,
    center: Vec3,
    radius: f32,
}

impl Cluster {
    /// The most triangles in a cluster: a pixel names one of them in seven bits.
    pub const MAX_TRIANGLES: usize = 128;
    const MAX_VERTICES: usize = 255;

    /// Its part of the geometry's vertices.
    pub fn vertices(&self) -> Range<usize> {
        self.vertices.start as usize..self.vertices.end as usize
    }

    /// Its part of the geometry's triangles.
    pub fn triangles(&self) -> Range<usize> {
        self.triangles.start as usize..self.triangles.end as usize
    }

    /// The centre of a sphere around it.
    pub fn center(&self) -> Vec3 {
        self.center
    }

    /// The radius of a sphere around it.
    pub fn radius(&self) -> f32 {
        self.radius
    }
}

#[derive(Default)]
pub(super) struct Grouping {
    pub clusters: Vec<Cluster>,
    /// For each vertex of each cluster, the vertex that it copies.
    pub source_vertices: Vec<u32>,
    pub triangles: Vec<[u8; 3]>,
}

impl Grouping {
    fn add(&mut self, positions: &[Vec3], vertices: &[u32], triangles: &[[u8; 3]]) {
        let points = || vertices.iter().map(|&vertex| positions[vertex as usize]);
        let center = Bounds::of(points()).center();
        self.clusters.push(Cluster {
            vertices: append(&mut self.source_vertices, vertices),
            triangles: append(&mut self.triangles, triangles),
            center,
            radius: points().map(|point| point.distance(center)).fold(0.0, f32::max),
        });
    }
}

pub(super) fn group_triangles(positions: &[Vec3], triangles: &[[u32; 3]]) -> Grouping {
    let mut grouping = Grouping::default();
    if triangles.is_empty() {
        return grouping;
    }
    let (indices, cone_weight) = (triangles.as_flattened(), 0.0);
    let meshlets = meshopt::build_meshlets(
        indices,
        &adapter(positions),
        Cluster::MAX_VERTICES,
        Cluster::MAX_TRIANGLES,
        cone_weight,
    );
    for meshlet in meshlets.iter() {
        grouping.add(positions, meshlet.vertices, meshlet.triangles.as_chunks().0);
    }
    grouping
}

/// Groups points, which have one end, or lines, which have two. Each takes two triangles.
pub(super) fn group_strokes<const ENDS: usize>(
    positions: &[Vec3],
    strokes: &[[u32; ENDS]],
) -> Grouping {
    const PER_CLUSTER: usize = Cluster::MAX_TRIANGLES / 2;
    let mut grouping = Grouping::default();
    if strokes.is_empty() {
        return grouping;
    }
    let middle =
        |ends: &[u32; ENDS]| ends.iter().map(|&end| positions[end as usize] / ENDS as f32).sum();
    let middles: Vec<Vec3> = strokes.iter().map(middle).collect();
    let triangles: Vec<_> = (0..PER_CLUSTER)
        .map(|stroke| [stroke * ENDS, (stroke + 1) * ENDS - 1].map(|end| end as u8))
        .flat_map(|[a, b]| [[a, a, b], [b, b, a]])
        .collect();
    for members in
        meshopt::spatial_cluster_points(&adapter(&middles), PER_CLUSTER).chunks(PER_CLUSTER)
    {
        let vertices: Vec<_> =
            members.iter().flat_map(|&stroke| strokes[stroke as usize]).collect();
        grouping.add(positions, &vertices, &triangles[..2 * members.len()]);
    }
    grouping
}

fn adapter(positions: &[Vec3]) -> meshopt::VertexDataAdapter<'_> {
    meshopt::VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the stride divides the data")
}

fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<u32> {
    let start = all.len() as u32;
    all.extend_from_slice(more);
    start..all.len() as u32
}
