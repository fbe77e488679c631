//! Lights against their formulas, and the way from light to the picture.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use pyrolith_assets::{Image, Light, Material, Slot, Texture, Transform, shapes};
use pyrolith_render::{Background, ToneMap};
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

const SIDE: u32 = 33;
const MIDDLE: [u32; 2] = [16, 16];

/// Lambert's law, for the albedo of `matt`.
fn response(to_light: Vec3) -> f32 {
    0.5 / PI * to_light.z
}

fn lit(material: Material, light: Light, at: Transform) -> Image {
    let mut scene = scene_of(quad(1.0), material);
    scene.spawn(at).with(light);
    with_renderer(|renderer| renderer.render(&scene, &square_on(), &plain(), [SIDE; 2]).unwrap())
}

fn matt() -> Material {
    lambert(0.5)
}

/// The point of the plane that column `x` of the middle row shows.
fn point(x: u32) -> Vec3 {
    Vec3::X * ((2 * x + 1) as f32 / SIDE as f32 - 1.0)
}

#[test]
fn a_sun_lights_a_plane_by_the_cosine() {
    let (turn, color) = (Quat::from_rotation_y(1.0), Vec3::new(1.0, 0.5, 0.25));
    let image = lit(
        matt(),
        Light::directional(5.0).with_color(color),
        Transform::IDENTITY.with_rotation(turn),
    );
    assert_shows(&image, MIDDLE, color * 5.0 * response(turn * Vec3::Z));
}

#[test]
fn point_and_spot_lights_fade_with_distance_range_and_angle() {
    let (at, range, inner, outer) = (Vec3::Z * 0.8, 1.2, 0.3f32, 0.7f32);
    let bulb = lit(matt(), Light::point(3.0).with_range(range), Transform::at(at));
    let spot = lit(matt(), Light::spot(3.0, inner, outer), Transform::at(at));
    for x in 0..SIDE {
        let (to_light, distance) = (at - point(x)).normalize_and_length();
        let unlimited = Vec3::splat(3.0 * response(to_light) / distance.powi(2));
        assert_shows(&bulb, [x, 16], unlimited * (1.0 - (distance / range).powi(4)).max(0.0));
        let cone = ((to_light.z - outer.cos()) / (inner.cos() - outer.cos())).clamp(0.0, 1.0);
        assert_shows(&spot, [x, 16], unlimited * cone * cone);
    }
}

/// The specification's BRDF has one bounce, and a smooth metal has hardly any more.
#[test]
fn a_highlight_is_that_of_the_specification() {
    let (color, alpha2) = (Vec3::new(0.9, 0.6, 0.2), 0.3f32.powi(4));
    let mut scene = scene_of(quad(1.0), Material::metal(color, 0.3));
    scene.spawn(Transform::at(Vec3::Z)).with(Light::point(1.0));
    let image = render(&scene, square_on(), &plain(), [SIDE; 2]);
    for pixel in pixels_of(&image) {
        let (to_light, distance) = (Vec3::Z - point_in(&image, pixel)).normalize_and_length();
        let n_dot_h = (to_light + Vec3::Z).normalize().z;
        let distribution = alpha2 / (PI * (n_dot_h * n_dot_h * (alpha2 - 1.0) + 1.0).powi(2));
        let masking =
            1.0 / (to_light.z + (alpha2 + (1.0 - alpha2) * to_light.z.powi(2)).sqrt()) / 2.0;
        let fresnel = color.lerp(Vec3::ONE, (1.0 - n_dot_h).powi(5));
        assert_light(
            &image,
            pixel,
            fresnel * distribution * masking * to_light.z / distance.powi(2),
            0.015,
        );
    }
}

