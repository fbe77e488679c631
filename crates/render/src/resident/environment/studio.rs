//! The built-in environment: a grey room with soft boxes.

use glam::{Vec2, Vec3};
use pyrolith_assets::{HdrImage, Light, Transform};

use super::lat_long::LatLong;

pub(super) const SIZE: [u32; 2] = [512, 256];
/// The key light is high, and to the left of the default camera.
const KEY_DIRECTION: Vec3 = Vec3::new(-0.6, 1.0, 0.14);

/// The direction of each soft box, half its size at a distance of 1, and its radiance.
const SOFT_BOXES: [(Vec3, Vec2, Vec3); 4] = [
    (KEY_DIRECTION, Vec2::new(0.3, 0.22), Vec3::new(4.2, 4.05, 3.8)),
    (Vec3::new(1.0, 0.35, 0.25), Vec2::new(0.2, 0.42), Vec3::new(2.9, 3.05, 3.3)),
    (Vec3::new(-0.55, 0.4, -1.0), Vec2::new(0.14, 0.45), Vec3::new(4.5, 4.5, 4.7)),
    (Vec3::new(-0.5, 0.2, 1.0), Vec2::new(0.3, 0.2), Vec3::new(2.6, 2.5, 2.35)),
];

pub(super) fn panorama() -> HdrImage {
    let boxes = SOFT_BOXES.map(|(direction, half_size, radiance)| {
        let facing = Transform::IDENTITY.looking_at(direction, Vec3::Y).rotation;
        (facing.inverse(), half_size, radiance)
    });
    let grid = LatLong::new(SIZE);
    HdrImage::from_fn(SIZE, |x, y| {
        let direction = grid.direction((y * SIZE[0] + x) as usize);
        let height = direction.y;
        let floor = Vec3::new(0.33, 0.31, 0.29) * (1.0 - 0.25 * height);
        let walls = Vec3::new(0.54, 0.56, 0.59) * (1.0 - 0.45 * height);
        let room = floor.lerp(walls, smoothstep(height / 0.12 + 0.5));
        let lamps = boxes.map(|(box_from_world, half_size, radiance)| {
            let local = box_from_world * direction;
            let inside = half_size - local.truncate().abs() / (-local.z).max(1e-3);
            radiance * smoothstep(inside.x / 0.05) * smoothstep(inside.y / 0.05)
        });
        (room + lamps.into_iter().sum::<Vec3>()).extend(1.0).into()
    })
}

/// The light that shines from the largest soft box, which by itself casts no shadow, and the direction towards it.
/// Soft shadows take time, so it has the box's size only `over_ground`, where its shadow is the subject's own.
pub(super) fn key_light(over_ground: bool) -> (Light, Vec3) {
    let light = Light::directional(2.2).with_color([1.0, 0.96, 0.9]);
    (light.with_angular_diameter(if over_ground { 0.5 } else { 0.0 }), KEY_DIRECTION)
}

/// GLSL's `smoothstep(0, 1, x)`.
fn smoothstep(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}
