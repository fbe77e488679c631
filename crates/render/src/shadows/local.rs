//! The views of point and spot lights, and which lights get any.

use std::f32::consts::FRAC_PI_4;

use glam::{Quat, Vec3, Vec4};
use pyrolith_assets::{Bounds, Lens, Transform};
use pyrolith_scene::Camera;

use crate::shaders::{Light, SHADOW_FILTER_REACH, View};

/// A wider cone wastes its texels at the rim, and gets a cube as a point light does.
const WIDEST_CONE: f32 = 1.1;
const CUBE: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// The lights that matter most to the picture, as indices, with `budget` views at most.
pub(super) fn choose(lights: &[Light], picture: &View, budget: usize) -> Vec<usize> {
    let importance = |light: &Light| {
        let relative = Vec3::from(light.position) - Vec3::from(picture.eye);
        let range = light.inverse_range2.sqrt().recip();
        let is_inside = |&plane| Vec4::from(plane).dot(relative.extend(1.0)) > -range;
        let brightness = Vec3::from(light.intensity).max_element();
        (brightness > 0.0 && picture.planes.iter().all(is_inside))
            .then(|| brightness / relative.length_squared())
    };
    let mut ranked: Vec<_> =
        lights.iter().enumerate().filter_map(|(i, light)| Some((importance(light)?, i))).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut needed = 0;
    let fits = |&index: &usize| {
        needed += view_count(&lights[index]);
        needed <= budget
    };
    ranked.into_iter().map(|(_, index)| index).take_while(fits).collect()
}

pub(super) fn view_count(light: &Light) -> usize {
    if narrow_cone(light).is_some() { 1 } else { CUBE.len() }
}

/// Back faces cast nothing, so that a light shines out of the bulb that it sits in.
pub(super) fn views(light: &Light, scene: Bounds, side: u32) -> Option<Vec<View>> {
    let (directions, half_angle) = match narrow_cone(light) {
        Some(angle) => (&[light.direction.into()][..], angle),
        None => (&CUBE[..], FRAC_PI_4),
    };
    let room_for_filter = 1.0 + 2.0 * (SHADOW_FILTER_REACH + 2) as f32 / side as f32;
    let fov = 2.0 * (half_angle.tan() * room_for_filter).atan();
    let range = light.inverse_range2.sqrt().recip();
    let lens = Lens::perspective(fov, scene.size().length().min(range) * 1e-5);
    let view = |&direction: &Vec3| {
        let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, direction);
        let camera = Camera::new(Transform::at(light.position).with_rotation(rotation), lens);
        let mut view = View::whole(&camera, [side; 2]).ok()?;
        // Nothing beyond its range needs drawing.
        view.planes[5] = (-direction).extend(range.min(f32::MAX)).into();
        Some(view)
    };
    directions.iter().map(view).collect()
}

/// The half angle of a spot light that one view covers.
fn narrow_cone(light: &Light) -> Option<f32> {
    let angle = (-light.cone_offset / light.cone_scale).clamp(-1.0, 1.0).acos();
    (angle <= WIDEST_CONE).then_some(angle.max(1e-3))
}
