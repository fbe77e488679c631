//! Finds the corners of faces that a face of the opposite orientation covers.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Geometry;

/// Each corner is compared with this many on either side, which bounds the time at a fan's apex.
const NEIGHBOURS: usize = 32;

/// How closely a corner must lie within one that looks the other way.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    /// The cosine below which faces look opposite ways.
    opposite: f32,
    /// The angular tolerance in radians, since a corner's bisector can lie on its twin's diagonal.
    slack: f32,
    /// Whether all corners count as covered where more meet than can be compared, as at a fan's
    /// apex.
    accepts_high_valence: bool,
}

pub(super) const SAMPLING: Tolerance =
    Tolerance { opposite: -0.95, slack: 1e-4, accepts_high_valence: false };
pub(super) const STRICT: Tolerance = Tolerance { accepts_high_valence: true, ..SAMPLING };
/// The two triangulations of a bent quad differ much. This tolerance is kept only for a mesh that
/// it shows to be doubled.
pub(super) const LENIENT: Tolerance = Tolerance { opposite: -0.5, slack: 0.3, ..STRICT };

/// A hash of a triangle that is equal for both windings.
pub(crate) fn face_hash(corners: [Vec3; 3]) -> u64 {
    corners.map(position_hash).into_iter().fold(0, u64::wrapping_add)
}

#[inline]
fn position_hash(position: Vec3) -> u64 {
    // Adding zero makes −0 and 0 the same.
    let [x, y, z] = (position + 0.0).to_array().map(|number| u64::from(number.to_bits()));
    let mixed = (x << 32 | y).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32) ^ z;
    mixed.wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// Corners are chosen by their positions, so that a sample has the twins of those that it has.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// The bits that are 0 in the hash of a chosen position.
    pub mask: u64,
    pub large_side: f32,
}

impl Sample {
    pub const ALL: Self = Self { mask: 0, large_side: f32::INFINITY };

    pub fn is_large(self, first_edge: Vec3, second_edge: Vec3) -> bool {
        first_edge.cross(second_edge).length() > self.large_side * self.large_side
    }
}

#[derive(Clone, Copy)]
pub(super) struct Corner {
    /// The hash of the corner's position in the high half, and that of its face in the low half.
    pub key: u64,
    pub geometry: u32,
    pub triangle: u32,
    /// The corner's own vertex, the next one and the previous one.
    vertices: [u32; 3],
}

impl Corner {
    /// The corner's position, and the edges to the next corner and to the previous one.
    pub fn edges(&self, geometries: &[Arc<Geometry>]) -> [Vec3; 3] {
        let positions = &geometries[self.geometry as usize].vertices().positions;
        let [position, next, previous] = self.vertices.map(|vertex| positions[vertex as usize]);
        [position, next - position, previous - position]
    }
}

/// Which winding counts for a face that its reader flipped to follow its normals.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Winding {
    OfFile,
    OfNormals,
}

/// Undoes the flipping of the faces that a reader found to be wound against their normals.
pub(super) struct FileWinding(FxHashMap<u64, u32>);

impl FileWinding {
    pub fn of(geometry: &Geometry, winding: Winding) -> Self {
        let mut counts = FxHashMap::default();
        if winding == Winding::OfFile {
            for &hash in &geometry.flipped_faces {
                *counts.entry(hash).or_default() += 1;
            }
        }
        Self(counts)
    }

    /// A triangle in the file's winding. Calls must follow the order of the geometry's triangles.
    pub fn restore(&mut self, [a, b, c]: [u32; 3], positions: &[Vec3]) -> [u32; 3] {
        if !self.0.is_empty()
            && let Some(count @ 1..) =
                self.0.get_mut(&face_hash([a, b, c].map(|i| positions[i as usize])))
        {
            *count -= 1;
            return [a, c, b];
        }
        [a, b, c]
    }
}

/// The sampled corners of all geometries, sorted by their keys.
pub(super) fn corners(
    geometries: &[Arc<Geometry>],
    sample: Sample,
    winding: Winding,
) -> Vec<Corner> {
    let of_geometry = |(index, geometry): (usize, &Arc<Geometry>)| {
        let positions = &geometry.vertices().positions;
        let mut corners = Vec::new();
        let mut winding = FileWinding::of(geometry, winding);
        let mut is_chosen = [false; 256];
        for cluster in geometry.clusters() {
            let cluster_positions = &positions[cluster.vertices()];
            let first = cluster.vertices().start as u32;
            for (is_chosen, &position) in is_chosen.iter_mut().zip(cluster_positions) {
                *is_chosen = position_hash(position) >> 32 & sample.mask == 0;
            }
            let may_be_large = 2.0 * cluster.radius() > sample.large_side;
            let triangles = &geometry.local_triangles()[cluster.triangles()];
            for (triangle, local) in (cluster.triangles().start as u32..).zip(triangles) {
                let is_large = may_be_large && {
                    let [a, b, c] = local.map(|i| cluster_positions[usize::from(i)]);
                    sample.is_large(b - a, c - a)
                };
                if !local.iter().fold(is_large, |any, &i| any | is_chosen[usize::from(i)]) {
                    continue;
                }
                let mut vertices = winding.restore(local.map(|i| first + u32::from(i)), positions);
                let face = face_hash(vertices.map(|vertex| positions[vertex as usize])) >> 32;
                for _ in 0..3 {
                    vertices.rotate_left(1);
                    if is_large || is_chosen[(vertices[0] - first) as usize] {
                        let key = position_hash(positions[vertices[0] as usize]) >> 32 << 32 | face;
                        corners.push(Corner { key, geometry: index as u32, triangle, vertices });
                    }
                }
            }
        }
        corners
    };
    let mut all: Vec<_> = geometries.par_iter().enumerate().flat_map_iter(of_geometry).collect();
    all.par_sort_unstable_by_key(|corner| (corner.key, corner.triangle));
    all
}

/// The corners that lie within a corner of the opposite orientation.
pub(super) fn covered_corners(
    geometries: &[Arc<Geometry>],
    corners: &[Corner],
    tolerance: Tolerance,
) -> Vec<Corner> {
    let at_one_position = |corners: &[Corner]| {
        if tolerance.accepts_high_valence && corners.len() > NEIGHBOURS {
            return corners.to_vec();
        }
        let wedge = |corner: &Corner| {
            let [position, next, previous] = corner.edges(geometries);
            let [next, previous] = [next, previous].map(Vec3::normalize_or_zero);
            (position, next.cross(previous).normalize_or_zero(), next, previous)
        };
        let wedges: Vec<_> = corners.iter().map(wedge).collect();
        let is_covered = |&index: &usize| {
            let (position, normal, next, previous) = wedges[index];
            let middle = next + previous;
            let near =
                &wedges[index.saturating_sub(NEIGHBOURS)..wedges.len().min(index + NEIGHBOURS)];
            near.iter().any(|&(place, other, from, to)| {
                other.dot(normal) < tolerance.opposite
                    && place == position
                    && from.cross(middle).dot(other).min(middle.cross(to).dot(other))
                        > -tolerance.slack
            })
        };
        (0..corners.len()).filter(is_covered).map(|index| corners[index]).collect::<Vec<_>>()
    };
    corners.par_chunk_by(|a, b| a.key >> 32 == b.key >> 32).flat_map_iter(at_one_position).collect()
}
