//! What a frame costs the CPU follows what changed.

use glam::{Quat, Vec3};
use pyrolith_assets::{AlphaMode, Light, Material, Mesh, Transform};
use pyrolith_render::{Renderer, Settings, Viewport};
use pyrolith_scene::{Billboard, Camera, Entity, Scene};

use crate::support::*;

const SIZE: [u32; 2] = [64, 48];

/// Enough cards for occlusion culling, and for moves to take their short way.
fn cards() -> (Scene, Vec<Entity>) {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(10));
    let blended =
        changed(glowing(Vec3::Z), |m| (m.alpha_mode, m.base_color.w) = (AlphaMode::Blend, 0.5));
    let meshes = [lambert(0.8), Material::dielectric(Vec3::X, 0.3), blended]
        .map(|m| Mesh::new(quad(0.08), m));
    let mut card = |number: usize| {
        let place = Vec3::from([(); 3].map(|_| 4.0 * random.f32() - 2.0));
        scene.spawn(Transform::at(place)).with(meshes[number % 3].clone()).id()
    };
    let cards = (0..1100).map(&mut card).collect();
    scene.spawn(shining_from([1.0, 2.0, 3.0])).with(Light::directional(2.0));
    (scene, cards)
}

#[test]
fn a_frame_of_a_still_scene_takes_nothing_from_the_heap_wherever_the_camera_goes() {
    let (scene, _) = cards();
    with_renderer(|renderer| {
        for rasterizer in RASTERIZERS {
            let (mut settings, mut viewport) = (Settings::default(), Viewport::new(SIZE));
            (settings.bloom, settings.rasterizer, settings.shadow_distance) =
                (true, rasterizer, Some(9.0));
            let mut frames = |count| {
                for step in 0..count {
                    let camera = Camera::looking_at([0.1 * step as f32, 0.0, 5.0], Vec3::ZERO);
                    renderer.draw(&scene, &camera, &settings, &mut viewport).unwrap();
                }
            };
            frames(12);
            assert_eq!(allocation_counter::measure(|| frames(3)).count_total, 0, "{rasterizer:?}");
        }
    });
}

#[test]
fn many_moves_at_once_give_the_picture_that_a_fresh_renderer_does() {
    let ((mut scene, cards), mut random) = (cards(), fastrand::Rng::with_seed(11));
    let lamp = scene.spawn(Transform::IDENTITY).with(Light::point(0.5)).id();
    scene.set_parent(lamp, Some(cards[0])).unwrap();
    scene.set_parent(cards[5], Some(cards[4])).unwrap();
    scene.insert(cards[6], Billboard::Flat).unwrap();
    let camera = Camera::looking_at([1.0, 0.5, 5.0], Vec3::ZERO);
    with_renderer(|renderer| {
        for round in 0..4 {
            for _ in 0..900 {
                let entity = cards
                    [if random.u8(..10) == 0 { random.usize(..7) } else { random.usize(..1000) }];
                let step = Vec3::from([(); 3].map(|_| 0.2 * random.f32() - 0.1));
                let nudge = |place: &mut Transform| {
                    (place.translation, place.rotation) =
                        (place.translation + step, Quat::from_scaled_axis(3.0 * step));
                    place.scale.x *= -1.02;
                };
                scene.update_transform(entity, nudge).unwrap();
            }
            scene.set_visible(cards[10], round % 2 == 0).unwrap();
            scene.despawn(cards[1000 + round]).unwrap();
            let fresh = &mut Renderer::new(renderer.device()).unwrap();
            let [followed, expected] =
                [&mut *renderer, fresh].map(|r| r.render(&scene, &camera, &plain(), SIZE).unwrap());
            assert!(followed == expected, "round {round}");
        }
    });
}

#[test]
fn moves_leave_the_same_history_whichever_way_they_reach_the_gpu() {
    let mut settings = plain();
    settings.samples = 8;
    with_renderer(|renderer| {
        let [few, many] = [1, 200].map(|repeats| {
            let ((mut scene, cards), mut viewport) = (cards(), Viewport::new(SIZE));
            for step in 0..5 {
                for &card in [&cards[..3]].repeat(repeats).concat().iter() {
                    let place = Transform::at([0.1 * step as f32, card.index() as f32 - 1.0, 2.5]);
                    scene
                        .set_transform(card, Transform { scale: Vec3::splat(5.0), ..place })
                        .unwrap();
                }
                renderer.draw(&scene, &square_on(), &settings, &mut viewport).unwrap();
            }
            renderer.read(&viewport).unwrap()
        });
        assert!(few == many);
    });
}
