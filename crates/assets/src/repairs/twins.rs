//! Faces that have a reversed twin, as SketchUp's and ShapeNet's do in place of being double-sided.
//!
//! Both would be drawn at one depth. Made single-sided, each shows from its own side alone. Twins
//! need not be triangulated alike, so they are found by their corners: a face has one if, at each of
//! its corners, a face that looks the other way covers it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::animation::MaterialTrack;
use crate::loading::Loading;
use crate::{AssetId, Bounds, Geometry, Handle, Material, Model, Primitive};

/// The cosine below which faces look opposite ways. The two cuts of a bent quad differ a little.
const OPPOSITE: f32 = -0.95;
/// Up to this many triangles are all searched. Of more, a sample of the vertices is searched first.
const FEW_TRIANGLES: usize = 2048;
const SPARSEST_SAMPLE: usize = 64;
/// The sample also has each triangle whose sides are about this share of the whole, or more.
const LARGE: f32 = 1.0 / 48.0;
/// Fewer covered corners than this share of a sample are the folds that any scan has.
const FOLDS: f32 = 1.0 / 32.0;
/// How many corners on either side one is compared with, which bounds the time at a fan's apex.
const NEIGHBOURS: usize = 32;

/// The same for a triangle in either winding.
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

pub(crate) fn make_single_sided(model: &mut Model, loading: &Loading) {
    let splits: FxHashMap<_, _> = groups(model).into_par_iter().flat_map(split_group).collect();
    if splits.is_empty() {
        return;
    }
    loading
        .warn("some faces have a reversed twin, so each of those shows only from its front".into());
    let mut copies = BTreeMap::<AssetId, Handle<Material>>::new();
    super::split_primitives(&mut model.nodes, |Primitive { geometry, material }| {
        let split = splits.get(&geometry.id()).filter(|_| material.get().double_sided);
        let Some(Split { lone, twinned }) = split else { return Vec::new() };
        let copy = || Material::clone(&material.get()).with_double_sided(false).into();
        let single_sided = copies.entry(material.id()).or_insert_with(copy);
        let lone = lone.as_ref().map(|lone| Primitive::new(lone, material));
        lone.into_iter().chain([Primitive::new(twinned, &*single_sided)]).collect()
    });
    for tracks in model.animations.iter_mut().map(|animation| &mut animation.materials) {
        for track in tracks.clone() {
            let copy = copies.get(&track.material.id()).cloned();
            tracks.extend(copy.map(|material| MaterialTrack { material, ..track }));
        }
    }
}

/// What keeps geometries in place beside each other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Bond {
    /// They are in still nodes that have one parent and one transform.
    Siblings(Option<usize>, [u32; 12]),
    Mesh(usize),
    /// It is in several meshes, so nothing does.
    Alone(AssetId),
}

