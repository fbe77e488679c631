//! The shadow views of point and spot lights, and the choice of the lights that get them.

use std::f32::consts::FRAC_PI_4;

use glam::{Quat, Vec3, Vec4};
use pyrolith_assets::{Bounds, Lens, Transform};
use pyrolith_scene::Camera;
use smallvec::SmallVec;

use super::planned::Maps;
use crate::shaders::{Light, PCF_RADIUS, View};

/// A wider cone wastes its texels at the rim, and gets a cube as a point light does.
const WIDEST_CONE: f32 = 1.1;
const CUBE: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// Returns the indices of the lights that matter most to the picture, with at most `budget` maps among
/// them, and the number of visible lights that are left out.
pub(super) fn choose(
    lights: &[Light],
    picture: &View,
    scene: Bounds,
    budget: usize,
) -> (SmallVec<[usize; 16]>, usize) {
    let importance = |light: &Light| {
        let relative = Vec3::from(light.position) - Vec3::from(picture.eye);
        let range = light.inverse_range2.sqrt().recip();
        let is_inside = |&plane| Vec4::from(plane).dot(relative.extend(1.0)) > -range;
        let brightness = Vec3::from(light.intensity).max_element();
        (brightness > 0.0 && picture.planes.iter().all(is_inside))
            .then(|| brightness / relative.length_squared())
    };
    let mut ranked: SmallVec<[_; 16]> =
        lights.iter().enumerate().filter_map(|(i, light)| Some((importance(light)?, i))).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut needed = 0;
    let fits = |&index: &usize| {
        needed += view_count(&lights[index], scene);
        needed <= budget
    };
    let chosen: SmallVec<_> = ranked.iter().map(|&(_, index)| index).take_while(fits).collect();
    let left_out = ranked.len() - chosen.len();
    (chosen, left_out)
}

pub(super) fn view_count(light: &Light, scene: Bounds) -> usize {
    if narrow_cone(light, scene).is_some() { 1 } else { CUBE.len() }
}

pub(super) fn views(light: &Light, scene: Bounds, side: u32) -> Option<Maps> {
    let (directions, half_angle) = match narrow_cone(light, scene) {
        Some((axis, angle)) => (&[axis][..], angle),
        None => (&CUBE[..], FRAC_PI_4),
    };
    let room_for_filter = 1.0 + 2.0 * (PCF_RADIUS + 2) as f32 / side as f32;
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

/// The axis and half angle of one view that holds all that the light can shadow, if there is one:
/// its own cone, or the cone around the scene.
fn narrow_cone(light: &Light, scene: Bounds) -> Option<(Vec3, f32)> {
    let own = (light.direction.into(), (-light.cone_offset / light.cone_scale).acos());
    let (axis, distance) = (scene.center() - Vec3::from(light.position)).normalize_and_length();
    let around_scene = (axis, (scene.size().length() / 2.0 / distance).asin());
    // Where there is no such cone, the angle is NaN.
    let narrow = [own, around_scene].into_iter().filter(|&(_, angle)| angle <= WIDEST_CONE);
    narrow.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(axis, angle)| (axis, angle.max(1e-5)))
}
