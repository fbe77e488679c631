//! Bakes a transform, a tint or another colour space into a cloud.

use glam::{DMat3, DQuat, DVec3, Quat, Vec3};
use rayon::prelude::*;

use super::harmonics::HarmonicsMap;
use super::{SplatCloud, SplatColorSpace};
use crate::srgb;

impl SplatCloud {
    /// Turns, mirrors, scales or shears the cloud about its zero. Its rotations must have unit length.
    pub fn transform(&mut self, linear: DMat3) {
        self.positions.par_iter_mut().for_each(|p| *p = (linear * p.as_dvec3()).as_vec3());
        let similarity = as_similarity(linear);
        (&mut self.rotations, &mut self.scales).into_par_iter().for_each(|(rotation, scale)| {
            (*rotation, *scale) = match similarity {
                Some((turn, factor)) => (turn * *rotation, *scale * factor),
                None => {
                    let axes = DMat3::from_quat(rotation.as_dquat());
                    principal_axes(linear * axes * DMat3::from_diagonal(scale.as_dvec3()))
                }
            };
        });
        if self.degree() > 0 {
            let map = HarmonicsMap::new(linear);
            self.for_each_harmonics(|harmonics| map.apply(harmonics));
        }
    }

    /// Multiplies the light of each splat by `tint`, which is linear.
    pub(crate) fn tint(&mut self, tint: Vec3) {
        let tint = tint.max(Vec3::ZERO);
        match self.color_space {
            SplatColorSpace::Srgb => {
                self.map_colors(|level| (level.map(srgb::decode) * tint).map(srgb::encode));
            }
            SplatColorSpace::Linear => self.map_colors(|light| light * tint),
        }
    }

    /// Encodes linear colours as sRGB.
    pub(crate) fn encode_as_srgb(&mut self) {
        self.color_space = SplatColorSpace::Srgb;
        self.map_colors(|light| light.map(srgb::encode));
    }

    /// Applies a curve to each splat's mean colour, and its slope there to the higher harmonics.
    fn map_colors(&mut self, curve: impl Fn(Vec3) -> Vec3 + Sync) {
        /// sRGB's curve is steep at black, where a narrower step would give wild harmonics.
        const STEP: f32 = 0.02;
        self.for_each_harmonics(|harmonics| {
            let mean = Self::color_of(harmonics[0]);
            let slope = (curve(mean + STEP) - curve(mean)) / STEP;
            harmonics[0] = Self::harmonic_of(curve(mean));
            for harmonic in &mut harmonics[1..] {
                *harmonic *= slope;
            }
        });
    }

    fn for_each_harmonics(&mut self, change: impl Fn(&mut [Vec3]) + Send + Sync) {
        let count = self.coefficient_count();
        self.harmonics.par_chunks_mut(count).for_each(change);
    }
}

/// The rotation and the factor of a map that keeps shapes. An ellipsoid is its own image through its
/// centre, so a mirror does the same to it as the opposite map, which is a rotation.
fn as_similarity(linear: DMat3) -> Option<(Quat, f32)> {
    /// A node's transform is only as precise as a float.
    const TOLERANCE: f64 = 1e-6;
    let factor = linear.determinant().cbrt();
    let turn = linear / factor;
    (turn * turn.transpose())
        .abs_diff_eq(DMat3::IDENTITY, TOLERANCE)
        .then(|| (DQuat::from_mat3(&turn).as_quat(), factor.abs() as f32))
}

/// The rotation and the scales of the ellipsoid that `shape` makes of the unit sphere. Hestenes'
/// one-sided Jacobi method turns pairs of columns until all are at right angles, the longest first.
fn principal_axes(shape: DMat3) -> (Quat, Vec3) {
    /// Each sweep squares the error.
    const SWEEPS: usize = 5;
    let mut axes = [shape.x_axis, shape.y_axis, shape.z_axis];
    for [i, j] in [[[0, 1], [0, 2], [1, 2]]; SWEEPS].into_iter().flatten() {
        let (a, b) = (axes[i], axes[j]);
        let angle = 0.5 * (2.0 * a.dot(b)).atan2(a.length_squared() - b.length_squared());
        let (sin, cos) = angle.sin_cos();
        (axes[i], axes[j]) = (a * cos + b * sin, b * cos - a * sin);
    }
    // A disc or a needle has axes of no length, which may point anywhere.
    let x = axes[0].normalize_or(DVec3::X);
    let z = x.cross(axes[1]).normalize_or(x.any_orthonormal_vector());
    let rotation = DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).normalize();
    (rotation.as_quat(), DVec3::from(axes.map(DVec3::length)).as_vec3())
}
