//! Shadows and ambient occlusion against geometry.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use pyrolith_assets::{
    AlphaMode, Filter, HdrImage, Image, Lens, Light, Material, Slot, Texture, Transform, shapes,
};
use pyrolith_render::{PassContext, Point, Settings};
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

const SIZE: [u32; 2] = [100; 2];

/// How a still gets its shadow maps.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Maps {
    /// They are fitted to what a small picture shows.
    Fitted,
    /// They cover the frustum, as in a large picture or a window, and as for any user's pass.
    Planned,
}

/// For a kind of map and a pixel, the share of its light that shadows leave. It is `None` where there is
/// hardly any.
type Share = (Maps, [u32; 2], Option<f32>);

fn lit_shares(scene: &Scene, camera: Camera, settings: &Settings) -> (HdrImage, Vec<Share>) {
    with_renderer(|renderer| {
        let mut settings = settings.clone();
        settings.shadows = false;
        let without = renderer.render_linear(scene, &camera, &settings, SIZE).unwrap();
        settings.shadows = true;
        let mut shares = Vec::new();
        for maps in [Maps::Fitted, Maps::Planned] {
            if maps == Maps::Planned {
                renderer.passes_mut().add(Point::AfterOpaque, |_: &mut PassContext| Ok(()));
            }
            let with = renderer.render_linear(scene, &camera, &settings, SIZE).unwrap();
            shares.extend(pixels_of(&with).map(|at| {
                let (all, left) = (light_at(&without, at).x, light_at(&with, at).x);
                (maps, at, (all > 0.01).then(|| left / all))
            }));
        }
        (without, shares)
    })
}

/// The shares of the pixels that have any light, with both kinds of map.
fn shares_of_lit_pixels(scene: &Scene, camera: Camera) -> Vec<f32> {
    let lit =
        Vec::from_iter(lit_shares(scene, camera, &plain()).1.into_iter().filter_map(|own| own.2));
    assert!(lit.len() > 2000);
    lit
}

/// From just above the plane z = 0, so that whatever casts the shadow is behind the camera.
fn below_the_blocker(scale: f32) -> Camera {
    Camera::new(Transform::at(Vec3::Z * 0.5 * scale), Lens::orthographic(scale, 0.0, 9.0 * scale))
}

/// `in_shadow` gives how far inside the shadow a point of the plane is.
#[track_caller]
fn assert_shadow(scene: &Scene, scale: f32, settings: &Settings, in_shadow: impl Fn(Vec3) -> f32) {
    let (image, shares) = lit_shares(scene, below_the_blocker(scale), settings);
    for (maps, pixel, share) in shares {
        let inside = in_shadow(point_in(&image, pixel));
        let expected = f32::from(inside < 0.0);
        assert!(
            inside.abs() < 0.015 || share == Some(expected),
            "{maps:?} {scale}: {pixel:?} {share:?}"
        );
    }
}

#[test]
fn a_shadow_lies_where_geometry_puts_it_for_each_light_and_at_any_scale() {
    let from = Vec3::new(0.5, 0.25, 2.0);
    for (scale, rasterizer) in [1e-3, 1.0, 1e3].into_iter().zip(RASTERIZERS.into_iter().cycle()) {
        let candela = 4.0 * scale * scale;
        for light in
            [Light::directional(1.0), Light::point(candela), Light::spot(candela, 0.9, 1.0)]
        {
            let mut scene = scene_of(quad(1.2 * scale), lambert(1.0));
            add(&mut scene, quad(0.2 * scale), lambert(1.0), Transform::at(Vec3::Z * scale));
            scene.spawn(shining_from(from * scale)).with(light);
            assert_shadow(&scene, scale, &plain_with(rasterizer), |point| {
                let is_sun = light == Light::directional(1.0);
                let at_blocker = point + (if is_sun { from } else { from - point }) / 2.0;
                0.2 - at_blocker.truncate().abs().max_element()
            });
        }
    }
}

