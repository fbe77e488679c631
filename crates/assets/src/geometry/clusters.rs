//! Groups triangles with meshoptimizer.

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

pub(super) fn group(positions: &[Vec3], triangles: &[[u32; 3]]) -> Grouping {
    let mut grouping = Grouping::default();
    if triangles.is_empty() {
        return grouping;
    }
    let adapter =
        meshopt::VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
            .expect("the stride divides the data");
    let (indices, cone_weight) = (triangles.as_flattened(), 0.0);
    let meshlets = meshopt::build_meshlets(
        indices,
        &adapter,
        Cluster::MAX_VERTICES,
        Cluster::MAX_TRIANGLES,
        cone_weight,
    );
    for meshlet in meshlets.iter() {
        let points = || meshlet.vertices.iter().map(|&vertex| positions[vertex as usize]);
        let center = Bounds::of(points()).center();
        grouping.clusters.push(Cluster {
            vertices: append(&mut grouping.source_vertices, meshlet.vertices),
            triangles: append(&mut grouping.triangles, meshlet.triangles.as_chunks().0),
            center,
            radius: points().map(|point| point.distance(center)).fold(0.0, f32::max),
        });
    }
    grouping
}

fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<u32> {
    let start = all.len() as u32;
    all.extend_from_slice(more);
    start..all.len() as u32
}
