//! The path tracer against maths.

use std::f32::consts::PI;

use glam::{Quat, Vec3, Vec4};
use pyrolith_assets::{
    AlphaMode, Geometry, HdrImage, Lens, Light, Material, MaterialShader, Mesh, MorphTarget,
    Transform, Vertices, shapes,
};
use pyrolith_render::{Background, Channel, Error, PathSampling, Request, Viewport};
use pyrolith_scene::{Camera, MorphWeights, Scene};

use crate::support::*;

fn white(roughness: f32, change: impl FnOnce(&mut Material)) -> Material {
    changed(Material::dielectric(Vec3::ONE, roughness), change)
}

#[test]
fn white_things_vanish_in_a_white_furnace() {
    let materials = [
        white(1.0, |m| m.specular = 0.0),
        white(0.0, |_| {}),
        white(0.5, |_| {}),
        white(0.2, |m| m.metallic = 1.0),
        white(1.0, |m| m.metallic = 1.0),
        white(0.6, |m| (m.clearcoat, m.clearcoat_roughness) = (1.0, 0.1)),
        white(0.8, |m| (m.sheen_color, m.sheen_roughness) = (Vec3::ONE, 0.6)),
        white(0.5, |m| m.diffuse_transmission = 0.5),
        white(0.4, |m| m.transmission = 1.0),
        white(0.0, |m| (m.transmission, m.thickness) = (1.0, 1.0)),
        white(0.5, |m| (m.transmission, m.thickness) = (1.0, 1.0)),
        white(0.0, |m| (m.transmission, m.thickness, m.dispersion) = (1.0, 1.0, 5.0)),
    ];
    // All in one scene, and so in one pipeline. They do not disturb each other.
    let (mut scene, ball) = (Scene::new(), pyrolith_assets::Handle::new(shapes::sphere(1.0)));
    let place = |index: usize| Vec3::X * 10.0 * index as f32;
    for (index, material) in materials.iter().enumerate() {
        scene.spawn(Transform::at(place(index))).with(Mesh::new(&ball, material.clone()));
    }
    let mut settings = traced(surrounded_by(|_| Vec3::ONE), 128);
    settings.path.bounces = 200;
    settings.background = Background::Environment;
    with_renderer(|renderer| {
        for index in 0..materials.len() {
            let mut camera = close_up(0.7);
            camera.position += place(index);
            let found = mean(&renderer.render_linear(&scene, &camera, &settings, [12; 2]).unwrap());
            assert!(found.abs_diff_eq(Vec4::ONE, 0.01), "material {index}: {found}");
        }
    });
}

#[test]
fn a_closed_room_reaches_its_emission_over_one_less_its_albedo_at_any_scale() {
    let (albedo, emission) = (Vec3::new(0.2, 0.5, 0.8), Vec3::new(0.9, 0.6, 0.3));
    let wall = changed(lambert(1.0), |m| m.base_color = albedo.extend(1.0))
        .with_emissive(emission)
        .with_double_sided(true);
    let mut settings = traced(plain(), 256);
    with_renderer(|renderer| {
        for (scale, away) in [(1.0, 0.0), (1e-6, 0.0), (1e6, 0.0), (1.0, 1e5)] {
            let (mut scene, center) = (Scene::new(), Vec3::splat(away));
            let place = Transform::at(center)
                .with_scale([scale, -2.0 * scale, scale])
                .with_rotation(Quat::from_rotation_x(0.4));
            add(&mut scene, shapes::cuboid([2.0; 3]), wall.clone(), place);
            let camera = Camera::new(Transform::at(center), Lens::perspective(1.0, scale * 1e-3));
            for (bounces, expected) in
                [(100, emission / (1.0 - albedo)), (1, emission * (1.0 + albedo))]
            {
                settings.path.bounces = bounces;
                assert_near(
                    mean(&renderer.render_linear(&scene, &camera, &settings, [12; 2]).unwrap()),
                    expected,
                    0.01,
                );
            }
        }
    });
}

