//! Splats among opaque surfaces, layers and lights.

use glam::{Affine3A, DVec3, Quat, Vec3};
use pyrolith_assets::{AlphaMode, Light, Material, SplatCloud, Transform, shapes, srgb};
use pyrolith_render::{Metering, Point, Settings, ToneMap, Viewport};
use pyrolith_scene::Scene;

use super::*;

const SIDE: [u32; 2] = [32; 2];

#[track_caller]
fn assert_levels(image: &Image, [x, y]: [u32; 2], expected: impl Into<Vec3>, tolerance: f32) {
    let (found, expected) = (Vec3::from_slice(&image.pixel(x, y).map(f32::from)), expected.into());
    assert!(
        found.abs_diff_eq(255.0 * expected, tolerance),
        "{found} rather than {}",
        255.0 * expected
    );
}

fn untoned() -> Settings {
    let mut settings = over_black();
    (settings.tone_map, settings.shadows) = (ToneMap::Linear, false);
    settings
}

fn unlit(color: Vec3, alpha: f32) -> Material {
    changed(Material::dielectric(color, 1.0), |material| {
        (material.base_color.w, material.unlit) = (alpha, true);
        material.alpha_mode = if alpha < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
    })
}

#[test]
fn a_cube_half_inside_a_cloud_hides_the_splats_behind_it_and_is_veiled_by_those_before_it() {
    let mut cloud = random_cloud(7, 1500, 0, 0.0);
    cloud.scales.fill(Vec3::splat(0.03));
    let mut before = cloud.clone();
    for (opacity, position) in before.opacities.iter_mut().zip(&cloud.positions) {
        *opacity *= f32::from(position.z > 0.0);
    }
    let mut scene = scene_of_cloud(&cloud);
    add(
        &mut scene,
        shapes::cuboid([2.0; 3]),
        unlit(Vec3::Y, 1.0),
        Transform::at([-1.0, 0.0, -1.0]),
    );
    let [all, before] = [&cloud, &before]
        .map(|own| reference::draw(&[(own, Affine3A::IDENTITY)], &square_on(), [64; 2]));
    let expected = (0..64 * 64).map(|at| match at % 64 {
        ..32 => before[at].truncate() + DVec3::Y * (1.0 - before[at].w),
        _ => all[at].truncate(),
    });
    with_renderer(|renderer| {
        for (rasterizer, samples) in RASTERIZERS.into_iter().zip([4, 1]) {
            let mut settings = untoned();
            (settings.rasterizer, settings.samples) = (rasterizer, samples);
            let image = renderer.render(&scene, &square_on(), &settings, [64; 2]).unwrap();
            assert_matches(&image, expected.clone());
        }
    });
}

#[test]
fn a_flat_splat_crosses_a_surface_where_its_plane_does() {
    let tilted = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(0.5));
    let camera = Camera::looking_at([0.0, 0.0, 3.0], [0.0; 3]);
    // The splat's centre may be far outside the picture.
    let cases = [(1.0, 0.0), (0.999, 0.0), (1.0, 9.0), (0.999, 9.0)];
    with_renderer(|renderer| {
        for (alpha, aside) in cases {
            let mut scene = scene_of(quad(2.0), unlit(Vec3::Y, alpha));
            let mut cloud = sheet(0.0, Vec3::X, 1.0);
            cloud.positions[0].x = aside;
            add_cloud(&mut scene, &cloud, tilted);
            for mut settings in both_integrators(untoned(), 2) {
                settings.samples = 1;
                let image = renderer.render(&scene, &camera, &settings, SIDE).unwrap();
                assert_levels(&image, [15, 16], Vec3::X, 1.0);
                assert_levels(&image, [16, 16], Vec3::Y, 1.0);
            }
        }
    });
}

#[test]
fn blended_surfaces_and_splats_take_their_shares_in_the_order_of_depth() {
    let mut scene = scene_of(quad(2.0), unlit(Vec3::Y, 0.5));
    add(&mut scene, quad(2.0), unlit(Vec3::Y, 0.25), Transform::at(Vec3::Z * -2.0));
    add(&mut scene, quad(2.0), unlit(Vec3::Y, 1.0), Transform::at(Vec3::Z * -4.0));
    for (z, color, opacity) in [(1.0, Vec3::X, 0.2), (-1.0, Vec3::Z, 0.5), (-3.0, Vec3::X, 0.4)] {
        add_cloud(&mut scene, &sheet(z, color, opacity), Transform::IDENTITY);
    }
    let (red, blue) = (0.2 + 0.8 * 0.5 * 0.5 * 0.75 * 0.4, 0.8 * 0.5 * 0.5);
    with_renderer(|renderer| {
        for settings in both_integrators(untoned(), 2) {
            let image = renderer.render(&scene, &square_on(), &settings, SIDE).unwrap();
            assert_levels(&image, [9, 20], [red, 1.0 - red - blue, blue], 1.0);
        }
    });
}

