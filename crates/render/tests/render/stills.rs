//! Bloom, dithering and tiles.

use glam::Vec3;
use pyrolith_assets::{Light, Material, Transform, shapes};
use pyrolith_render::{Background, Channel, Request, Settings};
use pyrolith_scene::Camera;

use crate::support::*;

#[test]
fn bloom_spreads_light_and_adds_none() {
    let mut scene = scene_of(quad(1.0 / 32.0), glowing(Vec3::splat(100.0)));
    add(&mut scene, quad(1.0), glowing(Vec3::ZERO), Transform::at(Vec3::NEG_Z));
    let mut settings = plain();
    settings.bloom = true;
    let image = render(&scene, square_on(), &settings, [256; 2]);
    let total: f32 = image.pixels().iter().map(|pixel| pixel[0]).sum();
    assert!((total / 6400.0 - 1.0).abs() < 0.005, "{total}");
    let outwards = [134, 140, 150, 170].map(|x| image.pixel(x, 128)[0]);
    assert!(outwards.is_sorted_by(|a, b| a > b) && outwards[3] > 0.0, "{outwards:?}");

    settings.background = Background::Color([255; 3]);
    let lamp = scene_of(quad(0.1), glowing(Vec3::X * 100.0));
    let image = with_renderer(|r| r.render(&lamp, &square_on(), &settings, [64; 2]).unwrap());
    assert_eq!(image.pixel(37, 32), [255; 4]);
}

#[test]
fn dithering_shows_what_lies_between_two_levels() {
    let between = linear(100).midpoint(linear(101));
    let scene = scene_of(quad(1.0), glowing(Vec3::splat(between)));
    let mut settings = plain();
    settings.dither = true;
    let image = with_renderer(|r| r.render(&scene, &square_on(), &settings, [64; 2]).unwrap());
    let count = |level| image.pixels().iter().filter(|pixel| pixel[0] == level).count();
    assert!(count(100) + count(101) == 4096 && count(100).abs_diff(2048) < 400, "{}", count(100));
}

#[test]
fn tiles_leave_no_seams() {
    let mut scene = scene_of(shapes::plane(9.0), Material::dielectric([0.6, 0.5, 0.4], 0.5));
    add(&mut scene, shapes::cuboid([2.0, 1.0, 0.5]), lambert(0.8), Transform::at([0.5, 0.5, -1.0]));

    scene.spawn(Transform::at([1.0, 2.0, 1.0])).with(Light::point(9.0).with_range(5.0));
    scene.spawn(shining_from([-1.0, 1.0, 0.0])).with(Light::directional(1.0));
    let camera = Camera::looking_at([0.0, 1.5, 4.0], [0.0, 0.4, 0.0]);
    let mut settings = Settings::default();
    (settings.samples, settings.bloom, settings.background) = (2, true, Background::Environment);

    let difference = |a: [u8; 4], b: [u8; 4]| (0..4).map(|i| a[i].abs_diff(b[i])).max().unwrap();
    with_renderer(|renderer| {
        let mut draw = |scene: &_, tile_size, ambient_occlusion| {
            (settings.tile_size, settings.ambient_occlusion) = (tile_size, ambient_occlusion);
            renderer.render(scene, &camera, &settings, [500, 300]).unwrap()
        };
        let (whole, tiled) = (draw(&scene, 512, false), draw(&scene, 256, false));
        let pairs = whole.pixels().iter().zip(tiled.pixels());
        assert!(pairs.filter(|(a, b)| difference(**a, **b) > 4).count() < 30);

        // Occlusion and frosted glass depend on the size of the tiles, so look for seams directly.
        let frosted = Material::glass(Vec3::ONE, 0.35);
        add(&mut scene, shapes::sphere(0.6), frosted, Transform::at([-0.3, 0.6, 0.5]));
        let image = draw(&scene, 256, true);
        let step_before = |x: u32| {
            let steps = (0..300).map(|y| difference(image.pixel(x - 1, y), image.pixel(x, y)));
            steps.map(f32::from).sum::<f32>()
        };
        for seam in [224, 448] {
            assert!(step_before(seam) < 1.3 * step_before(seam - 1).max(step_before(seam + 1)));
        }
    });
}

/// Asking for the light too puts the display pass between shading and the picture.
#[test]
fn shading_that_writes_the_picture_itself_gives_what_the_display_pass_does() {
    let mut scene = scene_of(shapes::sphere(0.7), Material::dielectric([0.9, 0.4, 0.2], 0.3));
    add(&mut scene, shapes::torus(0.9, 0.1), glowing([3.0, 1.0, 0.2]), Transform::IDENTITY);
    let camera = Camera::looking_at([1.0, 1.0, 2.5], Vec3::ZERO);
    let mut channels =
        vec![Channel::Color, Channel::Depth, Channel::Normal, Channel::Id, Channel::BaseColor];
    let fused = Request::new([40, 30], channels.clone());
    channels.push(Channel::Linear);
    let separate = Request::new([40, 30], channels);
    with_renderer(|renderer| {
        for background in [Background::default(), Background::Environment, Background::Transparent]
        {
            let mut settings = Settings::default();
            (settings.samples, settings.background) = (1, background);
            let [a, b] = [&fused, &separate]
                .map(|own| renderer.capture(&scene, camera, &settings, own).unwrap());
            let levels = [&a, &b].map(|own| own.read::<u8>(Channel::Color).unwrap());
            assert!(levels[0].iter().zip(&levels[1]).all(|(a, b)| a.abs_diff(*b) <= 1));
            assert_eq!(a.read::<u32>(Channel::Id).unwrap(), b.read::<u32>(Channel::Id).unwrap());
            for channel in [Channel::Depth, Channel::Normal, Channel::BaseColor] {
                let values = [&a, &b].map(|own| own.read::<f32>(channel).unwrap());
                assert!(values[0].iter().zip(&values[1]).all(|(a, b)| (a - b).abs() < 1e-4));
            }
        }
    });
}
