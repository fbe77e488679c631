//! An environment's sun, its rotation and its intensity, and the sky.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use pyrolith_assets::Transform;
use pyrolith_render::{Background, Environment, Integrator};
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

#[test]
fn a_sun_casts_a_shadow_keeps_its_energy_and_turns_with_its_panorama() {
    let (sun, radius, radiance) =
        (Vec3::new(-1.0, 0.0, 1.0).normalize(), 0.06f32, Vec3::new(200.0, 150.0, 100.0));
    let mut settings = surrounded_by(|d| 0.2 + radiance * f32::from(d.angle_between(sun) < radius));
    (settings.shadows, settings.env_intensity) = (true, 0.5);
    let sky = Vec3::splat(0.2 * 0.5);
    let sunlit = sky + radiance * 0.5 * radius.sin().powi(2) * sun.z;
    // The black screen hides this form factor of the sky, which only paths find.
    let hidden = sun.z.powi(2) / (PI * 9.0);
    let mut scene = scene_of(quad(1.0), lambert(1.0));
    let screen = add(&mut scene, quad(0.5), lambert(0.0), Transform::IDENTITY);
    with_renderer(|renderer| {
        for degrees in [0.0f32, 90.0] {
            settings.env_rotation = degrees;
            let towards_sun = Quat::from_rotation_y(degrees.to_radians()) * sun;
            scene.set_transform(screen, Transform::at(towards_sun * 3.0 - Vec3::Y * 0.5)).unwrap();
            for settings in both_integrators(settings.clone(), 256) {
                let image =
                    renderer.render_linear(&scene, &square_on(), &settings, [16; 2]).unwrap();
                assert_light(&image, [8, 2], sunlit, 0.04);
                let is_traced = settings.integrator == Integrator::Path;
                assert_light(&image, [8, 12], sky * (1.0 - hidden * f32::from(is_traced)), 0.05);
            }
        }
        settings.background = Background::Environment;
        let at_the_sun = Camera::looking_at(Vec3::ZERO, [1.0, 0.0, 1.0]).with_fov_y(0.01);
        for settings in both_integrators(settings.clone(), 1) {
            let image =
                renderer.render_linear(&Scene::new(), &at_the_sun, &settings, [2; 2]).unwrap();
            assert_near(mean(&image), (radiance + 0.2) * 0.5, 0.01);
        }
    });
}

#[test]
fn the_sky_is_blue_and_its_sun_stands_where_it_is_told_and_reddens_as_it_sets() {
    let mut settings = plain();
    (settings.environment, settings.background) = (Environment::Sky, Background::Environment);
    with_renderer(|renderer| {
        let mut sunlight = Vec::new();
        for sun in [[90.0f32, 60.0], [-30.0, 3.0]] {
            settings.sun = sun;
            let [azimuth, elevation] = sun.map(f32::to_radians);
            let towards_sun =
                Quat::from_rotation_y(azimuth) * Quat::from_rotation_x(-elevation) * Vec3::Z;
            let mut look = |direction: Vec3| {
                let camera = Camera::looking_at(Vec3::ZERO, direction).with_fov_y(0.03);
                mean(&renderer.render_linear(&Scene::new(), &camera, &settings, [48; 2]).unwrap())
            };
            let [disc, beside, zenith] =
                [towards_sun, towards_sun + Vec3::Y * 0.2, Vec3::new(0.0, 1.0, 0.01)]
                    .map(&mut look);
            assert!(
                disc.x > 100.0 * beside.x && zenith.z > 1.3 * zenith.x,
                "{disc} {beside} {zenith}"
            );
            sunlight.push(disc * 0.03 * 0.03);
        }
        // Clear air lets about four fifths of a high sun's green through, of the 5 lux above it.
        assert!((0.75..0.9).contains(&(sunlight[0].y / 5.0)), "{sunlight:?}");
        assert!(
            sunlight[1].x > 5.0 * sunlight[1].z && sunlight[1].y < sunlight[0].y / PI,
            "{sunlight:?}"
        );
    });
}
