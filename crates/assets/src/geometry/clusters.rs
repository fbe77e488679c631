//! Clusters triangles, lines and points by median splits, until each part fits a cluster.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use crate::Bounds;

/// A meshlet: up to 128 triangles that lie close together, with vertices of their own.
#[derive(Clone, Debug)]
pub struct Cluster {
    vertices: Range<u32>,
    triangles: Range<u32>,
    center: Vec3,
    radius: f32,
    pub(super) point_radius: f32,
}

impl Cluster {
    /// The most triangles in a cluster: a pixel names one of them in seven bits.
    pub const MAX_TRIANGLES: usize = 128;
    const MAX_VERTICES: usize = 255;

    /// The cluster's part of the geometry's vertices.
    pub fn vertices(&self) -> Range<usize> {
        self.vertices.start as usize..self.vertices.end as usize
    }

    /// The cluster's part of the geometry's triangles.
    pub fn triangles(&self) -> Range<usize> {
        self.triangles.start as usize..self.triangles.end as usize
    }

    /// The centre of the cluster's bounding sphere.
    pub fn center(&self) -> Vec3 {
        self.center
    }

    /// The radius of the cluster's bounding sphere.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// The radius at which the cluster's points close the surface that they sample. It is 0 for
    /// triangles and lines, and for points that are too few to have a spacing.
    pub fn point_radius(&self) -> f32 {
        self.point_radius
    }
}

#[derive(Default)]
pub(super) struct ClusterSet {
    pub clusters: Vec<Cluster>,
    /// For each vertex of each cluster, the vertex that it copies.
    pub source_vertices: Vec<u32>,
    pub triangles: Vec<[u8; 3]>,
}

impl ClusterSet {
    pub fn append(&mut self, other: Self) {
        for cluster in other.clusters {
            self.clusters.push(Cluster {
                vertices: append(
                    &mut self.source_vertices,
                    &other.source_vertices[cluster.vertices()],
                ),
                triangles: append(&mut self.triangles, &other.triangles[cluster.triangles()]),
                ..cluster
            });
        }
    }

    /// The triangles of each cluster, as indices of the source vertices.
    pub fn source_triangles(&self) -> impl Iterator<Item = Vec<[u32; 3]>> {
        self.clusters.iter().map(|cluster| {
            let sources = &self.source_vertices[cluster.vertices()];
            self.triangles[cluster.triangles()]
                .iter()
                .map(|t| t.map(|i| sources[i as usize]))
                .collect()
        })
    }

    fn add(&mut self, positions: &[Vec3], vertices: &[u32], triangles: &[[u8; 3]]) {
        let points = || vertices.iter().map(|&vertex| positions[vertex as usize]);
        let center = Bounds::of(points()).center();
        self.clusters.push(Cluster {
            vertices: append(&mut self.source_vertices, vertices),
            triangles: append(&mut self.triangles, triangles),
            center,
            radius: points().map(|point| point.distance(center)).fold(0.0, f32::max),
            point_radius: 0.0,
        });
    }
}

pub(super) fn cluster_triangles(positions: &[Vec3], triangles: &[[u32; 3]]) -> ClusterSet {
    let order = spatial_order(positions, triangles, Cluster::MAX_TRIANGLES);
    cluster_in_order(positions, &order, |centroid| triangles[centroid.index as usize])
}

/// Groups the triangles that `items` stand for, which lie close together in runs.
pub(super) fn cluster_in_order<T>(
    positions: &[Vec3],
    items: &[T],
    triangle: impl Fn(&T) -> [u32; 3],
) -> ClusterSet {
    const ABSENT: u8 = u8::MAX;
    let mut cluster_set = ClusterSet::default();
    cluster_set.triangles.reserve_exact(items.len());
    let mut local_indices = vec![ABSENT; positions.len()];
    let mut vertices = Vec::new();
    let mut local = Vec::new();
    for run in items.chunks(Cluster::MAX_TRIANGLES) {
        for (count, item) in (1..).zip(run) {
            local.push(triangle(item).map(|vertex| {
                let local_index = &mut local_indices[vertex as usize];
                if *local_index == ABSENT {
                    *local_index = vertices.len() as u8;
                    vertices.push(vertex);
                }
                *local_index
            }));
            if count == run.len() || vertices.len() + 3 > Cluster::MAX_VERTICES {
                cluster_set.add(positions, &vertices, &local);
                for vertex in vertices.drain(..) {
                    local_indices[vertex as usize] = ABSENT;
                }
                local.clear();
            }
        }
    }
    cluster_set
}

