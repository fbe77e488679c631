//! A renderer that follows a scene's changes must show what a fresh one shows.

use glam::Vec3;
use pyrolith_assets::{Handle, Image, Light, Material, Mesh, Slot, Texture, Transform, shapes};
use pyrolith_render::{Error, Renderer, Viewport};
use pyrolith_scene::{
    Billboard, Camera, MaterialOverride, MorphWeights, Outlined, Scene, Text, Tint,
};

use crate::support::*;

#[test]
fn random_edits_give_the_picture_of_a_fresh_renderer() {
    let mut random = fastrand::Rng::with_seed(10);
    let image = Handle::new(Image::from_fn([2, 2], |_, _| [255; 4]));
    let textured = Material::default().with_texture(Slot::BaseColor, Texture::new(image.clone()));
    let materials = [Handle::new(glowing(Vec3::X)), Handle::new(textured)];
    let shape = Handle::new(shapes::cuboid(Vec3::splat(0.4)));
    let mut scene = Scene::new();
    with_renderer(|following| {
        let mut fresh = Renderer::new(following.device()).unwrap();
        fresh.set_memory_budget(Some(0));
        let mut removed = Vec::new();
        for round in 0..60 {
            for _ in 0..8 {
                let place = Transform::at([(); 3].map(|_| 2.0 * random.f32() - 1.0));
                let mesh = Mesh::new(shape.clone(), materials[random.usize(..2)].clone());
                let [a, b] = [(); 2].map(|_| random.choice(scene.entities()));
                match (random.u8(..22), a) {
                    (0, Some(a)) => scene.despawn(a).unwrap(),
                    (1, Some(a)) => scene.set_transform(a, place).unwrap(),
                    (2, Some(a)) => _ = scene.set_parent(a, b),
                    (3, Some(a)) => _ = scene.remove::<Mesh>(a),
                    (4, Some(a)) => scene.insert(a, mesh).unwrap(),
                    (5, Some(a)) => scene.insert(a, Light::point(random.f32())).unwrap(),
                    (6, _) => materials[0].replace(glowing([random.f32(), 0.5, 0.1])),
                    (7, _) => {
                        image.replace(Image::from_fn([4, 4], |_, _| [random.u8(..), 0, 99, 255]))
                    }
                    (8, _) => shape.replace(shapes::cuboid([0.2 + random.f32(), 0.3, 0.3])),
                    (9, Some(a)) => {
                        scene.insert(a, Tint(Vec3::new(0.2, random.f32(), 1.0))).unwrap()
                    }
                    (10, Some(a)) => scene
                        .insert(a, MaterialOverride::new(glowing([0.0, 0.3, random.f32()])))
                        .unwrap(),
                    // A copy in the same place, which only their order tells from the original.
                    (11, Some(a)) => _ = scene.duplicate(a).unwrap(),
                    (12, Some(a)) => removed.push(scene.take(a).unwrap()),
                    (13, _) => _ = removed.pop().map(|taken| scene.restore(taken).unwrap()),
                    (14, Some(a)) => scene.set_visible(a, random.bool()).unwrap(),
                    (15, Some(a)) => scene.insert(a, Billboard::Upright).unwrap(),
                    (16, Some(a)) => {
                        _ = scene
                            .remove::<Outlined>(a)
                            .or_else(|| scene.insert(a, Outlined).ok().and(None))
                    }
                    (17, Some(a)) => scene
                        .insert(a, Text::new(round.to_string()).at([random.f32(); 2], [0.0; 2]))
                        .unwrap(),
                    (18, Some(a)) => scene.insert(a, MorphWeights(vec![1.0])).unwrap(),
                    _ => _ = scene.spawn(place).with(mesh),
                }
            }
            let camera = Camera::looking_at([(round / 4) as f32 / 4.0, 1.0, 6.0], Vec3::ZERO);
            // With no budget, another scene in between evicts this one.
            fresh.render(&Scene::new(), &camera, &plain(), [1, 1]).unwrap();
            let [followed, expected] = [&mut *following, &mut fresh]
                .map(|r| r.render(&scene, &camera, &plain(), [64; 2]).unwrap());
            assert_eq!(followed, expected, "round {round}");
        }
    });
}

#[test]
fn what_a_scene_drops_is_freed_on_the_gpu() {
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        let mut cycle = || {
            let texture = Texture::new(Image::from_fn([256; 2], |_, _| [9; 4]));
            let material = Material::default().with_texture(Slot::BaseColor, texture);
            let entity = add(&mut scene, shapes::sphere(1.0), material, Transform::IDENTITY);
            renderer.render(&scene, &square_on(), &plain(), [8, 8]).unwrap();
            scene.despawn(entity).unwrap();
            renderer.render(&scene, &square_on(), &plain(), [8, 8]).unwrap();
            renderer.device().wait_idle().unwrap();
            (renderer.device().used_memory_bytes(), renderer.device().used_bindless_slots())
        };
        let used: Vec<_> = (0..8).map(|_| cycle()).collect();
        assert_eq!(used[3], used[7], "{used:?}");
    });
}

