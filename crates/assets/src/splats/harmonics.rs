//! The real spherical harmonics up to degree 3, and how their coefficients follow a transform.

use std::f64::consts::PI;

use glam::{DMat3, DVec3, Vec3};

const COUNT: usize = 16;

/// The linear map from a splat's coefficients to those of the transformed splat.
pub(super) struct HarmonicsMap([[f32; COUNT]; COUNT]);

impl HarmonicsMap {
    /// Projects each harmonic, as it looks through `linear`, onto all the others. That is exact for a
    /// rotation or a mirror. A stretch bends directions, and gets the least-squares fit.
    pub fn new(linear: DMat3) -> Self {
        let inverse = linear.inverse();
        let mut sums = [[0.0; COUNT]; COUNT];
        for (direction, weight) in quadrature() {
            let local = basis((inverse * direction).normalize_or(direction));
            for (row, outer) in sums.iter_mut().zip(basis(direction)) {
                for (sum, inner) in row.iter_mut().zip(local) {
                    *sum += weight * outer * inner;
                }
            }
        }
        Self(sums.map(|row| row.map(|sum| sum as f32)))
    }

    /// Maps the coefficients of one splat.
    pub fn apply(&self, coefficients: &mut [Vec3]) {
        let mut mapped = [Vec3::ZERO; COUNT];
        for (new, row) in mapped[..coefficients.len()].iter_mut().zip(&self.0) {
            *new = coefficients.iter().zip(row).map(|(old, share)| old * share).sum();
        }
        coefficients.copy_from_slice(&mapped[..coefficients.len()]);
    }
}

/// Directions and weights that integrate any polynomial below degree 16 over the sphere: Fejér's
/// first rule from pole to pole, and even steps around.
fn quadrature() -> impl Iterator<Item = (DVec3, f64)> {
    const RINGS: u32 = 16;
    let step = PI / f64::from(RINGS);
    (0..RINGS).flat_map(move |ring| {
        let polar = (f64::from(ring) + 0.5) * step;
        let term = |k: f64| (2.0 * k * polar).cos() / (4.0 * k * k - 1.0);
        let series: f64 = (1..=RINGS / 2).map(f64::from).map(term).sum();
        let weight = 2.0 / f64::from(RINGS) * (1.0 - 2.0 * series) * step;
        (0..2 * RINGS).map(move |around| {
            let (sin, cos) = (f64::from(around) * step).sin_cos();
            (DVec3::new(polar.sin() * cos, polar.sin() * sin, polar.cos()), weight)
        })
    })
}

/// The harmonics at a unit vector, with the Condon–Shortley phase, as 3DGS and glTF have them.
fn basis(DVec3 { x, y, z }: DVec3) -> [f64; COUNT] {
    let norm = |share: f64| (share / (4.0 * PI)).sqrt();
    let (xx, yy, zz) = (x * x, y * y, z * z);
    [
        norm(1.0),
        -norm(3.0) * y,
        norm(3.0) * z,
        -norm(3.0) * x,
        norm(15.0) * x * y,
        -norm(15.0) * y * z,
        norm(5.0 / 4.0) * (3.0 * zz - 1.0),
        -norm(15.0) * x * z,
        norm(15.0 / 4.0) * (xx - yy),
        -norm(35.0 / 8.0) * y * (3.0 * xx - yy),
        norm(105.0) * x * y * z,
        -norm(21.0 / 8.0) * y * (5.0 * zz - 1.0),
        norm(7.0 / 4.0) * z * (5.0 * zz - 3.0),
        -norm(21.0 / 8.0) * x * (5.0 * zz - 1.0),
        norm(105.0 / 4.0) * z * (xx - yy),
        -norm(35.0 / 8.0) * x * (xx - 3.0 * yy),
    ]
}