#[test]
fn a_mask_and_a_blended_surface_cast_their_shapes_and_glass_casts_none() {
    let mut holes = Texture::new(Image::from_fn([2, 1], |x, _| [255, 255, 255, 255 * x as u8]));
    (holes.sampling.magnify, holes.sampling.minify) = (Filter::Nearest, Filter::Nearest);
    let cases = [AlphaMode::Mask(0.5), AlphaMode::Blend].into_iter().zip(RASTERIZERS);
    for (mode, rasterizer) in cases {
        let mut scene = scene_of(quad(1.0), lambert(1.0));
        let cut = lambert(1.0).with_texture(Slot::BaseColor, holes.clone()).with_alpha_mode(mode);
        add(&mut scene, quad(0.5), cut, Transform::at(Vec3::Z));
        add(&mut scene, quad(1.0), Material::glass(Vec3::ONE, 0.0), Transform::at(Vec3::Z * 2.0));
        scene.spawn(Transform::IDENTITY).with(Light::directional(1.0));
        assert_shadow(&scene, 1.0, &plain_with(rasterizer), |p| {
            p.x.min(0.5 - p.abs().max_element())
        });
    }
}

#[test]
fn convex_surfaces_do_not_shade_themselves_and_a_wall_leaves_no_gap() {
    for scale in [1e-3, 1e3] {
        let camera = Camera::looking_at(Vec3::new(0.5, 1.0, 2.5) * scale, Vec3::ZERO);
        for light in [Light::directional(1.0), Light::point(16.0 * scale * scale)] {
            for shape in [shapes::sphere(scale), shapes::plane(3.0 * scale)] {
                let mut scene = scene_of(shape, lambert(1.0));
                scene.spawn(shining_from(Vec3::new(4.0, 0.6, 1.0) * scale)).with(light);
                assert!(
                    shares_of_lit_pixels(&scene, camera).iter().all(|&share| share > 0.98),
                    "{light:?}"
                );
            }
        }
        let mut scene = scene_of(quad(scale), lambert(1.0));
        let upright = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(FRAC_PI_2));
        add(&mut scene, quad(2.0 * scale), lambert(1.0), upright);
        scene.spawn(shining_from([1.0, 0.0, 1.0])).with(Light::directional(1.0));
        for (maps, [x, y], share) in lit_shares(&scene, below_the_blocker(scale), &plain()).1 {
            // A fitted map's texel is over half a pixel wide, so the pixel at the wall's foot is in its penumbra.
            let most = if maps == Maps::Fitted && x == 49 { 0.5 } else { 0.0 };
            let expected = if x < 50 { 0.0..=most } else { 1.0..=1.0 };
            assert!(expected.contains(&share.unwrap()), "{maps:?} {scale}: ({x}, {y}) {share:?}");
        }
    }
}

#[test]
fn cascades_keep_a_near_shadow_sharp_in_a_vast_scene_and_end_at_the_given_distance() {
    let mut scene = scene_of(quad(40.0), lambert(1.0));
    add(&mut scene, quad(0.4), lambert(1.0), Transform::at(Vec3::Z * 30.0));
    scene.spawn(Transform::IDENTITY).with(Light::directional(1.0));
    assert_shadow(&scene, 1.0, &plain(), |point| 0.4 - point.abs().max_element());
    let mut settings = plain();
    settings.shadow_distance = Some(0.4);
    assert_shadow(&scene, 1.0, &settings, |_| -1.0);
}

#[test]
fn a_rod_at_the_lens_and_a_horizon_leave_a_small_picture_its_shadows() {
    let mut scene = scene_of(shapes::plane(4000.0), lambert(1.0));
    add(&mut scene, shapes::plane(1.0), lambert(1.0), Transform::at(Vec3::Y * 9.0));
    let rod = shapes::cuboid(Vec3::new(0.004, 0.004, 1.0));
    add(&mut scene, rod, lambert(1.0), Transform::at([0.008, 1.196, 3.5]));
    scene.spawn(Transform::IDENTITY.looking_at(Vec3::NEG_Y, Vec3::Z)).with(Light::directional(1.0));
    let camera = Camera::looking_at([0.0, 1.2, 4.0], [0.0, 0.4, 0.0]);
    let [fx, fy, cx, cy] = camera.intrinsics(SIZE).unwrap();
    let mut shaded = 0;
    for (maps, [x, y], share) in lit_shares(&scene, camera, &plain()).1 {
        let ray = camera.rotation * Vec3::new((x as f32 - cx) / fx, (cy - y as f32) / fy, -1.0);
        let on_floor = camera.position - ray * (camera.position.y / ray.y);
        // The rod and its shadow are on the right.
        if maps == Maps::Fitted
            && x < 48
            && ray.y < 0.0
            && let Some(share) = share
        {
            let inside = 0.5 - on_floor.abs().max_element();
            assert!(inside.abs() < 0.12 || share == f32::from(inside < 0.0), "({x}, {y}) {share}");
            shaded += usize::from(share == 0.0);
        }
    }
    assert!(shaded > 40);
}