#[test]
fn splats_keep_about_their_colour_through_clear_glass_and_users_passes() {
    let color = Vec3::new(0.7, 0.4, 0.25);
    let mut scene = scene_of_cloud(&sheet(-1.0, color, 1.0));
    let clear = changed(Material::glass(Vec3::ONE, 0.0), |glass| glass.ior = 1.0);
    add(&mut scene, quad(1.0), clear, Transform::at(Vec3::NEG_X));
    with_renderer(|renderer| {
        let image = renderer.render(&scene, &square_on(), &over_black(), SIDE).unwrap();
        assert_levels(&image, [24, 16], color, 1.0);
        assert_levels(&image, [8, 16], color, 3.0);
        renderer.passes_mut().add(Point::BeforeDisplay, filter("c.rgb = c.bgr"));
        let image = renderer.render(&scene, &square_on(), &over_black(), SIDE).unwrap();
        assert_levels(&image, [24, 16], [color.z, color.y, color.x], 3.0);
    });
}

#[test]
fn splats_lose_the_share_of_light_that_a_mesh_keeps_from_them() {
    let mut scene = scene_of_cloud(&sheet(0.0, Vec3::splat(0.8), 1.0));
    // The caster is outside the picture, and its shadow falls on the left half.
    add(&mut scene, shapes::cuboid([0.5; 3]), lambert(1.0), Transform::at([-2.5, 0.0, 2.0]));
    scene.spawn(shining_from([-1.0, 0.0, 1.0])).with(Light::directional(3.0));
    scene.spawn(shining_from([1.0, 0.0, 1.0])).with(Light::directional(1.0));
    let mut settings = plain();
    settings.shadows = true;
    let shaded = Vec3::splat(srgb::encode(srgb::decode(0.8) / 4.0));
    with_renderer(|renderer| {
        // A small still has fitted maps, and a viewport planned ones.
        let mut viewport = Viewport::new(SIDE);
        renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
        let stills = both_integrators(settings, 1)
            .map(|settings| renderer.render(&scene, &square_on(), &settings, SIDE).unwrap());
        for image in stills.into_iter().chain([renderer.read(&viewport).unwrap()]) {
            assert_levels(&image, [8, 16], shaded, 1.0);
            assert_levels(&image, [24, 16], Vec3::splat(0.8), 1.0);
            assert_levels(&image, [8, 3], Vec3::splat(0.8), 1.0);
        }
    });
}

#[test]
fn the_edge_of_a_mesh_before_splats_settles_with_no_background_in_it() {
    let mut scene = scene_of_cloud(&sheet(-1.0, Vec3::X, 1.0));
    add(&mut scene, shapes::sphere(0.7), unlit(Vec3::Y, 1.0), Transform::IDENTITY);
    let mut settings = untoned();
    settings.background = Background::Color([0, 0, 255]);
    with_renderer(|renderer| {
        let path_traced =
            renderer.render(&scene, &square_on(), &traced(settings.clone(), 16), SIDE);
        let in_real_time = [1.0, 0.5].map(|scale| {
            settings.render_scale = scale;
            let mut viewport = Viewport::new(SIDE);
            while !viewport.is_settled() {
                renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
            }
            renderer.read(&viewport).unwrap()
        });
        for image in in_real_time.into_iter().chain([path_traced.unwrap()]) {
            assert!(image.pixels().iter().all(|pixel| pixel[2] < 4));
            assert!(image.pixels().iter().filter(|pixel| pixel[0].min(pixel[1]) > 40).count() > 20);
            assert_levels(&image, [2, 2], Vec3::X, 1.0);
            assert_levels(&image, [16, 16], Vec3::Y, 1.0);
        }
    });
}

#[test]
fn a_dark_capture_does_not_change_the_exposure_of_a_mesh_in_it() {
    let mut scene = scene_of(quad(0.3), lambert(0.5));
    scene.spawn(shining_from(Vec3::Z)).with(Light::directional(300.0));
    let mut settings = over_black();
    settings.metering = Metering::Auto;
    with_renderer(|renderer| {
        let mut exposure = |scene: &Scene| {
            let request = Request::new(SIDE, [Channel::Color]);
            renderer.capture(scene, square_on(), &settings, &request).unwrap().exposure()
        };
        let alone = exposure(&scene);
        let dark: SplatCloud = sheet(-1.0, Vec3::splat(0.02), 1.0);
        scene.spawn(Transform::IDENTITY).with(Mesh::splats(dark).unwrap());
        assert!(alone < -4.0);
        assert_eq!(exposure(&scene), alone);
    });
}

#[test]
fn a_floor_does_not_shade_the_splats_that_lie_on_it() {
    let mut scene = scene_of(quad(9.0), lambert(0.5));
    add_cloud(&mut scene, &sheet(0.005, Vec3::splat(0.8), 1.0), Transform::IDENTITY);
    scene.spawn(shining_from([1.0, 0.4, 0.3])).with(Light::directional(3.0));
    let mut settings = plain();
    settings.shadows = true;
    let camera = Camera::looking_at([0.5, -1.5, 3.0], [0.0; 3]);
    let image = with_renderer(|own| own.render(&scene, &camera, &settings, SIDE).unwrap());
    assert!(image.pixels().iter().all(|pixel| pixel[0].abs_diff(204) <= 1));
}
