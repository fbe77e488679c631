//! Image-based lighting, and the conservation of energy.

use std::f32::consts::PI;

use glam::Vec3;
use pyrolith_assets::{Light, Material, Transform, shapes};
use pyrolith_render::Background;
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

const ROUGHNESSES: [f32; 6] = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0];

/// A sphere for each pair of a material and a roughness, in the square that `square_on` sees.
fn spheres(materials: &[Material], roughnesses: &[f32]) -> Scene {
    let (mut scene, step) = (Scene::new(), 2.0 / materials.len().max(roughnesses.len()) as f32);
    for (row, material) in materials.iter().enumerate() {
        for (column, &roughness) in roughnesses.iter().enumerate() {
            let at = (Vec3::new(column as f32, row as f32, 0.0) + 0.5) * step - 1.0;
            let material = changed(material.clone(), |m| {
                (m.roughness, m.clearcoat_roughness, m.sheen_roughness) = [roughness; 3].into();
            });
            add(&mut scene, shapes::sphere(step * 0.45), material, Transform::at(at));
        }
    }
    scene
}

fn white(metallic: f32) -> Material {
    changed(Material::metal(Vec3::ONE, 0.0), |m| m.metallic = metallic)
}

#[test]
fn white_surfaces_vanish_in_a_white_furnace() {
    let materials = [
        white(0.0),
        white(0.5),
        white(1.0),
        changed(white(0.0), |m| (m.clearcoat, m.sheen_color, m.ior) = (1.0, Vec3::ONE, 2.0)),
        changed(white(1.0), |m| m.anisotropy = 0.8),
        changed(white(0.0), |m| (m.transmission, m.diffuse_transmission) = (0.5, 0.5)),
    ];
    let mut furnace = surrounded_by(|_| Vec3::ONE);
    furnace.background = Background::Environment;
    let image = render(&spheres(&materials, &ROUGHNESSES), square_on(), &furnace, [120; 2]);
    pixels_of(&image).for_each(|pixel| assert_light(&image, pixel, Vec3::ONE, 0.01));
}

/// This integrates the lobes themselves, and so checks the table that the other furnace trusts.
#[test]
fn white_surfaces_vanish_among_suns_from_all_directions() {
    const SUNS: usize = 3000;
    let coated = changed(white(0.0), |m| (m.clearcoat, m.sheen_color) = (1.0, Vec3::splat(0.5)));
    let mut scene = spheres(&[white(0.0), white(1.0), coated], &[0.5, 0.75, 1.0]);
    for index in 0..SUNS {
        let (z, angle) = (1.0 - (2 * index + 1) as f32 / SUNS as f32, index as f32 * 2.399_963);
        let from = (glam::Vec2::from_angle(angle) * (1.0 - z * z).sqrt()).extend(z);
        scene.spawn(shining_from(from)).with(Light::directional(4.0 * PI / SUNS as f32));
    }
    let image = render(&scene, square_on(), &plain(), [24; 2]);
    let covered: Vec<_> = pixels_of(&image).filter(|&[x, y]| image.pixel(x, y)[3] > 0.0).collect();
    assert!(covered.len() > 300);
    covered.into_iter().for_each(|pixel| assert_light(&image, pixel, Vec3::ONE, 0.03));
}

#[test]
fn a_bright_sun_in_the_environment_lights_by_the_cosine_with_no_fireflies() {
    let (sun, radius, radiance) = (Vec3::new(0.5, 0.4, 0.7).normalize(), 0.04, 2e5);
    // A smooth bump, whose integral is π r² / 2 of its peak.
    let settings = surrounded_by(|d| {
        Vec3::splat(radiance * (1.0 - (d.distance(sun) / radius).powi(2)).max(0.0))
    });
    let lux = radiance * PI * radius * radius / 2.0;
    let image =
        render(&scene_of(shapes::sphere(1.0), lambert(1.0)), square_on(), &settings, [64; 2]);
    for pixel in pixels_of(&image).filter(|&p| point_in(&image, p).length() < 0.95) {
        let flat = point_in(&image, pixel);
        let cosine = flat.with_z((1.0 - flat.length_squared()).sqrt()).dot(sun);
        let error = light_at(&image, pixel).x * PI / lux - cosine.max(0.0);
        // The kink at the terminator is rounded off.
        assert!(error.abs() < if cosine.abs() < 0.25 { 0.06 } else { 0.025 }, "{pixel:?}: {error}");
    }

    for roughness in [0.25, 0.4, 0.6] {
        let ball = scene_of(shapes::sphere(1.0), Material::metal(Vec3::ONE, roughness));
        let image = render(&ball, square_on(), &settings, [64; 2]);
        let at = |x: u32, y: u32| image.pixel(x, y)[0];
        let is_peak = |&[x, y]: &[u32; 2]| {
            (0..9).all(|i| i == 4 || at(x, y) > 1.01 * at(x + i % 3 - 1, y + i / 3 - 1) + 1e-3)
        };
        let inside = pixels_of(&image).filter(|&p| point_in(&image, p).length() < 0.9);
        assert!(inside.filter(is_peak).count() <= 1, "roughness {roughness}");
    }
}

#[test]
fn the_background_and_a_mirror_show_each_direction_where_it_is() {
    let mut settings = surrounded_by(|direction| direction + 1.0);
    settings.background = Background::Environment;
    let ball = scene_of(shapes::sphere(1.0), Material::metal(Vec3::ONE, 0.0));
    let image = render(&ball, square_on(), &settings, [33; 2]);
    for pixel in pixels_of(&image).filter(|&p| point_in(&image, p).length() < 0.9) {
        let flat = point_in(&image, pixel);
        let mirrored = Vec3::NEG_Z.reflect(flat.with_z((1.0 - flat.length_squared()).sqrt()));
        assert!(light_at(&image, pixel).abs_diff_eq(mirrored + 1.0, 0.02), "{pixel:?}");
    }
    with_renderer(|renderer| {
        for ahead in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::Z, Vec3::new(0.6, -0.64, -0.48)] {
            let camera = Camera::looking_at(Vec3::ZERO, ahead);
            let image = renderer.render_linear(&Scene::new(), &camera, &settings, [3; 2]).unwrap();
            assert!(light_at(&image, [1, 1]).abs_diff_eq(ahead + 1.0, 0.01), "{ahead}");
        }
    });
}
