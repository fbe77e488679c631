//! Clouds of Gaussian splats: Kerbl et al., "3D Gaussian Splatting for Real-Time Radiance Field
//! Rendering", 2023.

mod baking;
mod harmonics;

use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::Bounds;

/// The space that a cloud's colours are in, and that its splats are blended in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SplatColorSpace {
    /// Levels of sRGB, as a cloud that was trained on photographs has.
    #[default]
    Srgb,
    /// Linear light, in which 1 is the display's white.
    Linear,
}

/// Gaussian splats. Each list but the harmonics has an entry for each splat.
///
/// [`Mesh::splats`](crate::Mesh::splats) makes the component that draws them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SplatCloud {
    /// The centres.
    pub positions: Vec<Vec3>,
    /// The rotations of the ellipsoids. They need not have unit length.
    pub rotations: Vec<Quat>,
    /// The standard deviations along the ellipsoids' own axes.
    pub scales: Vec<Vec3>,
    /// The opacities at the centres, from 0 to 1.
    pub opacities: Vec<f32>,
    /// The red, green and blue coefficients of real spherical harmonics: 1, 4, 9 or 16 for each
    /// splat in turn, in the order and with the signs of 3DGS. A colour is 0.5 plus their sum.
    pub harmonics: Vec<Vec3>,
    /// Whether the cloud was trained with a low-pass filter that keeps each splat's integral.
    pub is_antialiased: bool,
    /// The space of the colours.
    pub color_space: SplatColorSpace,
}

impl SplatCloud {
    /// The highest degree of the harmonics.
    pub const MAX_DEGREE: usize = 3;
    /// The value of the harmonic of degree 0.
    pub const SH_0: f32 = 0.282_094_8;

    /// Splats whose `colors` are the same from all sides.
    pub fn new(
        positions: Vec<Vec3>,
        rotations: Vec<Quat>,
        scales: Vec<Vec3>,
        opacities: Vec<f32>,
        colors: &[Vec3],
    ) -> Self {
        let harmonics = colors.iter().map(|&color| Self::harmonic_of(color)).collect();
        Self { positions, rotations, scales, opacities, harmonics, ..Self::default() }
    }

    /// The coefficient of degree 0 that gives `color`.
    pub(crate) fn harmonic_of(color: Vec3) -> Vec3 {
        (color - 0.5) / Self::SH_0
    }

    /// The colour that a coefficient of degree 0 gives, which is the mean over all directions.
    pub(crate) fn color_of(harmonic: Vec3) -> Vec3 {
        0.5 + harmonic * Self::SH_0
    }

    /// The number of splats.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Whether the cloud has no splat.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// The degree of the harmonics.
    pub fn degree(&self) -> usize {
        self.coefficient_count().isqrt() - 1
    }

    /// How many of the harmonics each splat has.
    pub fn coefficient_count(&self) -> usize {
        self.harmonics.len().checked_div(self.len()).unwrap_or(1).max(1)
    }

    /// The harmonics of one splat.
    pub fn harmonics_of(&self, splat: usize) -> &[Vec3] {
        let count = self.coefficient_count();
        &self.harmonics[splat * count..][..count]
    }

    /// Removes the splats that have a value which is not finite, and returns their number. Lists of
    /// the wrong lengths are left for [`Geometry::splats`](crate::Geometry::splats) to refuse.
    pub fn drop_non_finite(&mut self) -> usize {
        fn keep<T: Copy>(values: &mut Vec<T>, are_kept: &[bool]) {
            let each = values.len() / are_kept.len();
            let (mut from, mut to) = (0, 0);
            for run in are_kept.chunk_by(bool::eq) {
                let length = run.len() * each;
                if run[0] {
                    values.copy_within(from..from + length, to);
                    to += length;
                }
                from += length;
            }
            values.truncate(to);
        }
        if self.check_lengths().is_err() {
            return 0;
        }
        let are_kept: Vec<_> = (0..self.len()).into_par_iter().map(|i| self.is_finite(i)).collect();
        let dropped = are_kept.iter().filter(|&&is_kept| !is_kept).count();
        if dropped > 0 {
            keep(&mut self.positions, &are_kept);
            keep(&mut self.rotations, &are_kept);
            keep(&mut self.scales, &are_kept);
            keep(&mut self.opacities, &are_kept);
            keep(&mut self.harmonics, &are_kept);
        }
        dropped
    }

    /// Checks the cloud, and gives each rotation unit length and each other value its range.
    pub(crate) fn normalize(&mut self) -> Result<(), String> {
        self.check_lengths()?;
        if let Some(splat) = (0..self.len()).into_par_iter().find_first(|&i| !self.is_finite(i)) {
            return Err(format!("splat {splat} has a value that is not a finite number"));
        }
        self.rotations.par_iter_mut().for_each(|rotation| {
            *rotation = Quat::from_vec4(glam::Vec4::from(*rotation).normalize_or(glam::Vec4::W));
        });
        self.scales.par_iter_mut().for_each(|scale| *scale = scale.abs());
        self.opacities.par_iter_mut().for_each(|opacity| *opacity = opacity.clamp(0.0, 1.0));
        Ok(())
    }

    /// The finite box that holds each centre, and its largest standard deviation around it.
    pub(crate) fn bounds(&self) -> Bounds {
        let of_splat = |(&center, scale): (&Vec3, &Vec3)| Bounds {
            min: (center - scale.max_element()).max(Vec3::MIN),
            max: (center + scale.max_element()).min(Vec3::MAX),
        };
        let splats = self.positions.par_iter().zip(&self.scales);
        splats.map(of_splat).reduce(|| Bounds::EMPTY, Bounds::union)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len() * Self::bytes_per_splat(self.coefficient_count())
    }

    pub(crate) fn bytes_per_splat(coefficients: usize) -> usize {
        size_of::<[f32; 11]>() + coefficients * size_of::<Vec3>()
    }

    fn is_finite(&self, splat: usize) -> bool {
        self.positions[splat].is_finite()
            && self.rotations[splat].is_finite()
            && self.scales[splat].is_finite()
            && self.opacities[splat].is_finite()
            && self.harmonics_of(splat).iter().all(|coefficient| coefficient.is_finite())
    }

    fn check_lengths(&self) -> Result<(), String> {
        let count = self.len();
        let lengths = [
            ("rotations", self.rotations.len()),
            ("scales", self.scales.len()),
            ("opacities", self.opacities.len()),
        ];
        if let Some((name, length)) = lengths.into_iter().find(|&(_, length)| length != count) {
            return Err(format!("there are {count} positions but {length} {name}"));
        }
        let length = self.harmonics.len();
        if !(1..=Self::MAX_DEGREE + 1).any(|bands| length == count * bands * bands) {
            return Err(format!(
                "there are {length} harmonics, and not 1, 4, 9 or 16 for each of {count} splats"
            ));
        }
        Ok(())
    }
}