#[test]
fn aiming_at_lights_and_bouncing_into_them_converge_to_the_same_picture() {
    let mut scene = scene_of(quad(3.0), Material::dielectric([0.7, 0.5, 0.3], 0.6));
    add(
        &mut scene,
        shapes::sphere(0.5),
        Material::metal([0.9, 0.8, 0.7], 0.8),
        Transform::at([0.3, 0.0, 0.5]),
    );
    let translucent = changed(glowing([4.0, 0.0, 2.0]), |m| {
        (m.base_color.w, m.alpha_mode) = (0.5, AlphaMode::Blend)
    });
    add(
        &mut scene,
        shapes::cuboid([1.0, 2.0, 0.3]),
        glowing([0.0, 3.0, 3.0]),
        Transform::at([-1.8, 0.0, 1.0]),
    );
    add(
        &mut scene,
        quad(0.5),
        translucent,
        Transform::at([1.0, 1.8, 1.2])
            .looking_at([2.0, 3.3, 2.2], Vec3::Z)
            .with_scale([2.0, 1.0, 1.0]),
    );
    let mut settings = traced(
        surrounded_by(|d| Vec3::splat(0.1) + Vec3::new(2.0, 1.0, 0.0) * d.x.max(0.0).powi(4)),
        32768,
    );
    with_renderer(|renderer| {
        let [both, lights, materials] =
            [PathSampling::Combined, PathSampling::Lights, PathSampling::Materials].map(
                |sampling| {
                    settings.path.sampling = sampling;
                    renderer.render_linear(&scene, &square_on(), &settings, [4; 2]).unwrap()
                },
            );
        for other in [lights, materials] {
            assert!(other.pixels() != both.pixels());
            assert_near(mean(&other), mean(&both).truncate(), 0.01);
            pixels_of(&both).for_each(|at| {
                assert_near(other.pixel(at[0], at[1]).into(), light_at(&both, at), 0.05)
            });
        }
    });
}

#[test]
fn glass_absorbs_by_its_depth_and_reflects_as_fresnel_says() {
    let glass = white(0.0, |m| {
        (m.transmission, m.thickness) = (1.0, 9.0);
        (m.attenuation_color, m.attenuation_distance) = (Vec3::new(1.0, 0.5, 0.1), 1.0);
    });
    let mut scene = scene_of(shapes::cuboid([4.0, 4.0, 2.0]), glass);
    add(&mut scene, quad(9.0), Material::unlit(Vec3::ONE), Transform::at([0.0, 0.0, -3.0]));
    // Two surfaces that each reflect 4%, with all the passes between them.
    let once = Vec3::new(1.0, 0.25, 0.01);
    let expected = 0.96 * 0.96 * once / (1.0 - 0.0016 * once * once);
    assert_near(
        mean(&render(&scene, close_up(0.2), &traced(plain(), 256), [8; 2])),
        expected,
        0.005,
    );
}

#[test]
fn punctual_light_is_the_rasterizers_and_holes_blending_and_glass_let_it_through() {
    let edge = "float coverage(Spot spot) { return step(0.0, spot.position.y); }";
    let masked = lambert(0.0)
        .with_alpha_mode(AlphaMode::Mask(0.5))
        .with_shader(MaterialShader::from_text("edge.glsl", edge));
    let painted = "void surface(Spot spot, inout Surface s) { s.base_color = vec3(0.5); }";
    let floor = lambert(1.0).with_shader(MaterialShader::from_text("paint.glsl", painted));
    let blended =
        changed(lambert(0.0), |m| (m.base_color.w, m.alpha_mode) = (0.75, AlphaMode::Blend));
    let mut scene = scene_of(quad(1.0), floor);
    // Out of view, and between the sun and one column of pixels each.
    for (column, material) in
        [(0.0, masked), (1.0, blended), (2.0, Material::glass([1.0, 0.5, 0.0], 0.0))]
    {
        add(
            &mut scene,
            quad(1.0),
            material,
            Transform::at([column / 2.0 - 0.75 + 3.0, 0.0, 3.0]).with_scale([0.25, 1.0, 1.0]),
        );
    }
    scene.spawn(shining_from([1.0, 0.0, 1.0])).with(Light::directional(PI * 2f32.sqrt() * 2.0));
    let mut settings = traced(plain(), 2048);
    settings.path.bounces = 1;
    with_renderer(|renderer| {
        let image = renderer.render_linear(&scene, &square_on(), &settings, [4; 2]).unwrap();
        for (pixel, expected) in [
            ([0, 0], [0.0; 3]),
            ([0, 3], [1.0; 3]),
            ([2, 1], [0.96, 0.48, 0.0]),
            ([3, 1], [1.0; 3]),
        ] {
            assert_light(&image, pixel, expected, 0.01);
        }
        assert_light(&image, [1, 1], [0.25; 3], 0.12);

        let mut scene = scene_of(quad(1.0), Material::dielectric([0.8, 0.4, 0.2], 0.5));
        for index in 0..70u8 {
            let place = Transform::at([
                f32::from(index % 10) / 5.0 - 1.0,
                f32::from(index / 10) / 4.0 - 1.0,
                1.0,
            ]);
            scene.spawn(place).with(if index % 2 == 0 {
                Light::point(0.1).with_range(1.5)
            } else {
                Light::spot(0.2, 0.2, 0.7)
            });
        }
        let [paths, raster] = [&settings, &plain()]
            .map(|s| renderer.render_linear(&scene, &close_up(0.01), s, [2; 2]).unwrap());
        assert_near(mean(&paths), mean(&raster).truncate(), 0.01);
    });
}