#[test]
fn the_ground_is_as_opaque_as_its_shadow_is_dark() {
    let mut scene = Scene::new();
    add(&mut scene, shapes::plane(1.0), lambert(1.0), Transform::at(Vec3::Y * 2.0));
    scene.spawn(shining_from(Vec3::Y)).with(Light::directional(3.0 * PI));
    let mut settings = surrounded_by(|_| Vec3::ONE);
    (settings.ground, settings.shadows) = (Some(0.0), true);
    let camera = Camera::new(shining_from(Vec3::Y), Lens::orthographic(1.0, 0.0, 9.0));
    let image = render(&scene, camera, &settings, [20; 2]);
    for [x, y] in pixels_of(&image) {
        let expected = if point_in(&image, [x, y]).abs().max_element() < 0.5 { 0.75 } else { 0.0 };
        let [r, _, _, alpha] = image.pixel(x, y);
        assert!(r == 0.0 && (alpha - expected).abs() < 0.01, "({x}, {y}) has alpha {alpha}");
    }
}

/// The foot of an endless wall sees half of the sky.
#[test]
fn ambient_occlusion_halves_the_light_in_a_corner_and_leaves_open_surfaces_alone() {
    let mut settings = surrounded_by(|_| Vec3::ONE);
    (settings.ambient_occlusion, settings.samples) = (true, 4);
    let camera = Camera::looking_at([0.0, 3.0, 3.0], Vec3::ZERO);
    for open in [shapes::plane(40.0), shapes::sphere(1.5)] {
        let image = render(&scene_of(open, lambert(0.1)), camera, &settings, [64; 2]);
        let solid = pixels_of(&image).filter(|&[x, y]| image.pixel(x, y)[3] == 1.0);
        solid.for_each(|pixel| assert_light(&image, pixel, Vec3::splat(0.1), 0.01));
    }
    let mut corner = scene_of(shapes::plane(40.0), lambert(0.1));
    add(&mut corner, quad(20.0), lambert(0.1), Transform::IDENTITY);
    let image = render(&corner, camera, &settings, [256; 2]);
    assert_light(&image, [128, 130], Vec3::splat(0.06), 0.2);
    assert_light(&image, [128, 200], Vec3::splat(0.1), 0.01);
}

#[test]
fn a_lamp_shines_out_of_its_bulb_but_not_through_a_one_sided_ceiling_from_any_distance() {
    for height in [2.0, 2000.0] {
        let mut scene = scene_of(quad(1.0), lambert(1.0));
        let facing_down = Transform::at(Vec3::Z).with_rotation(Quat::from_rotation_y(PI));
        add(&mut scene, quad(0.2), lambert(1.0), facing_down);
        add(
            &mut scene,
            shapes::sphere(0.1),
            lambert(1.0),
            Transform::at(Vec3::Z * 2.0).with_scale(Vec3::splat(f32::from(height == 2.0))),
        );
        scene.spawn(Transform::at(Vec3::Z * height)).with(Light::point(height * height));
        assert_shadow(&scene, 1.0, &plain(), |p| {
            0.2 * height / (height - 1.0) - p.abs().max_element()
        });
    }
}

#[test]
fn light_comes_through_a_closed_translucent_shape() {
    let wax = changed(lambert(1.0), |m| m.diffuse_transmission = 1.0);
    let mut scene = scene_of(shapes::sphere(0.9), wax);
    scene.spawn(shining_from(Vec3::NEG_Z)).with(Light::directional(1.0));
    assert!(shares_of_lit_pixels(&scene, square_on()).iter().all(|&share| share == 1.0));
}
