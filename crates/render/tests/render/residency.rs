//! Assets stay on the GPU apart from their scenes, within one memory budget.

use glam::Vec3;
use pyrolith_assets::{Handle, Image, Material, Mesh, Slot, Texture, Transform, shapes};
use pyrolith_render::{Renderer, Settings, Viewport};
use pyrolith_scene::Scene;

use crate::support::*;

/// The memory of one texture without its mip levels.
const TEXTURE_BYTES: u64 = 4 * 256 * 256;

fn texel(number: u8) -> [u8; 4] {
    [10 * number, 255 - 10 * number, 77, 255]
}

/// A square with a geometry and a texture of its own, in the colour that `number` stands for.
fn textured_square(number: u8) -> Mesh {
    let texture = Texture::new(Image::from_fn([256; 2], |_, _| texel(number)));
    Mesh::new(quad(1.0), Material::unlit(Vec3::ONE).with_texture(Slot::BaseColor, texture))
}

fn scene_with(mesh: Mesh) -> Scene {
    let mut scene = Scene::new();
    scene.spawn(Transform::IDENTITY).with(mesh);
    scene
}

fn numbered_scenes(count: u8) -> Vec<Scene> {
    (0..count).map(|number| scene_with(textured_square(number))).collect()
}

/// Checks that `scene` shows the colour of `number`, and returns the bytes uploaded to draw it.
#[track_caller]
fn draw(renderer: &mut Renderer, scene: &Scene, number: u8) -> u64 {
    draw_with(renderer, scene, &plain(), number)
}

#[track_caller]
fn draw_with(renderer: &mut Renderer, scene: &Scene, settings: &Settings, number: u8) -> u64 {
    let before = renderer.device().uploaded_bytes();
    let image = renderer.render(scene, &square_on(), settings, [8; 2]).unwrap();
    let [red, green, blue, _] = texel(number).map(linear);
    assert_shows(&image, [4, 4], [red, green, blue]);
    renderer.device().uploaded_bytes() - before
}

#[test]
fn alternating_between_scenes_and_environments_uploads_nothing() {
    let scenes = numbered_scenes(2);
    let settings = [Vec3::X, Vec3::Y].map(|color| surrounded_by(move |_| color));
    with_renderer(|renderer| {
        for turn in 0..6 {
            let number = turn % 2;
            let uploaded = draw_with(renderer, &scenes[number], &settings[number], number as u8);
            assert!(if turn < 2 { uploaded >= TEXTURE_BYTES } else { uploaded == 0 }, "{uploaded}");
        }
    });
}

#[test]
fn twenty_scenes_are_right_within_half_of_their_memory() {
    let scenes = numbered_scenes(20);
    with_renderer(|renderer| {
        for (number, scene) in (0..).zip(&scenes) {
            draw(renderer, scene, number);
        }
        renderer.device().wait_idle().unwrap();
        let (total, used) = (renderer.resident_bytes(), renderer.device().used_memory_bytes());
        assert!(total > 20 * TEXTURE_BYTES && total < renderer.memory_budget());

        renderer.set_memory_budget(Some(total / 2));
        for (number, scene) in (0..).zip(&scenes).cycle().take(60) {
            assert!(draw(renderer, scene, number) >= TEXTURE_BYTES);
            assert!(renderer.resident_bytes() <= total / 2);
        }
        renderer.device().wait_idle().unwrap();
        assert!(renderer.device().used_memory_bytes() <= used - total * 2 / 5);
    });
}

#[test]
fn the_scene_that_was_drawn_least_recently_leaves_first() {
    let scenes = numbered_scenes(4);
    with_renderer(|renderer| {
        for number in [0, 1, 2, 0] {
            draw(renderer, &scenes[usize::from(number)], number);
        }
        renderer.set_memory_budget(Some(renderer.resident_bytes()));
        draw(renderer, &scenes[3], 3);
        assert_eq!(draw(renderer, &scenes[0], 0), 0);
        assert_eq!(draw(renderer, &scenes[2], 2), 0);
        assert!(draw(renderer, &scenes[1], 1) >= TEXTURE_BYTES);
    });
}

#[test]
fn a_scene_beyond_the_budget_is_drawn_and_stays() {
    let scene = scene_with(textured_square(3));
    with_renderer(|renderer| {
        renderer.set_memory_budget(Some(0));
        draw(renderer, &scene, 3);
        assert_eq!(draw(renderer, &scene, 3), 0);
    });
}