/// The double-sided geometries, each in one group with those that its twins can be in.
fn groups(model: &Model) -> Vec<Vec<Handle<Geometry>>> {
    let is_candidate = |part: &&Primitive| {
        part.material.get().double_sided && part.geometry.get().triangle_count() > 0
    };
    if !model.primitives().any(|part| is_candidate(&part)) {
        return Vec::new();
    }
    let mut copies = FxHashMap::<usize, usize>::default();
    for mesh in model.nodes.iter().flat_map(|node| &node.mesh) {
        *copies.entry(mesh.address()).or_default() += 1;
    }
    let mut bonds = BTreeMap::new();
    for (index, mesh) in model.meshes() {
        let node = &model.nodes[index];
        for Primitive { geometry, .. } in mesh.primitives().iter().filter(is_candidate) {
            let bond = if bonds.contains_key(&geometry.id()) {
                Bond::Alone(geometry.id())
            } else if copies[&mesh.address()] > 1 || !model.animations.is_empty() {
                Bond::Mesh(mesh.address())
            } else {
                Bond::Siblings(
                    node.parent,
                    node.transform.matrix().to_cols_array().map(f32::to_bits),
                )
            };
            bonds.insert(geometry.id(), (bond, geometry));
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (bond, geometry) in bonds.into_values() {
        groups.entry(bond).or_default().push(geometry.clone());
    }
    groups.into_values().collect()
}

struct Split {
    lone: Option<Handle<Geometry>>,
    twinned: Handle<Geometry>,
}

fn split_group(handles: Vec<Handle<Geometry>>) -> Vec<(AssetId, Split)> {
    let suspects = suspects(handles);
    let geometries: Vec<_> = suspects.iter().map(Handle::get).collect();
    let mut covered: Vec<_> =
        geometries.iter().map(|own| vec![0u8; own.triangle_count()]).collect();
    for corner in covered_corners(&geometries, corners(&geometries, Sample::ALL)) {
        covered[corner.geometry as usize][corner.triangle as usize] += 1;
    }
    let split = |(handle, covered): (Handle<Geometry>, Vec<u8>)| {
        covered.contains(&3).then(|| (handle.id(), split(&handle, &covered)))
    };
    suspects.into_par_iter().zip(covered).filter_map(split).collect()
}

/// The geometries that are worth searching in full, which would slow the load of an ordinary file.
fn suspects(handles: Vec<Handle<Geometry>>) -> Vec<Handle<Geometry>> {
    let geometries: Vec<_> = handles.iter().map(Handle::get).collect();
    let triangles: usize = geometries.iter().map(|own| own.triangle_count()).sum();
    if triangles <= FEW_TRIANGLES {
        return handles;
    }
    let bounds = geometries.iter().map(|own| own.bounds()).fold(Bounds::EMPTY, Bounds::union);
    let stride = triangles.div_ceil(FEW_TRIANGLES).next_power_of_two().min(SPARSEST_SAMPLE);
    let sample = Sample { mask: stride as u64 - 1, large_side: LARGE * bounds.size().length() };
    let sampled = corners(&geometries, sample);
    // A geometry's score is above 0 once it has more than folds, or any large twin.
    let (mut scores, mut total) = (vec![0.0; handles.len()], -FOLDS * sampled.len() as f32);
    sampled.iter().for_each(|corner| scores[corner.geometry as usize] -= FOLDS);
    for corner in covered_corners(&geometries, sampled) {
        let [_, next, previous] = corner.edges(&geometries);
        let score = if sample.is_large(next, previous) { f32::INFINITY } else { 1.0 };
        scores[corner.geometry as usize] += score;
        total += 1.0;
    }
    let scored = handles.into_iter().zip(scores);
    scored.filter(|&(_, score)| score > 0.0 || total > 0.0).map(|(handle, _)| handle).collect()
}

/// Corners are chosen by their positions, so that a sample has the twins of those that it has.
#[derive(Clone, Copy)]
struct Sample {
    /// The bits that are 0 in the hash of a chosen position.
    mask: u64,
    large_side: f32,
}

impl Sample {
    const ALL: Self = Self { mask: 0, large_side: f32::INFINITY };

    fn is_large(self, first_edge: Vec3, second_edge: Vec3) -> bool {
        first_edge.cross(second_edge).length() > self.large_side * self.large_side
    }
}

#[derive(Clone, Copy)]
struct Corner {
    /// The hash of its position, above that of its face.
    key: u64,
    geometry: u32,
    triangle: u32,
    /// Its own, the next and the previous.
    vertices: [u32; 3],
}

impl Corner {
    /// Its position, and the edges to the next corner and to the previous one.
    fn edges(&self, geometries: &[Arc<Geometry>]) -> [Vec3; 3] {
        let positions = &geometries[self.geometry as usize].vertices().positions;
        let [own, next, previous] = self.vertices.map(|vertex| positions[vertex as usize]);
        [own, next - own, previous - own]
    }
}

/// Undoes the turning of the faces that a reader found to be wound against their normals.
struct FileWinding(FxHashMap<u64, u32>);

impl FileWinding {
    fn of(geometry: &Geometry) -> Self {
        let mut counts = FxHashMap::default();
        geometry.turned_faces.iter().for_each(|&hash| *counts.entry(hash).or_default() += 1);
        Self(counts)
    }

    /// It must be asked about a geometry's triangles in their order.
    fn restore(&mut self, [a, b, c]: [u32; 3], positions: &[Vec3]) -> [u32; 3] {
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

fn corners(geometries: &[Arc<Geometry>], sample: Sample) -> Vec<Corner> {
    let of_geometry = |(index, geometry): (usize, &Arc<Geometry>)| {
        let (positions, mut corners) = (&geometry.vertices().positions, Vec::new());
        let (mut winding, mut is_chosen) = (FileWinding::of(geometry), [false; 256]);
        for cluster in geometry.clusters() {
            let (own, first) = (&positions[cluster.vertices()], cluster.vertices().start as u32);
            for (is_chosen, &position) in is_chosen.iter_mut().zip(own) {
                *is_chosen = position_hash(position) >> 32 & sample.mask == 0;
            }
            let may_be_large = 2.0 * cluster.radius() > sample.large_side;
            let triangles = &geometry.local_triangles()[cluster.triangles()];
            for (triangle, local) in (cluster.triangles().start as u32..).zip(triangles) {
                let is_large = may_be_large && {
                    let [a, b, c] = local.map(|i| own[usize::from(i)]);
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
    geometries.par_iter().enumerate().flat_map_iter(of_geometry).collect()
}

/// The corners that lie within one which looks the other way.
fn covered_corners(geometries: &[Arc<Geometry>], mut corners: Vec<Corner>) -> Vec<Corner> {
    /// In radians. The middle of a corner can lie on the diagonal of its twin.
    const SLACK: f32 = 1e-4;
    corners.par_sort_unstable_by_key(|corner| (corner.key, corner.triangle));
    let at_one_position = |corners: &[Corner]| {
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
                other.dot(normal) < OPPOSITE
                    && place == position
                    && from.cross(middle).dot(other).min(middle.cross(to).dot(other)) > -SLACK
            })
        };
        (0..corners.len()).filter(is_covered).map(|index| corners[index]).collect::<Vec<_>>()
    };
    corners.par_chunk_by(|a, b| a.key >> 32 == b.key >> 32).flat_map_iter(at_one_position).collect()
}

/// `covered` has the number of each triangle's corners that are.
fn split(handle: &Handle<Geometry>, covered: &[u8]) -> Split {
    let geometry = handle.get();
    let (vertices, mut winding) = (geometry.vertices(), FileWinding::of(&geometry));
    let (mut lone, mut twinned, mut reversed) = (Vec::new(), Vec::new(), Vec::new());
    for (drawn, &covered) in geometry.triangles().map(|t| t.map(|i| i as u32)).zip(covered) {
        let triangle = winding.restore(drawn, &vertices.positions);
        let [a, b, c] = triangle.map(|vertex| vertices.positions[vertex as usize]);
        let area = (b - a).cross(c - a);
        let normal = |vertex: u32| vertices.normals.get(vertex as usize).copied().unwrap_or(area);
        if covered < 3 && area != Vec3::ZERO {
            lone.push(drawn);
        } else if triangle.map(normal).into_iter().sum::<Vec3>().dot(area) < 0.0 {
            // It shares its twin's normals.
            let first = (vertices.positions.len() + reversed.len()) as u32;
            reversed.extend(triangle.map(|vertex| (vertex, -normal(vertex))));
            twinned.push([first, first + 1, first + 2]);
        } else {
            twinned.push(triangle);
        }
    }
    if lone.is_empty() && reversed.is_empty() && geometry.turned_faces.is_empty() {
        return Split { lone: None, twinned: handle.clone() };
    }
    let mut extended = vertices.clone();
    extended.append_copies(&reversed);
    extended
        .tangents
        .iter_mut()
        .skip(vertices.positions.len())
        .for_each(|tangent| tangent.w *= -1.0);
    let part = |triangles: &[[u32; 3]]| Handle::new(geometry.regrouped(&extended, triangles));
    Split { lone: (!lone.is_empty()).then(|| part(&lone)), twinned: part(&twinned) }
}
