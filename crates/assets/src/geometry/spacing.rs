//! Sizes the points of a cloud by their spacing, so that they close the surface which they sample.

use glam::Vec3;
use rayon::prelude::*;

use super::clusters::{Cluster, ClusterSet};
use crate::Bounds;

/// A point's disc reaches this many neighbours. That closes a grid, and leaves about 1% of a
/// randomly sampled surface open.
const NEIGHBORS: usize = 4;
/// About this many points of a cluster are measured.
const PROBES: usize = 16;
/// A cluster that is this much sparser than its cloud's median is taken for noise.
const MAX_OVER_MEDIAN: f32 = 8.0;
/// A cluster that is this much sparser than the densest quarter may only be a slice of a surface,
/// through which other clusters run.
const SUSPECT_OVER_QUARTILE: f32 = 1.25;
/// A box of the search tree holds this many others.
const FAN_OUT: usize = 8;
/// Fewer points than this describe no surface, so their discs shrink in proportion.
const MIN_SURFACE_POINTS: usize = 1024;
/// Smaller clouds come many at a time, and a thread that waited here would take up another.
const MIN_PARALLEL_CLUSTERS: usize = 1 << 12;

/// Sets the radius of each cluster's points. It stays 0 in a cloud that is too small to measure.
pub(super) fn size_points(positions: &[Vec3], cluster_set: &mut ClusterSet) {
    let ClusterSet { clusters, source_vertices, .. } = cluster_set;
    let cloud = Cloud { positions, source_vertices, clusters };
    let each = || clusters.par_iter().with_min_len(MIN_PARALLEL_CLUSTERS);
    let measure = |cluster| {
        let points = cloud.distinct_points(cluster);
        (points.len(), spacing(&points, |_| ()))
    };
    let (counts, spacings): (Vec<_>, Vec<_>) = each().map(measure).unzip();
    let Some(typical) = median(spacings.iter().flatten().copied()) else { return };
    let denser = spacings.iter().flatten().copied().filter(|&spacing| spacing <= typical);
    let quartile = median(denser).unwrap_or(typical);
    let tree = cloud.box_tree();
    let radius = |(cluster, own): (&Cluster, Option<f32>)| {
        let mut radius = own.unwrap_or(typical);
        if radius > SUSPECT_OVER_QUARTILE * quartile {
            let search = |nearest: &mut Nearest| cloud.search(&tree, 0, nearest);
            radius = spacing(&cloud.distinct_points(cluster), search).unwrap_or(radius);
        }
        radius.min(MAX_OVER_MEDIAN * typical)
    };
    let radii: Vec<_> = each().zip(spacings).map(radius).collect();
    let share = (counts.iter().sum::<usize>() as f32 / MIN_SURFACE_POINTS as f32).min(1.0);
    for (cluster, radius) in clusters.iter_mut().zip(radii) {
        cluster.point_radius = share * radius;
    }
}

struct Cloud<'a> {
    positions: &'a [Vec3],
    source_vertices: &'a [u32],
    clusters: &'a [Cluster],
}

impl Cloud<'_> {
    fn points(&self, cluster: &Cluster) -> impl Iterator<Item = Vec3> {
        let vertices = self.source_vertices[cluster.vertices()].iter();
        vertices.map(|&vertex| self.positions[vertex as usize])
    }

    fn distinct_points(&self, cluster: &Cluster) -> Vec<Vec3> {
        let mut points: Vec<_> = self.points(cluster).collect();
        points.sort_unstable_by_key(|point| point.to_array().map(f32::to_bits));
        points.dedup();
        points
    }

    /// The levels of a tree of boxes, from the clusters up to one root. Clusters come in spatial order.
    fn box_tree(&self) -> Vec<Vec<Bounds>> {
        let leaves = self.clusters.iter().map(|cluster| Bounds::of(self.points(cluster)));
        let union = |boxes: &[Bounds]| boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        let above = |level: &Vec<Bounds>| {
            (level.len() > 1).then(|| level.chunks(FAN_OUT).map(union).collect())
        };
        std::iter::successors(Some(leaves.collect()), above).collect()
    }

    /// Offers the points below a `node` of the last of `levels`, unless its box is too far away.
    fn search(&self, levels: &[Vec<Bounds>], node: usize, nearest: &mut Nearest) {
        let Some((level, below)) = levels.split_last() else { return };
        let Some(bounds) = level.get(node) else { return };
        if !nearest.reaches(nearest.probe.clamp(bounds.min, bounds.max)) {
            return;
        }
        if below.is_empty() {
            return self.points(&self.clusters[node]).for_each(|point| nearest.offer(point));
        }
        for child in node * FAN_OUT..(node + 1) * FAN_OUT {
            self.search(below, child, nearest);
        }
    }
}

/// The nearest distinct points to a probe, with their squared distances. The probe itself is the first.
struct Nearest {
    probe: Vec3,
    found: [(f32, Vec3); NEIGHBORS + 1],
}

impl Nearest {
    fn reaches(&self, point: Vec3) -> bool {
        point.distance_squared(self.probe) < self.found[NEIGHBORS].0
    }

    fn offer(&mut self, point: Vec3) {
        if self.reaches(point) && self.found.iter().all(|known| known.1 != point) {
            let squared = point.distance_squared(self.probe);
            let place = self.found.partition_point(|known| known.0 <= squared);
            self.found[place..].rotate_right(1);
            self.found[place] = (squared, point);
        }
    }
}

/// The median distance from one of `points` to the farthest of its neighbours, which outliers do not
/// move. `search` may offer neighbours from elsewhere.
fn spacing(points: &[Vec3], search: impl Fn(&mut Nearest)) -> Option<f32> {
    let reach = |&probe: &Vec3| {
        let mut nearest = Nearest { probe, found: [(f32::INFINITY, Vec3::NAN); NEIGHBORS + 1] };
        points.iter().for_each(|&point| nearest.offer(point));
        search(&mut nearest);
        nearest.found[NEIGHBORS].0.sqrt()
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

    /// A split by height runs through the roof's noise, and leaves each side a scattering of its points.
    #[test]
    fn a_rough_roof_above_the_ground_has_the_spacing_of_the_ground() {
        let mut random = fastrand::Rng::with_seed(7);
        let lift = |point: Vec3| {
            let is_roof = (20.0..41.0).contains(&point.x) && (11.0..38.0).contains(&point.y);
            point.with_z(if is_roof { 40.0 } else { 0.0 } + 0.01 * random.f32())
        };
        assert_within(&radii(lattice([64, 64, 1]).map(lift)), 1.0, 1.5);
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
