//! Faces that have a reversed twin, as SketchUp's and ShapeNet's do in place of being double-sided.
//!
//! Both would be drawn at one depth. Made single-sided, each shows from its own side alone. Twins
//! need not be triangulated alike, so they are found by their corners: a face has one if, at each of
//! its corners, a face that looks the other way covers it.

mod corners;
mod groups;
mod sampling;

use std::collections::BTreeMap;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::corners::face_hash;
use self::corners::{
    Corner, FileWinding, LENIENT, STRICT, Sample, Winding, corners, covered_corners,
};
use self::groups::groups;
use self::sampling::candidates;
use crate::animation::MaterialTrack;
use crate::loading::LoadContext;
use crate::{AssetId, Geometry, Handle, Material, Model, Primitive};

/// A mesh is doubled if this share of its faces have twins. Solids that touch have fewer.
const DOUBLED_SHARE: f32 = 0.25;
/// The warning about flipped faces, which the warning about twins replaces.
pub(crate) const FLIPPED_WARNING: &str =
    "some faces are wound against their normals, and were turned over";

pub(crate) fn make_single_sided(model: &mut Model, loading: &LoadContext) {
    let search = |group: Vec<Handle<Geometry>>| {
        let has_flipped = group.iter().any(|geometry| !geometry.get().flipped_faces.is_empty());
        // Twins differ in their winding, or else only in their normals.
        let found = split_group(&group, Winding::OfFile);
        if found.is_empty() && has_flipped {
            split_group(&group, Winding::OfNormals)
        } else {
            found
        }
    };
    let splits: FxHashMap<_, _> = groups(model).into_par_iter().flat_map(search).collect();
    if splits.is_empty() {
        return;
    }
    let mut all = 0;
    let mut doubled = 0;
    for Primitive { geometry, material } in model.primitives() {
        all += geometry.get().triangle_count();
        if let Some(split) = splits.get(&geometry.id())
            && material.get().double_sided
        {
            doubled += split.twinned.get().triangle_count();
        }
    }
    if doubled as f32 > DOUBLED_SHARE * all as f32 {
        loading.remove_warning(FLIPPED_WARNING);
        loading.warn(
            "some faces have a reversed twin, so each of those shows only from its front".into(),
        );
    }
    let mut copies = BTreeMap::<AssetId, Handle<Material>>::new();
    super::split_primitives(&mut model.nodes, |Primitive { geometry, material }| {
        if !material.get().double_sided {
            return Vec::new();
        }
        let Some(Split { unpaired, twinned }) = splits.get(&geometry.id()) else {
            return Vec::new();
        };
        let copy = || Material::clone(&material.get()).with_double_sided(false).into();
        let single_sided = copies.entry(material.id()).or_insert_with(copy);
        let unpaired = unpaired.as_ref().map(|unpaired| Primitive::new(unpaired, material));
        unpaired.into_iter().chain([Primitive::new(twinned, &*single_sided)]).collect()
    });
    for tracks in model.animations.iter_mut().map(|animation| &mut animation.materials) {
        for (original, copy) in &copies {
            if let Some(track) = tracks.get(original) {
                let track = MaterialTrack { material: copy.clone(), curves: track.curves.clone() };
                tracks.insert(copy.id(), track);
            }
        }
    }
}

struct Split {
    unpaired: Option<Handle<Geometry>>,
    twinned: Handle<Geometry>,
}

fn split_group(handles: &[Handle<Geometry>], winding: Winding) -> Vec<(AssetId, Split)> {
    let candidates = candidates(handles, winding);
    let geometries: Vec<_> = candidates.iter().map(Handle::get).collect();
    // For each triangle, how many of its corners are covered.
    let count = |corners: &[Corner], tolerance| {
        let mut counts: Vec<_> =
            geometries.iter().map(|geometry| vec![0u8; geometry.triangle_count()]).collect();
        for corner in covered_corners(&geometries, corners, tolerance) {
            counts[corner.geometry as usize][corner.triangle as usize] += 1;
        }
        counts
    };
    let mut corners = corners(&geometries, Sample::ALL, winding);
    let mut tolerance = LENIENT;
    let mut covered = count(&corners, LENIENT);
    let twinned = covered.iter().flatten().filter(|&&count| count == 3).count();
    if 3 * twinned < corners.len() {
        if 3.0 * twinned as f32 <= DOUBLED_SHARE * corners.len() as f32 {
            tolerance = STRICT;
        }
        // A true twin's cover has a twin itself, which a frame around the same corners has not.
        corners.retain(|corner| covered[corner.geometry as usize][corner.triangle as usize] == 3);
        covered = count(&corners, tolerance);
    }
    let split = |(handle, covered): (Handle<Geometry>, Vec<u8>)| {
        covered.contains(&3).then(|| (handle.id(), split(&handle, &covered, winding)))
    };
    candidates.into_par_iter().zip(covered).filter_map(split).collect()
}

/// Splits a geometry into its twinned and its other faces. `covered` counts each triangle's covered
/// corners.
fn split(handle: &Handle<Geometry>, covered: &[u8], winding: Winding) -> Split {
    let geometry = handle.get();
    let vertices = geometry.vertices();
    let mut winding = FileWinding::of(&geometry, winding);
    let mut unpaired = Vec::new();
    let mut twinned = Vec::new();
    let mut reversed = Vec::new();
    for (drawn, &covered) in geometry.triangles().map(|t| t.map(|i| i as u32)).zip(covered) {
        let triangle = winding.restore(drawn, &vertices.positions);
        let [a, b, c] = triangle.map(|vertex| vertices.positions[vertex as usize]);
        let area = (b - a).cross(c - a);
        let normal = |vertex: u32| vertices.normals.get(vertex as usize).copied().unwrap_or(area);
        if covered < 3 && area != Vec3::ZERO {
            unpaired.push(drawn);
        } else if triangle.map(normal).into_iter().sum::<Vec3>().dot(area) < 0.0 {
            // The face shares its twin's normals, so it needs vertices with reversed ones.
            let first = (vertices.positions.len() + reversed.len()) as u32;
            reversed.extend(triangle.map(|vertex| (vertex, -normal(vertex))));
            twinned.push([first, first + 1, first + 2]);
        } else {
            twinned.push(triangle);
        }
    }
    if unpaired.is_empty() && reversed.is_empty() && geometry.flipped_faces.is_empty() {
        return Split { unpaired: None, twinned: handle.clone() };
    }
    let mut extended = vertices.clone();
    extended.append_copies(&reversed);
    for tangent in extended.tangents.iter_mut().skip(vertices.positions.len()) {
        tangent.w *= -1.0;
    }
    let part = |triangles: &[[u32; 3]]| Handle::new(geometry.reclustered(&extended, triangles));
    Split { unpaired: (!unpaired.is_empty()).then(|| part(&unpaired)), twinned: part(&twinned) }
}
