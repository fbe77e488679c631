//! Turns a camera into the view that culling and rasterizing take.

use glam::{Mat4, UVec2, Vec2, Vec4};
use pyrolith_assets::Projection;
use pyrolith_scene::Camera;

use crate::shaders::View;
use crate::{Error, Result};

impl View {
    /// `jitter` moves each pixel's sample away from its centre, in pixels.
    pub(crate) fn new(camera: &Camera, size: [u32; 2], jitter: Vec2) -> Result<Self> {
        if !(camera.lens.is_valid() && camera.position.is_finite() && camera.rotation.is_finite()) {
            return Err(Error::InvalidCamera);
        }
        let near = camera.lens.near;
        let (half_height, z, w) = match camera.lens.projection {
            Projection::Perspective { fov_y } => ((fov_y / 2.0).tan(), Vec4::W * near, Vec4::NEG_Z),
            Projection::Orthographic { half_height, far } => {
                (half_height, Vec4::new(0.0, 0.0, 1.0, far) / (far - near), Vec4::W)
            }
            _ => return Err(Error::InvalidCamera),
        };
        let pixels = UVec2::from(size).as_vec2();
        let shift = 2.0 * jitter / pixels;
        let x = Vec4::X * pixels.y / (pixels.x * half_height) - shift.x * w;
        let y = Vec4::NEG_Y / half_height - shift.y * w;

        let relative_from_view = Mat4::from_quat(camera.rotation.normalize());
        let [x, y, z, w] = [x, y, z, w].map(|row| relative_from_view * row);
        // An infinite far plane has no normal, and everything is inside it.
        let unit = |plane: Vec4| plane / plane.truncate().length().max(f32::MIN_POSITIVE.sqrt());
        Ok(Self {
            clip_from_relative: [x, y, z, w].map(Vec4::into),
            planes: [w + x, w - x, w + y, w - y, w - z, z].map(|plane| unit(plane).into()),
            eye: camera.position.into(),
            is_orthographic: matches!(camera.lens.projection, Projection::Orthographic { .. })
                .into(),
            origin: [0, 0],
            size,
            forward: camera.forward().into(),
            padding: 0,
        })
    }
}

/// Where sample `index` of `count` lies from the pixel's centre. Every sample has a row and a
/// column of its own, and their mean is the centre.
pub(crate) fn jitter(index: u32, count: u32) -> Vec2 {
    let coprime =
        |step: &u32| (2..=*step).all(|d| !step.is_multiple_of(d) || !count.is_multiple_of(d));
    // A lattice whose step is near the golden section spreads evenly at every count.
    let step = (1..=(count as f32 * 0.382).ceil() as u32).rev().find(coprime).unwrap_or(1);
    let row = u64::from(index) * u64::from(step) % u64::from(count);
    (Vec2::new(index as f32, row as f32) + 0.5) / count as f32 - 0.5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_centred_and_stratified() {
        assert_eq!(jitter(0, 1), Vec2::ZERO);
        for count in 2..=64 {
            let samples: Vec<_> = (0..count).map(|index| jitter(index, count)).collect();
            assert!(samples.iter().sum::<Vec2>().length() < 1e-4);
            let mut rows: Vec<_> =
                samples.iter().map(|s| ((s.y + 0.5) * count as f32) as u32).collect();
            rows.sort_unstable();
            assert!(rows.into_iter().eq(0..count));
        }
    }
}
