//! Temporal anti-aliasing and upscaling.

use glam::{Affine3A, Vec3, Vec4};
use pyrolith_assets::{Geometry, Image, Material, Slot, Texture, Transform, shapes};
use pyrolith_render::{Point, Viewport};
use pyrolith_scene::{Outlined, Scene, Skin};

use crate::support::*;

fn mean_difference(a: &Image, b: &Image) -> f32 {
    let levels = a.pixels().as_flattened().iter().zip(b.pixels().as_flattened());
    levels.map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / (4 * a.pixels().len()) as f32
}

#[test]
fn frames_of_a_still_scene_settle_on_the_coverage_of_a_still() {
    let scene = scene_of(shapes::sphere(0.8), glowing(Vec3::ONE));
    let mut settings = plain();
    settings.samples = 16;
    with_renderer(|renderer| {
        let mut viewport = Viewport::new([32; 2]);
        for _ in 0..16 {
            assert!(!viewport.is_settled());
            renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
        }
        assert!(viewport.is_settled());
        let still = renderer.render(&scene, &square_on(), &settings, [32; 2]).unwrap();
        let settled = renderer.read(&viewport).unwrap();
        assert!(settled.pixels().iter().zip(still.pixels()).all(|(a, b)| a[3].abs_diff(b[3]) <= 2));
    });
}

/// Noise in front of noise, behind a still pane, where clamping to the neighbours cannot hide a wrong motion vector.
#[test]
fn what_moves_by_its_transform_its_skin_or_the_camera_does_not_smear() {
    let mut random = fastrand::Rng::with_seed(14);
    let noise =
        Texture::new(Image::from_fn([16; 2], |_, _| [random.u8(..), random.u8(..), 99, 255]));
    let speckled = glowing(Vec3::ONE).with_texture(Slot::Emissive, noise);
    let card = quad(0.5).vertices().clone();
    let card = card.with_joints([[0; 4]; 4], [Vec4::X; 4]);
    let triangles: Vec<_> =
        quad(0.5).triangles().map(|corners| corners.map(|i| i as u32)).collect();
    let mut settings = plain();
    settings.samples = 16;

    for mover in ["transform", "skin", "camera"] {
        let mut scene = Scene::new();
        add(&mut scene, quad(2.0), speckled.clone(), Transform::at(Vec3::NEG_Z));
        add(&mut scene, quad(2.0), Material::glass(Vec3::ONE, 0.0), Transform::at(Vec3::Z));
        let geometry = Geometry::new(card.clone(), &triangles).unwrap();
        let mut moved = add(&mut scene, geometry, speckled.clone(), Transform::IDENTITY);
        if mover == "skin" {
            // The second joint carries it, so that only its vertices move.
            let joints = [(); 2].map(|_| scene.spawn(Transform::IDENTITY).id());
            let mut carried = card.clone();
            carried.joint_sets[0].fill([1; 4]);
            let mesh = pyrolith_assets::Mesh::new(
                Geometry::new(carried, &triangles).unwrap(),
                speckled.clone(),
            );
            scene.insert(moved, mesh).unwrap();
            scene.insert(moved, Skin::new(joints.into(), vec![Affine3A::IDENTITY; 2])).unwrap();
            moved = joints[1];
        }
        with_renderer(|renderer| {
            let (mut viewport, mut camera) = (Viewport::new([96; 2]), square_on());
            for frame in 0..20 {
                let place = Vec3::new(0.043, 0.02, 0.0) * (frame - 10) as f32;
                match mover {
                    "camera" => camera.position = square_on().position + place,
                    _ => scene.set_transform(moved, Transform::at(place)).unwrap(),
                }
                renderer.draw(&scene, &camera, &settings, &mut viewport).unwrap();
            }
            let still = renderer.render(&scene, &camera, &settings, [96; 2]).unwrap();
            let difference = mean_difference(&renderer.read(&viewport).unwrap(), &still);
            assert!(difference < 1.5, "{mover}: {difference}");
        });
    }
}

/// Doubles the sides of a picture, bilinearly.
fn enlarged(picture: &Image) -> Image {
    let size = picture.size();
    Image::from_fn(size.map(|side| 2 * side), |x, y| {
        let [xs, ys] = [(x, size[0]), (y, size[1])]
            .map(|(at, side)| [(at / 2, 0.75), ((at / 2 + 2 * (at % 2)).clamp(1, side) - 1, 0.25)]);
        let texel = |x, y| Vec4::from(picture.pixel(x, y).map(f32::from));
        let taps = xs.iter().flat_map(|&(x, u)| ys.map(|(y, v)| texel(x, y) * u * v));
        taps.sum::<Vec4>().round().to_array().map(|level| level as u8)
    })
}

#[test]
fn half_the_size_is_upscaled_far_closer_to_the_full_picture_than_it_is_enlarged() {
    let mut random = fastrand::Rng::with_seed(19);
    let noise =
        Texture::new(Image::from_fn([32; 2], |_, _| [random.u8(..), random.u8(..), 99, 255]));
    let scene = scene_of(quad(2.0), glowing(Vec3::ONE).with_texture(Slot::Emissive, noise));
    let mut settings = plain();
    (settings.samples, settings.render_scale) = (16, 0.5);
    with_renderer(|renderer| {
        // These are 6 dB at rest, and 3 dB in motion.
        for (speed, most) in [(0.0, 0.5), (0.02, 0.5f32.sqrt())] {
            let (mut viewport, mut camera) = (Viewport::new([64; 2]), square_on());
            for _ in 0..40 {
                camera.position += Vec3::new(1.0, 0.4, 0.0) * speed;
                renderer.draw(&scene, &camera, &settings, &mut viewport).unwrap();
            }
            let [full, half] = [64, 32]
                .map(|side| renderer.render(&scene, &camera, &settings, [side; 2]).unwrap());
            let errors = [renderer.read(&viewport).unwrap(), enlarged(&half)]
                .map(|picture| mean_difference(&picture, &full));
            assert!(errors[0] < errors[1] * most, "{speed}: {errors:?}");
        }
    });
}

#[test]
fn outlines_and_users_passes_follow_an_upscaled_frame_at_its_full_size() {
    let mut scene = scene_of(quad(0.5), glowing(Vec3::Z));
    scene.insert(scene.entities()[0], Outlined).unwrap();
    let mut settings = plain();
    settings.render_scale = 0.5;
    with_renderer(|renderer| {
        let pass = filter("c.g = float(has_surface(pixel) && frame_size() == ivec2(64))");
        renderer.passes_mut().add(Point::BeforeDisplay, pass);
        let mut viewport = Viewport::new([64; 2]);
        while !viewport.is_settled() {
            renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
        }
        let picture = renderer.read(&viewport).unwrap();
        assert_shows(&picture, [44, 44], [0.0, 1.0, 1.0]);
        assert!((47..52).any(|x| picture.pixel(x, 32)[0] > 200) && picture.pixel(54, 32)[3] == 0);
    });
}
