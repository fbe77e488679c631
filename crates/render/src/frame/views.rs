//! Turns a camera into the view that culling and rasterizing take.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};
use pyrolith_assets::{Bounds, Projection};
use pyrolith_scene::Camera;

use crate::shaders::{CameraView, VIEW_IS_ORTHOGRAPHIC, View, bits};
use crate::{Error, Result, Settings};

/// The part of an image that one view draws, in pixels.
#[derive(Clone, Copy)]
pub(crate) struct Crop {
    pub origin: [u32; 2],
    pub size: [u32; 2],
    pub image_size: [u32; 2],
}

impl Crop {
    pub fn whole(size: [u32; 2]) -> Self {
        Self { origin: [0; 2], size, image_size: size }
    }

    /// From the lens's axis to the corner of the crop, and the size of a pixel.
    fn on_film(&self, camera: &Camera, jitter: Vec2) -> (Vec2, Vec2) {
        let film = camera.lens.film(UVec2::from(self.image_size).as_vec2());
        (UVec2::from(self.origin).as_vec2() - film.axis + jitter, film.pixel)
    }
}

impl View {
    pub(crate) fn whole(camera: &Camera, size: [u32; 2]) -> Result<Self> {
        Self::new(camera, Crop::whole(size), Vec2::ZERO)
    }

    /// `jitter` moves each pixel's sample away from its centre, in pixels.
    pub(crate) fn new(camera: &Camera, crop: Crop, jitter: Vec2) -> Result<Self> {
        if !(camera.lens.is_valid() && camera.position.is_finite() && camera.rotation.is_finite()) {
            return Err(Error::InvalidCamera);
        }
        let near = camera.lens.near;
        let (z, w) = match camera.lens.projection {
            Projection::Orthographic { far, .. } => {
                (Vec4::new(0.0, 0.0, 1.0, far) / (far - near), Vec4::W)
            }
            _ => (Vec4::W * near, Vec4::NEG_Z),
        };
        let (corner, pixel) = crop.on_film(camera, jitter);
        let half_size = UVec2::from(crop.size).as_vec2() / 2.0;
        let shift = (corner + half_size) / half_size;
        let x = Vec4::X / (half_size.x * pixel.x) - shift.x * w;
        let y = Vec4::NEG_Y / (half_size.y * pixel.y) - shift.y * w;
        let relative_from_view = Mat4::from_quat(camera.rotation.normalize());
        let [x, y, z, w] = [x, y, z, w].map(|row| relative_from_view * row);
        // An infinite far plane has no normal, and everything is inside it.
        let unit = |plane: Vec4| plane / plane.truncate().length().max(f32::MIN_POSITIVE.sqrt());
        Ok(Self {
            clip_from_relative: [x, y, z, w].map(Vec4::into),
            planes: [w + x, w - x, w + y, w - y, w - z, z].map(|plane| unit(plane).into()),
            eye: camera.position.into(),
            flags: bits([(VIEW_IS_ORTHOGRAPHIC, camera.lens.is_orthographic())]),
            origin: [0, 0],
            size: crop.size,
            forward: camera.forward().into(),
            pixel_width: pixel.abs().min_element(),
        })
    }
}

impl CameraView {
    pub(crate) fn new(
        camera: &Camera,
        crop: Crop,
        jitter: Vec2,
        settings: &Settings,
    ) -> Result<Self> {
        let view = View::new(camera, crop, jitter)?;
        let (corner, pixel) = crop.on_film(camera, jitter);
        let [per_x, per_y] = [Vec3::X * pixel.x, Vec3::NEG_Y * pixel.y]
            .map(|step| camera.rotation.normalize() * step);
        Ok(Self {
            view,
            to_corner: (per_x * corner.x + per_y * corner.y).into(),
            near: camera.lens.near,
            per_x: per_x.into(),
            far: match camera.lens.projection {
                Projection::Orthographic { far, .. } => far,
                _ => f32::INFINITY,
            },
            per_y: per_y.into(),
            height_above_ground: settings.ground.map_or(0.0, |height| camera.position.y - height),
            crop_origin: crop.origin.map(u32::cast_signed),
            image_size: crop.image_size,
        })
    }
}

/// The least and greatest distance of a box from `eye`, along a unit `axis`.
pub(crate) fn depth_range(bounds: Bounds, eye: Vec3, axis: Vec3) -> [f32; 2] {
    let (middle, reach) = ((bounds.center() - eye).dot(axis), bounds.size().dot(axis.abs()) / 2.0);
    [middle - reach, middle + reach]
}

pub(crate) fn is_coprime(a: u32, b: u32) -> bool {
    if b == 0 { a == 1 } else { is_coprime(b, a % b) }
}

/// Where sample `index` of `count` lies from the pixel's centre. Every sample has a row and a
/// column of its own, and their mean is the centre.
pub(crate) fn jitter(index: u32, count: u32) -> Vec2 {
    // A lattice whose step is near the golden section spreads evenly at every count.
    let step = (1..=(count as f32 * 0.382).ceil() as u32)
        .rev()
        .find(|&step| is_coprime(step, count))
        .unwrap_or(1);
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