#[test]
fn a_lamp_behind_several_panes_is_counted_once() {
    let mut scene =
        scene_of(quad(3.0), white(0.5, |m| m.transmission = 1.0).with_double_sided(true));
    scene.spawn(Transform::at([0.0, 0.0, -9.0])).with(Light::point(10.0));
    let settings = traced(plain(), 1024);
    with_renderer(|renderer| {
        let mut light = |scene: &Scene| {
            mean(&renderer.render_linear(scene, &close_up(0.01), &settings, [2; 2]).unwrap()).x
        };
        let alone = light(&scene);
        let second = white(0.5, |m| m.transmission = 1.0).with_double_sided(true);
        add(&mut scene, quad(3.0), second, Transform::at([0.0, 0.0, -0.1]));
        // A second frosted pane only spreads the light further.
        let behind_both = light(&scene);
        assert!(0.1 * alone < behind_both && behind_both < 0.8 * alone, "{alone} {behind_both}");
    });
}

#[test]
fn a_solid_that_is_squashed_flat_does_not_shade_itself() {
    let settings = traced(surrounded_by(|_| Vec3::ONE), 16);
    with_renderer(|renderer| {
        for turn in [0.0, 0.4] {
            let place = Transform::IDENTITY
                .with_scale([1.0, 1.0, 0.0])
                .with_rotation(Quat::from_rotation_x(turn));
            let mut scene = Scene::new();
            add(&mut scene, shapes::cuboid([4.0; 3]), lambert(0.5), place);
            let image = renderer.render_linear(&scene, &close_up(0.5), &settings, [8; 2]).unwrap();
            assert_near(mean(&image), [0.5; 3], 0.02);
        }
    });
}

#[test]
fn frames_add_up_to_the_still_and_start_again_on_a_change() {
    let corners = [[-3.0, -3.0, 0.0], [0.0, -3.0, 0.0], [0.0, 9.0, 0.0]];
    let vertices = Vertices::new(corners).with_morph_target(MorphTarget::new([Vec3::X; 3]));
    let mut scene = scene_of(Geometry::new(vertices, &[[0, 1, 2]]).unwrap(), lambert(0.5));
    let sail = scene.entities()[0];
    // It faces away, and is not seen.
    add(
        &mut scene,
        quad(0.2),
        lambert(0.5),
        Transform::at(Vec3::Z).with_rotation(Quat::from_rotation_y(PI)),
    );
    let mut settings = traced(surrounded_by(|d| d.abs()), 5);
    let size = [8; 2];
    with_renderer(|renderer| {
        let mut viewport = Viewport::new(size);
        for weight in [0.0, 0.5, -0.25] {
            scene.insert(sail, MorphWeights(vec![weight])).unwrap();
            let mut frames = 0;
            while !viewport.shows(&scene, &square_on(), &settings) {
                renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
                frames += 1;
            }
            let request = Request::new(size, [Channel::Color, Channel::Linear, Channel::Id]);
            let still = renderer.capture(&scene, square_on(), &settings, &request).unwrap();
            assert_eq!((frames, renderer.read(&viewport).unwrap()), (5, still.color().unwrap()));
            assert_eq!(mean(&still.linear().unwrap()).w, (1.0 + weight) / 2.0);
            assert_eq!(
                still.read::<u32>(Channel::Id).unwrap().iter().sum::<u32>() as f32,
                32.0 * (1.0 + weight)
            );
        }
        settings.path.seed = 1;
        assert_ne!(
            renderer.read(&viewport).unwrap(),
            renderer.render(&scene, &square_on(), &settings, size).unwrap()
        );
    });
}

