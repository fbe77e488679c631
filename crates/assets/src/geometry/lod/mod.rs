//! Levels of detail, cluster by cluster: Karis et al., "Nanite: A Deep Dive", 2021.
//!
//! Neighbouring clusters are grouped, the group is simplified with its border held still, and the
//! result is cut into new clusters, again and again. A group is replaced whole, so nothing cracks.

mod hausdorff;
mod simplify;
#[cfg(test)]
mod tests;
mod weld;

use glam::{Vec3, Vec4};
use meshopt::VertexDataAdapter;
use rayon::prelude::*;

use self::weld::VertexRemap;
use super::clusters::ClusterSet;
use super::{Cluster, Geometry, Topology};
use crate::Bounds;

/// Larger groups lock fewer of their edges, and smaller ones follow distance more closely.
const CLUSTERS_IN_GROUP: usize = 16;
/// Fewer triangles than this cost a rasterizer no less.
const MIN_TRIANGLES: usize = 16;
/// How much each error and sphere exceeds those that it replaces, so that rounding cannot reorder them.
const MARGIN: f32 = 1.001;

/// The simplification error of a group of clusters, with the sphere that it is projected from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LodError {
    /// The error in the geometry's units. It includes the sliding of textures and the bending of
    /// normals.
    pub error: f32,
    /// The centre of the group's bounding sphere.
    pub center: Vec3,
    /// The radius of that sphere.
    pub radius: f32,
}

/// One cluster's place in the hierarchy. The cluster is drawn where its own error is too small to
/// see, and its parent's is not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LodCluster {
    /// The cluster's own error, which is zero for a cluster of the original.
    pub own: LodError,
    /// The error of the clusters that replace this one, which is infinite if none do.
    pub parent: LodError,
}

/// A geometry's levels of detail: ever coarser clusters that can replace parts of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct LodHierarchy {
    /// The clusters of all the coarser levels.
    pub coarser: Geometry,
    /// An entry for each cluster of the original, and then for each coarser cluster.
    pub clusters: Vec<LodCluster>,
}

/// A cluster that nothing replaces yet.
struct PendingCluster {
    /// The cluster's index in [`LodHierarchy::clusters`].
    index: usize,
    /// The cluster's triangles, as indices of welded vertices.
    triangles: Vec<[u32; 3]>,
}

impl Geometry {
    /// Whether a [hierarchy](Self::lod_hierarchy) is worth building: the geometry is a surface of
    /// several clusters, and is neither skinned nor morphed.
    pub fn can_simplify(&self) -> bool {
        let is_rigid = self.joint_count == 0 && self.vertices.morph_targets.is_empty();
        is_rigid && self.triangle_count() > Cluster::MAX_TRIANGLES
    }

    /// Builds the geometry's levels of detail, on all cores. Open borders never move, so that it
    /// still meets the geometries beside it.
    pub fn lod_hierarchy(&self) -> LodHierarchy {
        let remap = VertexRemap::new(&self.vertices);
        let exact = |c: &Cluster| LodError { error: 0.0, center: c.center(), radius: c.radius() };
        let mut lod_clusters: Vec<_> =
            self.clusters.iter().map(|c| LodCluster::new(exact(c))).collect();
        let pending_cluster = |(index, cluster): (usize, &Cluster)| {
            let welded = &remap.vertex_remap[cluster.vertices()];
            let triangles = self.triangles[cluster.triangles()].iter();
            PendingCluster {
                index,
                triangles: triangles.map(|t| t.map(|i| welded[i as usize])).collect(),
            }
        };
        let surface = if self.can_simplify() { &self.clusters[..] } else { &[] };
        let mut pending: Vec<_> = surface.par_iter().enumerate().map(pending_cluster).collect();

        let is_back_to_back = back_to_back_positions(&pending, &remap);
        let mut coarser = ClusterSet::default();
        let mut unsimplified = Vec::new();
        while pending.iter().map(|pending_cluster| pending_cluster.triangles.len()).sum::<usize>()
            > MIN_TRIANGLES
        {
            let groups = partition(std::mem::take(&mut pending), &remap);
            let mut is_locked = is_back_to_back.clone();
            lock_shared_positions(groups.iter().chain([&unsimplified]), &remap, &mut is_locked);
            let simplify_group = |group: &Vec<PendingCluster>| {
                simplify::simplify_group(
                    &remap,
                    &is_locked,
                    group.iter().flat_map(|pending_cluster| &pending_cluster.triangles),
                )
            };
            let simplified: Vec<_> = groups.par_iter().map(simplify_group).collect();
            for (group, simplified) in groups.into_iter().zip(simplified) {
                let Some((cluster_set, error)) = simplified else {
                    unsimplified.extend(group);
                    continue;
                };
                let lod_error =
                    LodError::merged(group.iter().map(|p| lod_clusters[p.index].own), error);
                for pending_cluster in group.iter() {
                    lod_clusters[pending_cluster.index].parent = lod_error;
                }
                for triangles in cluster_set.source_triangles() {
                    pending.push(PendingCluster { index: lod_clusters.len(), triangles });
                    lod_clusters.push(LodCluster::new(lod_error));
                }
                coarser.append(cluster_set);
            }
        }
        LodHierarchy {
            coarser: Self::assemble(&self.vertices, coarser, Topology::Triangles),
            clusters: lod_clusters,
        }
    }
}

