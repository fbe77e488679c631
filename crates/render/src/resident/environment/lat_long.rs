//! The directions and the solid angles of an equirectangular image's texels.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

/// Texels are counted row by row from the top left. The middle of the image is +X.
pub(super) struct LatLong {
    /// The sine and the cosine of each column's longitude, and of each row's angle from +Y.
    columns: Vec<(f32, f32)>,
    rows: Vec<(f32, f32)>,
}

impl LatLong {
    pub fn new([width, height]: [u32; 2]) -> Self {
        let longitude = |x| (((x as f32 + 0.5) / width as f32 - 0.5) * TAU).sin_cos();
        let from_zenith = |y| ((y as f32 + 0.5) / height as f32 * PI).sin_cos();
        Self {
            columns: (0..width).map(longitude).collect(),
            rows: (0..height).map(from_zenith).collect(),
        }
    }

    pub fn direction(&self, index: usize) -> Vec3 {
        let (sin, cos) = self.columns[index % self.columns.len()];
        let (ring, height) = self.rows[index / self.columns.len()];
        Vec3::new(ring * cos, height, ring * sin)
    }

    pub fn solid_angle(&self, index: usize) -> f32 {
        let count = self.columns.len() * self.rows.len();
        self.rows[index / self.columns.len()].0 * TAU * PI / count as f32
    }
}
