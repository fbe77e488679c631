//! MTL does not say which side of a face glows, so both do, since many files wind their faces at random.
//! A lamp that is mounted on a ceiling or a wall is the exception. Its back would only light the gap.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::geometry::intersect::intersect_line;
use crate::{Bounds, Geometry, Material, Primitive};

/// A lamp is mounted if the gap behind it is at most this fraction of its width.
const MAX_GAP: f32 = 0.2;
/// Each face's probe tests the whole model, so the lamps that do not fit in this many stay as they are.
const MAX_PROBES: usize = 64;

/// Makes the emissive materials whose faces are all mounted on other surfaces single-sided.
pub(super) fn face_mounted_lamps_outwards(primitives: &[&Primitive]) {
    let mut lamps = BTreeMap::<_, Vec<_>>::new();
    for &primitive in primitives {
        let material = primitive.material.get();
        if material.emissive != Vec3::ZERO && material.transmission == 0.0 {
            lamps.entry(primitive.material.id()).or_default().push(primitive);
        }
    }
    let mut probes_left = MAX_PROBES;
    for parts in lamps.into_values() {
        let material = &parts[0].material;
        let count: usize = parts.iter().map(|part| part.geometry.get().triangle_count()).sum();
        let Some(left) = probes_left.checked_sub(count) else { continue };
        probes_left = left;
        let mut probed =
            parts.iter().flat_map(|part| faces(&part.geometry.get()).collect::<Vec<_>>());
        let others = || primitives.iter().copied().filter(|other| other.material != *material);
        if count > 0 && probed.all(|face| is_mounted(face, others())) {
            material.replace(Material::clone(&material.get()).with_double_sided(false));
        }
    }
}

fn faces(geometry: &Geometry) -> impl Iterator<Item = [Vec3; 3]> {
    let positions = &geometry.vertices().positions;
    geometry.triangles().map(|triangle| triangle.map(|vertex| positions[vertex]))
}

/// Whether one of `others` lies just behind the face, and none just in front of it.
fn is_mounted<'a>([a, b, c]: [Vec3; 3], others: impl Iterator<Item = &'a Primitive>) -> bool {
    let normal = (b - a).cross(c - a);
    let (center, reach) = ((a + b + c) / 3.0, normal * MAX_GAP / normal.length().sqrt());
    let probe = Bounds::of([center - reach, center + reach]);
    let is_near = |other: &&Primitive| {
        let bounds = other.geometry.get().bounds();
        bounds.min.cmple(probe.max).all() && bounds.max.cmpge(probe.min).all()
    };
    let foremost = |other: &Primitive| {
        let geometry = other.geometry.get();
        let crossings =
            faces(&geometry).filter_map(|face| Some(intersect_line(center, reach, face)?.0));
        crossings.filter(|along| along.abs() <= 1.0).reduce(f64::max)
    };
    others.filter(is_near).filter_map(foremost).reduce(f64::max).is_some_and(|along| along < -1e-3)
}