#[test]
fn within_an_upload_budget_things_appear_one_by_one_until_the_picture_is_whole() {
    let mut scene = Scene::new();
    for index in 0..8 {
        let mut material = Material::unlit(Vec3::ONE);
        for slot in [Slot::BaseColor, Slot::Emissive] {
            material = material.with_texture(
                slot,
                Texture::new(Image::from_fn([64; 2], |x, _| [30 * index, x as u8, 99, 255])),
            );
        }
        let material = if index == 7 {
            material.with_alpha_mode(pyrolith_assets::AlphaMode::Blend)
        } else {
            material
        };
        add(
            &mut scene,
            shapes::sphere(0.12),
            material,
            Transform::at([f32::from(index) / 4.0 - 0.875, 0.0, 0.0]),
        );
    }
    with_renderer(|renderer| {
        let whole = Renderer::new(renderer.device())
            .unwrap()
            .render(&scene, &square_on(), &plain(), [64, 64])
            .unwrap();
        let (mut viewport, mut frames) = (Viewport::new([64, 64]), 0);
        renderer.set_upload_budget(Some(20_000));
        while !viewport.shows(&scene, &square_on(), &plain()) {
            renderer.draw(&scene, &square_on(), &plain(), &mut viewport).unwrap();
            let so_far = renderer.read(&viewport).unwrap();
            assert!(
                so_far.pixels().iter().zip(whole.pixels()).all(|(a, b)| a == b || a[3] == 0),
                "frame {frames}"
            );
            frames += 1;
        }
        assert!(frames >= 8 && renderer.read(&viewport).unwrap() == whole);

        // A still waits for what is on its way. With no budget, the scene is uploaded again.
        renderer.set_memory_budget(Some(0));
        renderer.draw(&Scene::new(), &square_on(), &plain(), &mut viewport).unwrap();
        renderer.draw(&scene, &square_on(), &plain(), &mut viewport).unwrap();
        assert!(
            !viewport.is_whole()
                && renderer.render(&scene, &square_on(), &plain(), [64, 64]).unwrap() == whole
        );
    });
}

#[test]
fn a_real_time_frame_is_a_still_of_one_sample() {
    let scene = scene_of(shapes::sphere(0.8), glowing(Vec3::Y));
    with_renderer(|renderer| {
        let mut viewport = Viewport::new([40, 30]);
        assert!(matches!(renderer.read(&viewport), Err(Error::NothingDrawn)));
        renderer.set_pass_timing(true);
        renderer.draw(&scene, &square_on(), &plain(), &mut viewport).unwrap();
        let report = renderer.finish().unwrap().remove(0);
        assert!(report.is_complete && report.passes.iter().any(|pass| pass.name == "shade"));
        let still = renderer.render(&scene, &square_on(), &plain(), [40, 30]).unwrap();
        assert_eq!(renderer.read(&viewport).unwrap(), still);
    });
}

#[test]
fn impossible_sizes_and_cameras_are_errors() {
    with_renderer(|renderer| {
        let mut render = |camera, size| renderer.render(&Scene::new(), &camera, &plain(), size);
        assert!(matches!(render(square_on(), [0, 4]), Err(Error::InvalidSize { .. })));
        assert!(matches!(render(square_on(), [4, u32::MAX]), Err(Error::InvalidSize { .. })));
        assert!(matches!(
            render(Camera::looking_at(Vec3::X, Vec3::X), [4, 4]),
            Err(Error::InvalidCamera)
        ));
        assert_eq!(render(square_on(), [1, 1]).unwrap().pixel(0, 0), [0; 4]);
    });
}

#[test]
fn a_mesh_that_is_replaced_on_its_way_ends_as_the_new_one() {
    let (mut scene, geometry) = (Scene::new(), Handle::from(quad(0.01)));
    scene.spawn(Transform::default()).with(Mesh::new(geometry.clone(), glowing(Vec3::X)));
    with_renderer(|renderer| {
        let mut viewport = Viewport::new([16; 2]);
        renderer.set_upload_budget(Some(16));
        renderer.draw(&scene, &square_on(), &plain(), &mut viewport).unwrap();
        geometry.replace(quad(1.0));
        while !viewport.is_whole() {
            renderer.draw(&scene, &square_on(), &plain(), &mut viewport).unwrap();
            renderer.finish().unwrap();
        }
        assert_shows(&renderer.read(&viewport).unwrap(), [6, 6], Vec3::X);
    });
}
