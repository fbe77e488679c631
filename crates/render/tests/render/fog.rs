//! Height fog against the integral of its density, in both integrators.

use glam::Vec3;
use pyrolith_assets::{AlphaMode, Material, Transform};
use pyrolith_render::Background;
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

#[test]
fn fog_takes_light_by_its_optical_depth_and_glows_as_its_surroundings_do() {
    let mut settings = surrounded_by(|_| Vec3::splat(0.5));
    settings.background = Background::Environment;
    (settings.fog, settings.fog_height, settings.fog_falloff) = (0.2, 1.0, 4.0);
    settings.fog_color = [0, 255, 0];
    let mut scene = Scene::new();
    let wall =
        add(&mut scene, quad(9.0), Material::unlit(Vec3::X), Transform::at([0.0, 0.0, -4.0]));
    let veil = changed(Material::unlit(Vec3::Z), |m| m.base_color.w = 0.5);
    add(
        &mut scene,
        quad(9.0),
        veil.with_alpha_mode(AlphaMode::Blend),
        Transform::at([0.0, 0.0, -2.0]),
    );
    // The ray climbs 3 in 5.
    let camera = Camera::looking_at(Vec3::ZERO, [0.0, 3.0, -4.0]).with_fov_y(1e-3);
    let through_fog = |light: Vec3, distance: f32| {
        let depth = 0.2 * 4.0 / 0.6 * (0.25f32.exp() - ((1.0 - 0.6 * distance) / 4.0).exp());
        light.lerp(Vec3::Y * 0.5, 1.0 - (-depth).exp())
    };
    with_renderer(|renderer| {
        for behind in [through_fog(Vec3::X, 5.0), through_fog(Vec3::splat(0.5), f32::INFINITY)] {
            for settings in both_integrators(settings.clone(), 1024) {
                let image = renderer.render_linear(&scene, &camera, &settings, [4; 2]).unwrap();
                assert_near(mean(&image), behind.midpoint(through_fog(Vec3::Z, 2.5)), 0.03);
            }
            scene.set_visible(wall, false).unwrap();
        }
    });
}
