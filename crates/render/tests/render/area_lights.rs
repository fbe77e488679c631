//! Rectangles, discs, spheres and wide suns against their formulae, in both integrators.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use pyrolith_assets::{Light, Material, Transform};

use crate::support::*;

/// The form factor from a point to a parallel rectangle at a distance of 1, one corner of which is straight above it.
fn below_corner(width: f32, height: f32) -> f32 {
    let term = |a: f32, b: f32| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
    (term(width, height) + term(height, width)) / (2.0 * PI)
}

#[test]
fn a_matt_floor_takes_each_shape_by_its_form_factor() {
    let above = Transform::at(Vec3::Z);
    let sideways = Transform::at(Vec3::X).with_rotation(Quat::from_rotation_y(PI / 2.0));
    // Each has an intensity of 2, so its luminance is that over its area.
    let cases = [
        (Light::rectangle(2.0, 2.0, 0.5), above, 2.0 * 4.0 * below_corner(1.0, 0.25)),
        (
            Light::rectangle(2.0, 2.0, 0.5),
            Transform::at([1.0, 0.25, 1.0]),
            2.0 * below_corner(2.0, 0.5),
        ),
        (Light::disc(2.0, 1.0), above, 2.0 / PI * 0.5),
        (Light::sphere(2.0, 0.8), above, 2.0 / PI),
        // Half of this disc is below the horizon.
        (Light::disc(2.0, 1.0), sideways, 2.0 / PI * (PI / 4.0 - 0.5) / PI),
        (Light::disc(2.0, 1.0), above.with_rotation(Quat::from_rotation_x(PI)), 0.0),
    ];
    with_renderer(|renderer| {
        for (light, pose, expected) in cases {
            let mut scene = scene_of(quad(0.1), lambert(1.0));
            scene.spawn(pose).with(light);
            for settings in both_integrators(plain(), 256) {
                let image =
                    renderer.render_linear(&scene, &close_up(1e-3), &settings, [4; 2]).unwrap();
                assert_near(mean(&image), Vec3::splat(expected), 0.02);
            }
        }
    });
}

#[test]
fn a_mirror_shows_a_rectangle_with_its_luminance_and_its_sides() {
    let mut scene = scene_of(quad(1.0), Material::metal(Vec3::ONE, 0.0));
    scene.spawn(Transform::at(Vec3::Z)).with(Light::rectangle(0.25, 1.0, 0.5));
    with_renderer(|renderer| {
        for settings in both_integrators(plain(), 256) {
            let image = renderer.render_linear(&scene, &square_on(), &settings, [8; 2]).unwrap();
            for pixel in pixels_of(&image) {
                let is_inside =
                    point_in(&image, pixel).abs().cmplt(Vec3::new(0.5, 0.25, 1.0)).all();
                let expected = if is_inside { 0.5 } else { 0.0 };
                assert!((light_at(&image, pixel).y - expected).abs() < 0.01, "{pixel:?}");
            }
        }
    });
}

#[test]
fn a_penumbra_is_as_wide_as_the_light_looks() {
    // The edge of a screen is 6 above the floor, and behind the camera. From there, both lights are 0.1 radians across.
    let lights = [
        (Light::directional(PI).with_angular_diameter(0.1), Transform::IDENTITY),
        (Light::sphere(PI * 576.0, 0.9), Transform::at(Vec3::Z * 24.0)),
    ];
    let mut settings = plain();
    (settings.shadows, settings.samples) = (true, 16);
    with_renderer(|renderer| {
        for (light, pose) in lights {
            let mut scene = scene_of(quad(1.0), lambert(1.0));
            add(&mut scene, quad(2.0), lambert(0.0), Transform::at([-2.0, 0.0, 6.0]));
            scene.spawn(pose).with(light);
            for settings in both_integrators(settings.clone(), 64) {
                let image =
                    renderer.render_linear(&scene, &square_on(), &settings, [48; 2]).unwrap();
                for x in 0..48 {
                    // The share of a disc that lies beyond a line.
                    let t = (point_in(&image, [x, 0]).x / 0.3).clamp(-1.0, 1.0);
                    let expected = 0.5 + (t * (1.0 - t * t).sqrt() + t.asin()) / PI;
                    let found = (20..28).map(|y| image.pixel(x, y)[1]).sum::<f32>() / 8.0;
                    assert!((found - expected).abs() < 0.08, "{x}: {found} rather than {expected}");
                }
            }
        }
    });
}