impl LodCluster {
    fn new(own: LodError) -> Self {
        Self { own, parent: LodError { error: f32::INFINITY, ..own } }
    }
}

impl LodError {
    /// The error of a surface that was simplified by `error` from clusters with the `earlier`
    /// errors.
    fn merged(earlier: impl Iterator<Item = Self> + Clone, error: f32) -> Self {
        let corners = earlier.clone().flat_map(|d| [d.center - d.radius, d.center + d.radius]);
        let center = Bounds::of(corners).center();
        let radius =
            earlier.clone().map(|d| d.center.distance(center) + d.radius).fold(0.0, f32::max);
        // The errors of successive simplifications are independent, so they add in quadrature.
        let error = earlier.map(|d| d.error).fold(0.0, f32::max).hypot(error);
        // A flat surface has no error, and must still rank above the clusters that it replaces.
        let least = (radius * 1e-6).max(f32::MIN_POSITIVE);
        Self { error: error.max(least) * MARGIN, center, radius: radius * MARGIN }
    }
}

/// Groups clusters that share many vertices, or else lie close together.
fn partition(pending: Vec<PendingCluster>, remap: &VertexRemap) -> Vec<Vec<PendingCluster>> {
    if pending.len() <= CLUSTERS_IN_GROUP {
        return vec![pending];
    }
    let corners =
        pending.iter().flat_map(|pending_cluster| pending_cluster.triangles.as_flattened());
    let position_remap: Vec<_> =
        corners.map(|&vertex| remap.position_remap[vertex as usize]).collect();
    let counts: Vec<_> =
        pending.iter().map(|pending_cluster| 3 * pending_cluster.triangles.len() as u32).collect();
    let mut numbers = vec![0; pending.len()];
    let positions = adapter(&remap.vertices.positions);
    let count = meshopt::partition_clusters_with_positions(
        &mut numbers,
        &position_remap,
        &counts,
        &positions,
        CLUSTERS_IN_GROUP,
    );
    let mut groups: Vec<_> = std::iter::repeat_with(Vec::new).take(count).collect();
    for (pending_cluster, number) in pending.into_iter().zip(numbers) {
        groups[number as usize].push(pending_cluster);
    }
    groups
}

/// For each position, whether faces lie back to back there. Such a sheet has no open border, and
/// its outline could shrink with no error at all.
fn back_to_back_positions(pending: &[PendingCluster], remap: &VertexRemap) -> Vec<bool> {
    let mut sums = vec![Vec4::ZERO; remap.position_remap.len()];
    for triangle in pending.iter().flat_map(|pending_cluster| &pending_cluster.triangles) {
        let [a, b, c] = triangle.map(|vertex| remap.vertices.positions[vertex as usize]);
        let area = (b - a).cross(c - a);
        let area = area.extend(area.length());
        for &vertex in triangle.iter() {
            sums[remap.position_remap[vertex as usize] as usize] += area;
        }
    }
    sums.into_iter().map(|sum| sum.truncate().length() < 0.01 * sum.w).collect()
}

/// Locks the positions that several groups share. On a non-manifold surface these are more than the
/// groups' open borders.
fn lock_shared_positions<'a>(
    groups: impl Iterator<Item = &'a Vec<PendingCluster>>,
    remap: &VertexRemap,
    is_locked: &mut [bool],
) {
    let mut last_group = vec![0; remap.position_remap.len()];
    for (number, group) in (1u32..).zip(groups) {
        for &vertex in
            group.iter().flat_map(|pending_cluster| pending_cluster.triangles.as_flattened())
        {
            let place = remap.position_remap[vertex as usize] as usize;
            is_locked[place] |=
                ![0, number].contains(&std::mem::replace(&mut last_group[place], number));
        }
    }
}

fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("a slice is a whole number of its elements")
}
