//! Levels of detail, cluster by cluster: Karis et al., "Nanite: A Deep Dive", 2021.
//!
//! Neighbouring clusters are grouped, the group is simplified with its border held still, and the
//! result is cut into new clusters, again and again. A group is replaced whole, so nothing cracks.

mod distance;
mod simplify;
#[cfg(test)]
mod tests;
mod weld;

use glam::{Vec3, Vec4};
use meshopt::VertexDataAdapter;
use rayon::prelude::*;

use self::weld::Welded;
use super::clusters::Grouping;
use super::{Cluster, Geometry, Topology};
use crate::Bounds;

/// Larger groups lock fewer of their edges, and smaller ones follow distance more closely.
const CLUSTERS_IN_GROUP: usize = 16;
/// Fewer triangles than this cost a rasterizer no less.
const FEWEST_TRIANGLES: usize = 16;
/// How much each error and sphere exceeds those that it replaces, so that rounding cannot reorder them.
const MARGIN: f32 = 1.001;

/// The simplification error of a group of clusters, with the sphere that it is projected from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Deviation {
    /// The error in the geometry's units. It includes the sliding of textures and the bending of
    /// normals.
    pub error: f32,
    /// The centre of the group's bounding sphere.
    pub center: Vec3,
    /// The radius of that sphere.
    pub radius: f32,
}

/// One cluster's place in the hierarchy. The cluster is drawn where its own error is too small to
/// see, and its replacement's is not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detail {
    /// The cluster's own error, which is zero for a cluster of the original.
    pub own: Deviation,
    /// The error of the clusters that replace this one, which is infinite if none do.
    pub replacement: Deviation,
}

/// A geometry's levels of detail: ever coarser clusters that can replace parts of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hierarchy {
    /// The clusters of all the coarser levels.
    pub coarser: Geometry,
    /// An entry for each cluster of the original, and then for each coarser cluster.
    pub details: Vec<Detail>,
}

/// A cluster that nothing replaces yet.
struct Piece {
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
    pub fn hierarchy(&self) -> Hierarchy {
        let welded = Welded::new(&self.vertices);
        let exact = |c: &Cluster| Deviation { error: 0.0, center: c.center(), radius: c.radius() };
        let mut details: Vec<_> = self.clusters.iter().map(|c| Detail::new(exact(c))).collect();
        let piece = |(index, cluster): (usize, &Cluster)| {
            let own = &welded.representatives[cluster.vertices()];
            let triangles = self.triangles[cluster.triangles()].iter();
            Piece { index, triangles: triangles.map(|t| t.map(|i| own[i as usize])).collect() }
        };
        let surface = if self.can_simplify() { &self.clusters[..] } else { &[] };
        let mut pieces: Vec<_> = surface.par_iter().enumerate().map(piece).collect();

        let is_folded = folded_places(&pieces, &welded);
        let mut coarser = Grouping::default();
        let mut resisting = Vec::new();
        while pieces.iter().map(|piece| piece.triangles.len()).sum::<usize>() > FEWEST_TRIANGLES {
            let groups = partition(std::mem::take(&mut pieces), &welded);
            let mut is_locked = is_folded.clone();
            lock_shared_places(groups.iter().chain([&resisting]), &welded, &mut is_locked);
            let halve = |group: &Vec<Piece>| {
                simplify::halve(
                    &welded,
                    &is_locked,
                    group.iter().flat_map(|piece| &piece.triangles),
                )
            };
            let halved: Vec<_> = groups.par_iter().map(halve).collect();
            for (group, halved) in groups.into_iter().zip(halved) {
                let Some((grouping, error)) = halved else {
                    resisting.extend(group);
                    continue;
                };
                let deviation =
                    Deviation::beyond(group.iter().map(|p| details[p.index].own), error);
                for piece in group.iter() {
                    details[piece.index].replacement = deviation;
                }
                for triangles in grouping.source_triangles() {
                    pieces.push(Piece { index: details.len(), triangles });
                    details.push(Detail::new(deviation));
                }
                coarser.append(grouping);
            }
        }
        Hierarchy { coarser: Self::assemble(&self.vertices, coarser, Topology::Triangles), details }
    }
}

impl Detail {
    fn new(own: Deviation) -> Self {
        Self { own, replacement: Deviation { error: f32::INFINITY, ..own } }
    }
}

impl Deviation {
    /// The error of a surface that was simplified by `error` from clusters with the `earlier`
    /// errors.
    fn beyond(earlier: impl Iterator<Item = Self> + Clone, error: f32) -> Self {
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
fn partition(pieces: Vec<Piece>, welded: &Welded) -> Vec<Vec<Piece>> {
    if pieces.len() <= CLUSTERS_IN_GROUP {
        return vec![pieces];
    }
    let corners = pieces.iter().flat_map(|piece| piece.triangles.as_flattened());
    let places: Vec<_> = corners.map(|&vertex| welded.places[vertex as usize]).collect();
    let counts: Vec<_> = pieces.iter().map(|piece| 3 * piece.triangles.len() as u32).collect();
    let mut numbers = vec![0; pieces.len()];
    let positions = adapter(&welded.vertices.positions);
    let count = meshopt::partition_clusters_with_positions(
        &mut numbers,
        &places,
        &counts,
        &positions,
        CLUSTERS_IN_GROUP,
    );
    let mut groups: Vec<_> = std::iter::repeat_with(Vec::new).take(count).collect();
    for (piece, number) in pieces.into_iter().zip(numbers) {
        groups[number as usize].push(piece);
    }
    groups
}

/// For each position, whether faces lie back to back there. Such a sheet has no open border, and
/// its outline could shrink with no error at all.
fn folded_places(pieces: &[Piece], welded: &Welded) -> Vec<bool> {
    let mut sums = vec![Vec4::ZERO; welded.places.len()];
    for triangle in pieces.iter().flat_map(|piece| &piece.triangles) {
        let [a, b, c] = triangle.map(|vertex| welded.vertices.positions[vertex as usize]);
        let area = (b - a).cross(c - a);
        let area = area.extend(area.length());
        for &vertex in triangle.iter() {
            sums[welded.places[vertex as usize] as usize] += area;
        }
    }
    sums.into_iter().map(|sum| sum.truncate().length() < 0.01 * sum.w).collect()
}

/// Locks the positions that several groups share. On a non-manifold surface these are more than the
/// groups' open borders.
fn lock_shared_places<'a>(
    groups: impl Iterator<Item = &'a Vec<Piece>>,
    welded: &Welded,
    is_locked: &mut [bool],
) {
    let mut last_group = vec![0; welded.places.len()];
    for (number, group) in (1u32..).zip(groups) {
        for &vertex in group.iter().flat_map(|piece| piece.triangles.as_flattened()) {
            let place = welded.places[vertex as usize] as usize;
            is_locked[place] |=
                ![0, number].contains(&std::mem::replace(&mut last_group[place], number));
        }
    }
}

fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("a slice is a whole number of its elements")
}
