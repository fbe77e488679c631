//! Sizes the points of a cloud by their spacing, so that they close the surface which they sample.

use glam::Vec3;
use rayon::prelude::*;

use super::clusters::ClusterSet;

/// A point's disc reaches this many neighbours. That closes a grid, and leaves about 1% of a
/// randomly sampled surface open.
const NEIGHBORS: usize = 4;
/// About this many points of a cluster are measured.
const PROBES: usize = 16;
/// A cluster that is this much sparser than its cloud's median is taken for noise.
const MAX_OVER_MEDIAN: f32 = 8.0;
/// Fewer points than this describe no surface, so their discs shrink in proportion.
const MIN_SURFACE_POINTS: usize = 1024;
/// Smaller clouds come many at a time, and a thread that waited here would take up another.
const MIN_PARALLEL_CLUSTERS: usize = 1 << 12;

/// Sets the radius of each cluster's points. It stays 0 in a cloud that is too small to measure.
pub(super) fn size_points(positions: &[Vec3], cluster_set: &mut ClusterSet) {
    let ClusterSet { clusters, source_vertices, .. } = cluster_set;
    let measures: Vec<_> = (clusters.par_iter().with_min_len(MIN_PARALLEL_CLUSTERS))
        .map(|cluster| {
            let points = distinct_points(positions, &source_vertices[cluster.vertices()]);
            (points.len(), spacing(&points))
        })
        .collect();
    let Some(typical) = median(measures.iter().filter_map(|&(_, spacing)| spacing)) else { return };
    let count: usize = measures.iter().map(|&(count, _)| count).sum();
    let share = (count as f32 / MIN_SURFACE_POINTS as f32).min(1.0);
    for (cluster, (_, spacing)) in clusters.iter_mut().zip(measures) {
        cluster.point_radius = share * spacing.unwrap_or(typical).min(MAX_OVER_MEDIAN * typical);
    }
}

fn distinct_points(positions: &[Vec3], vertices: &[u32]) -> Vec<Vec3> {
    let mut points: Vec<_> = vertices.iter().map(|&vertex| positions[vertex as usize]).collect();
    points.sort_unstable_by_key(|point| point.to_array().map(f32::to_bits));
    points.dedup();
    points
}

/// The median distance from a point to the farthest of its neighbours, which outliers do not move.
fn spacing(points: &[Vec3]) -> Option<f32> {
    let reach = |probe: &Vec3| {
        // The probe itself takes the first place.
        let mut nearest = [f32::INFINITY; NEIGHBORS + 1];
        for point in points {
            let mut squared = point.distance_squared(*probe);
            for known in &mut nearest {
                (*known, squared) = (known.min(squared), known.max(squared));
            }
        }
        nearest[NEIGHBORS].sqrt()
    };
    // An odd step does not alias with the rows of a grid.
    let probes = points.iter().step_by((points.len() / PROBES) | 1);
    median(probes.map(reach).filter(|reach| reach.is_finite()))
}

fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<_> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f32::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::point_batches;
    use crate::{Geometry, Vertices};

    fn radii(points: impl IntoIterator<Item = Vec3>) -> Vec<f32> {
        let vertices = Vertices::new(points);
        let all = Vec::from_iter(0..vertices.positions.len() as u32);
        let geometry = Geometry::points(vertices, &all).unwrap();
        geometry.clusters().iter().map(|cluster| cluster.point_radius()).collect()
    }

    fn lattice([x, y, z]: [usize; 3]) -> impl Iterator<Item = Vec3> + Clone {
        (0..x * y * z).map(move |i| Vec3::from([i % x, i / x % y, i / x / y].map(|c| c as f32)))
    }

    #[track_caller]
    fn assert_within(radii: &[f32], least: f32, most: f32) {
        assert!(radii.iter().all(|radius| (least..=most).contains(radius)), "{radii:?}");
    }

    #[test]
    fn a_line_a_surface_and_a_volume_get_the_distance_of_the_fourth_neighbour() {
        assert_within(&radii(lattice([4096, 1, 1])), 2.0, 2.0);
        assert_within(&radii(lattice([64, 64, 1])), 1.0, 1.5);
        assert_within(&radii(lattice([16, 16, 16])), 1.0, 1.5);
    }

    #[test]
    fn duplicates_and_outliers_change_little() {
        let grid = lattice([64, 64, 1]);
        assert_within(&radii(grid.clone().flat_map(|point| [point; 4])), 1.0, 1.5);
        let strays = lattice([4, 4, 4]).map(|point| (point - 1.5) * 1e4);
        let radii = radii(grid.chain(strays));
        assert_within(&radii, 1.0, 1.5 * MAX_OVER_MEDIAN);
        assert!(median(radii.into_iter()).unwrap() < 1.5);
    }

    #[test]
    fn each_part_of_a_cloud_has_its_own_spacing() {
        let sparse = lattice([32, 32, 1]).map(|point| 4.0 * point + 1000.0 * Vec3::X);
        let radii = radii(lattice([32, 32, 1]).chain(sparse));
        assert_within(&radii[..16], 1.0, 1.5);
        assert_within(&radii[16..], 4.0, 6.0);
    }

    #[test]
    fn a_handful_of_points_stays_small() {
        assert_within(&radii(lattice([2, 2, 2])), 0.005, 0.02);
        assert_eq!(radii([Vec3::ONE]), [0.0]);
        assert_eq!(radii([Vec3::ONE; 100]), [0.0; 2]);
        assert_eq!(radii(lattice([3, 3, 1]).map(|point| point * 1e30)), [0.0]);
    }

    #[test]
    fn batches_of_a_shuffled_cloud_keep_its_spacing() {
        let mut positions: Vec<_> = lattice([128, 128, 1]).collect();
        fastrand::Rng::with_seed(5).shuffle(&mut positions);
        let all = Vec::from_iter(0..positions.len() as u32);
        let batches = point_batches(&positions, &all, 2100);
        for batch in &batches {
            assert_eq!(batch.len(), 2048);
            assert_within(&radii(batch.iter().map(|&point| positions[point as usize])), 1.0, 1.5);
        }
        let mut found = batches.concat();
        found.sort_unstable();
        assert_eq!(found, all);
    }
}