/// Groups points, which have one end, or lines, which have two. Each takes two triangles.
pub(super) fn cluster_lines_or_points<const ENDS: usize>(
    positions: &[Vec3],
    elements: &[[u32; ENDS]],
) -> ClusterSet {
    const PER_CLUSTER: usize = Cluster::MAX_TRIANGLES / 2;
    let mut cluster_set = ClusterSet::default();
    cluster_set.source_vertices.reserve_exact(ENDS * elements.len());
    cluster_set.triangles.reserve_exact(2 * elements.len());
    let triangles: Vec<_> = (0..PER_CLUSTER)
        .map(|element| [element * ENDS, (element + 1) * ENDS - 1].map(|end| end as u8))
        .flat_map(|[a, b]| [[a, a, b], [b, b, a]])
        .collect();
    for centroids in spatial_order(positions, elements, PER_CLUSTER).chunks(PER_CLUSTER) {
        let vertices: Vec<_> =
            centroids.iter().flat_map(|centroid| elements[centroid.index as usize]).collect();
        cluster_set.add(positions, &vertices, &triangles[..2 * centroids.len()]);
    }
    cluster_set
}

/// Cuts a cloud into compact batches of one size, of at most `max_points`, to make geometries of.
/// Batches in a file's order could lie through each other, and each would seem sparser than it is.
pub(crate) fn point_batches(
    positions: &[Vec3],
    points: &[u32],
    max_points: usize,
) -> Vec<Vec<u32>> {
    if points.is_empty() {
        return Vec::new();
    }
    let size = points.len().div_ceil(points.len().div_ceil(max_points));
    let order = spatial_order::<1>(positions, points.as_chunks().0, size);
    let batch = |run: &[Centroid]| run.iter().map(|each| points[each.index as usize]).collect();
    order.par_chunks(size).map(batch).collect()
}

#[derive(Clone, Copy)]
struct Centroid {
    center: [f32; 3],
    index: u32,
}

/// Orders the elements so that each run of `run` elements lies close together.
fn spatial_order<const N: usize>(
    positions: &[Vec3],
    elements: &[[u32; N]],
    run: usize,
) -> Vec<Centroid> {
    let centroid = |(index, corners): (u32, &[u32; N])| {
        let corners = corners.map(|corner| Vec3A::from(positions[corner as usize]));
        let [min, max] =
            [Vec3A::min, Vec3A::max].map(|pick| corners.into_iter().fold(corners[0], pick));
        // The two halves of a quad share the centre of their box, so they stay together.
        Centroid { center: (min / 2.0 + max / 2.0).into(), index }
    };
    let mut centroids: Vec<_> = (0..).zip(elements).map(centroid).collect();
    median_split(&mut centroids, run);
    centroids
}

fn median_split(centroids: &mut [Centroid], run: usize) {
    /// Smaller meshes come many at a time, and a thread that waited here would take up another.
    const MIN_PARALLEL_ELEMENTS: usize = 1 << 19;
    /// This many samples are enough to find the longest axis.
    const SAMPLES: usize = 128;
    let count = centroids.len();
    if count <= run {
        return centroids.sort_unstable_by_key(|centroid| centroid.index);
    }
    // An odd step does not alias with the rows of a grid.
    let samples =
        centroids.iter().step_by((count / SAMPLES) | 1).map(|centroid| centroid.center.into());
    let axis = Bounds::of(samples).size().max_position();
    let middle = count.div_ceil(run) / 2 * run;
    centroids.select_nth_unstable_by_key(middle, |centroid| {
        let bits = centroid.center[axis].to_bits();
        let rising = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        u64::from(rising) << 32 | u64::from(centroid.index)
    });
    let (low, high) = centroids.split_at_mut(middle);
    if count < MIN_PARALLEL_ELEMENTS {
        median_split(low, run);
        median_split(high, run);
    } else {
        rayon::join(|| median_split(low, run), || median_split(high, run));
    }
}

fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<u32> {
    let start = all.len() as u32;
    all.extend_from_slice(more);
    start..all.len() as u32
}
