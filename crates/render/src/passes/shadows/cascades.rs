//! Cascaded shadow maps: a bounding sphere around each slice of the camera's frustum.

use glam::{Quat, Vec2, Vec3, Vec4};
use pyrolith_assets::{Bounds, Lens, Transform};
use pyrolith_scene::Camera;
use smallvec::SmallVec;

use super::planned::Maps;
use crate::frame::depth_range;
use crate::shaders::View;

const CASCADES: i32 = 4;
/// The smallest and the largest ratio between successive split distances.
const SPLIT_RATIOS: [f32; 2] = [3.0, 8.0];
/// The margin leaves room for the band in which one cascade fades into the next.
const MARGIN: f32 = 1.07;

#[derive(Clone, Copy)]
pub(super) struct Sphere {
    center: Vec3,
    radius: f32,
}

/// The cascades' spheres, from fine to coarse. With no `max_distance`, the last one holds the whole scene.
pub(super) fn spheres(
    camera: &Camera,
    size: Vec2,
    scene: Bounds,
    max_distance: Option<f32>,
) -> SmallVec<[Sphere; CASCADES as usize]> {
    let [nearest, farthest] = depth_range(scene, camera.position, camera.forward());
    let [start, end] =
        max_distance.map_or([nearest.max(0.0), farthest], |max_distance| [0.0, max_distance]);
    let whole = Sphere { center: scene.center(), radius: scene.size().length() / 2.0 };
    // In a wide, flat scene, things are about as large as it is high, and the first slice holds a few.
    let outside = camera.position.distance(camera.position.max(scene.min).min(scene.max));
    let first_depth = 4.0 * scene.size().min_element().max(outside);
    let split_ratio = ((end - start) / first_depth).cbrt().clamp(SPLIT_RATIOS[0], SPLIT_RATIOS[1]);
    let mut spheres = SmallVec::new();
    let mut near = start;
    for cascade in 1..=CASCADES {
        let far = start + (end - start) * split_ratio.powi(cascade - CASCADES);
        let sphere = around_slice(camera, size, near, far);
        let adds_detail = sphere.radius > 0.0 && sphere.radius < 0.6 * whole.radius;
        if max_distance.is_none() && (!adds_detail || cascade == CASCADES) {
            spheres.push(whole);
            break;
        }
        spheres.push(sphere);
        near = far;
    }
    spheres
}

/// A sphere keeps its size as the camera turns.
fn around_slice(camera: &Camera, size: Vec2, near: f32, far: f32) -> Sphere {
    let film = camera.lens.film(size);
    let radius = (film.axis.abs().max((size - film.axis).abs()) * film.pixel).length();
    let half_diagonal =
        |depth: f32| if camera.lens.is_orthographic() { radius } else { radius * depth };
    let [small, large] = [near, far].map(half_diagonal);
    let equidistant = near.midpoint(far) + (large * large - small * small) / (2.0 * (far - near));
    let depth = equidistant.min(far);
    Sphere { center: camera.position + camera.forward() * depth, radius: large.hypot(far - depth) }
}

/// The views of a sun's cascades. They end with the first that holds all of the scene's shadows.
pub(super) fn views(spheres: &[Sphere], direction: Vec3, scene: Bounds, side: u32) -> Option<Maps> {
    let mut maps = Maps::new();
    for &sphere in spheres {
        let map = view(sphere, direction, scene, side)?;
        maps.push(map);
        let is_held = |corner: Vec3| {
            let relative = (corner - Vec3::from(map.eye)).extend(1.0);
            let mut sides = map.clip_from_relative[..2].iter();
            sides.all(|&row| Vec4::from(row).dot(relative).abs() < 1.0 / MARGIN)
        };
        if scene.corners().into_iter().all(is_held) {
            break;
        }
    }
    Some(maps)
}

/// A cascade's view. Its size changes in steps and its position in whole texels, so that edges do not crawl.
fn view(sphere: Sphere, direction: Vec3, scene: Bounds, side: u32) -> Option<View> {
    let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, direction);
    let half_width = (((sphere.radius * MARGIN).log2() * 4.0).ceil() / 4.0).exp2();
    let texel = f64::from(2.0 * half_width / side as f32);
    let precise_rotation = rotation.as_dquat().normalize();
    let snapped = (precise_rotation.inverse() * sphere.center.as_dvec3() / texel).round() * texel;
    let center = (precise_rotation * snapped).as_vec3();
    // Whatever is in the scene may cast a shadow into the sphere.
    let [near, far] = depth_range(scene, center, direction);
    let slack = scene.size().length() / 100.0;
    let lens = Lens::orthographic(half_width, near - slack, far + slack);
    let camera = Camera::new(Transform::at(center).with_rotation(rotation), lens);
    View::whole(&camera, [side; 2]).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_keeps_its_place_within_its_texel_as_the_camera_moves() {
        let scene = Bounds { min: Vec3::splat(-50.0), max: Vec3::splat(50.0) };
        let (sun, point) = (Vec3::new(1.0, -2.0, 0.5).normalize(), Vec3::new(1.0, 0.0, -2.0));
        let place_in_texel = |step: f32| {
            let camera = Camera::looking_at([step * 0.013, 1.0, 0.0], [step, 0.0, -9.0]);
            let sphere = spheres(&camera, Vec2::new(3.0, 2.0), scene, Some(80.0))[0];
            let view = view(sphere, sun, scene, 2048).unwrap();
            let relative = (point - Vec3::from(view.eye)).extend(1.0);
            (Vec4::from(view.clip_from_relative[0]).dot(relative) * 1024.0).rem_euclid(1.0)
        };
        for step in 1..20 {
            assert!((place_in_texel(step as f32) - place_in_texel(0.0)).abs() < 0.01);
        }
    }
}