#[test]
fn a_lens_blurs_an_edge_over_its_circle_of_confusion() {
    let mut scene = Scene::new();
    add(&mut scene, quad(9.0), Material::unlit(Vec3::ONE), Transform::at([9.0, 0.0, -2.0]));
    // At its distance a pixel is 0.01 wide.
    let camera = Camera::new(Transform::IDENTITY, Lens::perspective(2.0 * 0.0025f32.atan(), 0.01));
    let mut settings = traced(plain(), 1024);
    (settings.path.aperture, settings.path.focus_distance) = (0.2, Some(1.0));
    let image = with_renderer(|renderer| {
        renderer.render_linear(&scene, &camera, &settings, [32, 1]).unwrap()
    });
    for x in 0..32 {
        // The share of a disc, 10 pixels in radius, that lies beyond a line.
        let t = ((x as f32 - 15.5) / 10.0).clamp(-1.0, 1.0);
        let expected = 0.5 + (t * (1.0 - t * t).sqrt() + t.asin()) / PI;
        assert!((image.pixel(x, 0)[3] - expected).abs() < 0.01, "{x}");
    }
}

#[test]
fn the_denoiser_brings_few_samples_close_to_many() {
    let mut scene = scene_of(quad(1.0), lambert(0.8));
    add(&mut scene, shapes::sphere(0.4), lambert(0.3), Transform::at([0.0, 0.0, 0.4]));
    let settings = surrounded_by(|d| Vec3::splat(0.2 + 2.0 * d.x.max(0.0).powi(2)));
    with_renderer(|renderer| {
        let mut render = |samples, denoise| {
            let mut settings = traced(settings.clone(), samples);
            settings.path.denoise = denoise;
            renderer.render_linear(&scene, &square_on(), &settings, [48; 2])
        };
        let denoised = match render(2, true) {
            Err(Error::Denoiser(cause)) if cause.contains("Install it") => {
                return pyrolith_testing::notice(
                    "Open Image Denoise is not installed, so only its absence is tested",
                );
            }
            denoised => denoised.unwrap(),
        };
        let [noisy, many] = [2, 128].map(|samples| render(samples, false).unwrap());
        let error = |image: &HdrImage| {
            pixels_of(image)
                .map(|at| light_at(image, at).distance(light_at(&many, at)))
                .sum::<f32>()
        };
        assert!(
            error(&denoised) < error(&noisy) / 3.0,
            "{} and {}",
            error(&denoised),
            error(&noisy)
        );
    });
}

/// The library would choose its scale for each tile by that tile's brightness, and so treat the left
/// side of the picture by what is on the right.
#[test]
fn a_denoised_tile_does_not_depend_on_how_bright_its_far_side_is() {
    let mut settings = traced(surrounded_by(|d| Vec3::splat(0.02 + d.x.max(0.0).powi(8))), 1);
    (settings.path.denoise, settings.path.bounces, settings.tile_size) = (true, 1, 256);
    let camera = Camera::new(
        Transform::at([0.0, 0.0, 5.0]),
        pyrolith_assets::Lens::orthographic(0.05, 0.0, 9.0),
    );
    with_renderer(|renderer| {
        let mut render = |glow: f32| {
            let mut scene = scene_of(quad(1.0), lambert(0.8));
            add(
                &mut scene,
                quad(0.2),
                Material::unlit(Vec3::splat(glow)),
                Transform::at([0.2, 0.0, 1e-4]),
            );
            renderer.render_linear(&scene, &camera, &settings, [320, 32])
        };
        let dark = match render(1e-4) {
            Err(Error::Denoiser(cause)) if cause.contains("Install it") => return,
            dark => dark.unwrap(),
        };
        let bright = render(1e3).unwrap();
        for y in 0..32 {
            assert_light(&bright, [8, y], light_at(&dark, [8, y]), 1e-3);
        }
    });
}