#[test]
fn no_light_is_dropped_from_a_crowd_or_for_being_far_away() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut scene = scene_of(shapes::plane(4000.0), matt());
    let mut lights = Vec::new();
    for index in 0..1500 {
        // Half crowd in front of the camera, and the others recede for a kilometre.
        let depth = if index % 2 == 0 { 3.0 + random.f32() } else { 1000f32.powf(random.f32()) };
        let at = Vec3::new(random.f32() - 0.5, 0.05 + 0.1 * random.f32(), -1.0) * depth;
        let light = Light::point(depth * depth * 1e-3).with_range(depth * 0.3);
        scene.spawn(Transform::at(at)).with(light);
        lights.push((at, light));
    }
    let camera =
        Camera::looking_at(Vec3::Y, Vec3::new(0.0, 1.0, -1.0)).with_fov_y(2.0 * 0.5f32.atan());
    let image = render(&scene, camera, &plain(), [100; 2]);
    for pixel in pixels_of(&image).filter(|&[_, y]| y > 50) {
        let ray = (point_in(&image, pixel) / 2.0).with_z(-1.0);
        let shares = lights.iter().map(|(at, light)| {
            let (to_light, distance) = (at - (Vec3::Y - ray / ray.y)).normalize_and_length();
            let window = (1.0 - (distance / light.range.unwrap()).powi(4)).max(0.0);
            light.intensity * window / distance.powi(2) * to_light.y * 0.5 / PI
        });
        assert_light(&image, pixel, Vec3::splat(shares.sum()), 0.01);
    }
}

#[test]
fn green_in_a_normal_map_tilts_the_surface_up_and_red_to_the_right() {
    for (texel, towards) in [([128, 218, 218, 255], Vec3::Y), ([218, 128, 218, 255], Vec3::X)] {
        let tilted =
            matt().with_texture(Slot::Normal, Texture::new(Image::from_fn([1, 1], |_, _| texel)));
        let [facing, grazed] = [towards, -towards].map(|side| {
            let sun = Transform::at(side + Vec3::Z).looking_at(Vec3::ZERO, Vec3::Z);
            linear(lit(tilted.clone(), Light::directional(PI), sun).pixel(16, 16)[0])
        });
        assert!((facing - 0.5).abs() < 0.02 && grazed < 0.01, "{facing} and {grazed}");
    }
}

#[test]
fn exposure_and_tone_maps_give_their_published_values() {
    let scene = scene_of(quad(1.0), glowing(Vec3::splat(0.25)));
    // Neutral takes 0.04 off below its knee. The others are the formulas at a grey of 0.5.
    let curves = [
        (ToneMap::Linear, 0.5),
        (ToneMap::Neutral, 0.46),
        (ToneMap::Aces, 0.5584),
        (ToneMap::Agx, 0.4252),
    ];
    with_renderer(|renderer| {
        for (tone_map, expected) in curves {
            let mut settings = plain();
            (settings.exposure, settings.tone_map) = (1.0, tone_map);
            let image = renderer.render(&scene, &square_on(), &settings, [4; 2]).unwrap();
            assert_shows(&image, [1, 1], Vec3::splat(expected));
        }
    });
}

#[test]
fn samples_measure_coverage_and_leave_no_dark_fringe() {
    let mut scene = Scene::new();
    // Its right edge covers a quarter of column 2.
    add(&mut scene, quad(2.0), glowing([1.0, 0.5, 0.0]), Transform::at([-1.875, 0.0, 0.0]));
    with_renderer(|renderer| {
        let mut settings = plain();
        settings.samples = 16;
        let image = renderer.render(&scene, &square_on(), &settings, [4; 2]).unwrap();
        assert_eq!([1, 2, 3].map(|x| image.pixel(x, 1)[3]), [255, 64, 0]);
        assert_shows(&image, [2, 1], [1.0, 0.5, 0.0]);

        (settings.background, settings.tone_map) =
            (Background::Color([1, 128, 254]), ToneMap::Aces);
        settings.dither = true;
        let image = renderer.render(&scene, &square_on(), &settings, [64; 2]).unwrap();
        assert!((0..64).all(|y| image.pixel(60, y) == [1, 128, 254, 255]));
    });
}
