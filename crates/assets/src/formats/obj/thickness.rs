//! MTL gives glass no thickness, so it is taken from the shape that the glass fills.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use glam::Vec3;

use crate::{Material, Primitive};

#[derive(Default)]
struct SolidMeasure {
    volume: f64,
    area: f64,
    /// Each edge adds its hash and its reverse subtracts it, so a closed mesh sums to 0.
    open_edges: u64,
}

/// Closed glass becomes as thick as the sphere with its ratio of volume to area. Sheets stay thin.
pub(super) fn set_glass_thickness<'a>(primitives: impl Iterator<Item = &'a Primitive>) {
    let mut measures = BTreeMap::new();
    for Primitive { geometry, material } in
        primitives.filter(|p| p.material.get().transmission > 0.0)
    {
        let (_, measure) =
            measures.entry(material.id()).or_insert((material, SolidMeasure::default()));
        let geometry = geometry.get();
        for triangle in geometry.triangles() {
            measure.add(triangle.map(|vertex| geometry.vertices().positions[vertex]));
        }
    }
    for (material, measure) in measures.into_values() {
        let thickness = (6.0 * measure.volume.abs() / measure.area) as f32;
        if measure.open_edges == 0 && thickness.is_normal() {
            material.replace(Material { thickness, ..Material::clone(&material.get()) });
        }
    }
}

impl SolidMeasure {
    fn add(&mut self, corners: [Vec3; 3]) {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        self.volume += a.dot(b.cross(c)) / 6.0;
        self.area += (b - a).cross(c - a).length() / 2.0;
        // Adding zero makes −0 and 0 the same.
        let bits = corners.map(|corner| (corner + 0.0).to_array().map(f32::to_bits));
        // A faster hash is nearly linear, so the edges of any one triangle would cancel.
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            let [forth, back] =
                [(from, to), (to, from)].map(|(i, j)| hasher.hash_one((bits[i], bits[j])));
            self.open_edges = self.open_edges.wrapping_add(forth).wrapping_sub(back);
        }
    }
}