#[test]
fn assets_outlive_a_scene_and_leave_with_their_last_handle() {
    let (mesh, empty) = (textured_square(1), Scene::new());
    with_renderer(|renderer| {
        draw(renderer, &scene_with(mesh.clone()), 1);
        let with_one_scene = renderer.resident_bytes();
        let scenes = [(); 2].map(|()| scene_with(mesh.clone()));
        for scene in &scenes {
            assert!(draw(renderer, scene, 1) < 1000);
        }
        assert!(renderer.resident_bytes() < with_one_scene + TEXTURE_BYTES);

        drop((scenes, mesh));
        renderer.render(&empty, &square_on(), &plain(), [1; 2]).unwrap();
        assert!(renderer.resident_bytes() <= with_one_scene - TEXTURE_BYTES);
    });
}

#[test]
fn an_idle_scene_follows_the_edits_that_it_missed() {
    let image = Handle::new(Image::from_fn([4; 2], |_, _| texel(0)));
    let material =
        Material::unlit(Vec3::ONE).with_texture(Slot::BaseColor, Texture::new(image.clone()));
    let geometry = Handle::new(quad(0.01));
    let [first, mut second] =
        [(); 2].map(|()| scene_with(Mesh::new(geometry.clone(), material.clone())));
    with_renderer(|renderer| {
        for scene in [&first, &second] {
            renderer.render(scene, &square_on(), &plain(), [8; 2]).unwrap();
        }
        image.replace(Image::from_fn([8; 2], |_, _| texel(5)));
        geometry.replace(quad(1.0));
        draw(renderer, &first, 5);
        draw(renderer, &second, 5);
        second.spawn(Transform::at(Vec3::Z)).with(textured_square(9));
        draw(renderer, &first, 5);
        draw(renderer, &second, 9);
    });
}

#[test]
fn a_scenes_picture_does_not_depend_on_what_other_scenes_did_with_its_mesh() {
    let mesh = Mesh::new(
        shapes::surface([200, 200], |uv| {
            let height = 0.02 * (40.0 * uv.x).sin() * (40.0 * uv.y).sin();
            (
                Vec3::new(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, height),
                Vec3::new(height, 0.0, 0.05).normalize(),
            )
        }),
        Material::dielectric(Vec3::ONE, 0.5),
    );
    let (alone, mut crowd) = (scene_with(mesh.clone()), Scene::new());
    for copy in 0..400 {
        crowd.spawn(Transform::at([0.0, 0.0, -0.01 * copy as f32])).with(mesh.clone());
    }
    let mut settings = Settings::default();
    (settings.samples, settings.shadows) = (1, false);
    with_renderer(|renderer| {
        let mut draw = |scene| renderer.render(scene, &square_on(), &settings, [16; 2]).unwrap();
        let before = draw(&alone);
        // So many copies get levels of detail.
        draw(&crowd);
        assert_eq!(draw(&alone), before);
    });
}

#[test]
fn many_scenes_stream_in_turns() {
    let scenes = numbered_scenes(20);
    with_renderer(|renderer| {
        renderer.set_upload_budget(Some(1000));
        let mut viewports = [(); 20].map(|()| Viewport::new([8; 2]));
        while !viewports.iter().all(Viewport::is_whole) {
            for (scene, viewport) in scenes.iter().zip(&mut viewports) {
                renderer.draw(scene, &square_on(), &plain(), viewport).unwrap();
            }
            renderer.finish().unwrap();
        }
        for (number, viewport) in (0..).zip(&viewports) {
            assert_eq!(renderer.read(viewport).unwrap().pixel(4, 4), texel(number));
        }
    });
}

#[test]
fn a_viewport_settles_while_another_scene_is_edited_and_forgets_a_scene_that_it_leaves() {
    let (scenes, edited) = (numbered_scenes(2), Handle::new(glowing(Vec3::X)));
    let mut settings = plain();
    settings.samples = 4;
    with_renderer(|renderer| {
        let mut viewport = Viewport::new([8; 2]);
        for _ in 0..8 {
            edited.replace(glowing(Vec3::Y));
            renderer.draw(&scenes[0], &square_on(), &settings, &mut viewport).unwrap();
        }
        assert!(viewport.is_settled());
        renderer.draw(&scenes[1], &square_on(), &settings, &mut viewport).unwrap();
        assert_eq!(renderer.read(&viewport).unwrap().pixel(4, 4), texel(1));
    });
}
