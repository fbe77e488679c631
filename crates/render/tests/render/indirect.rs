//! Global illumination against maths, in stills and in real-time frames.

use std::f32::consts::PI;

use glam::{Quat, Vec3, Vec4};
use pyrolith_assets::{AlphaMode, Lens, Light, Material, Transform, shapes};
use pyrolith_render::{Background, Environment, Renderer, Settings, Viewport};
use pyrolith_scene::{Camera, Entity, Scene};

use crate::support::*;

const SIZE: [u32; 2] = [32; 2];

fn with_gi(mut settings: Settings) -> Settings {
    (settings.gi, settings.shadows, settings.samples) = (true, true, 4);
    settings
}

/// Draws `count` frames, and returns the mean of the last one's light.
fn after_frames(
    renderer: &mut Renderer,
    viewport: &mut Viewport,
    (scene, camera, settings): (&Scene, &Camera, &Settings),
    count: u32,
) -> Vec4 {
    for _ in 0..count {
        renderer.draw(scene, camera, settings, viewport).unwrap();
    }
    let picture = renderer.read(viewport).unwrap();
    let light = picture.pixels().iter().map(|pixel| Vec4::from(pixel.map(linear)));
    light.sum::<Vec4>() / picture.pixels().len() as f32
}

/// The mean light of a still, and of a real-time frame.
fn still_and_frame(renderer: &mut Renderer, view: (&Scene, &Camera, &Settings)) -> [Vec4; 2] {
    let still = renderer.render_linear(view.0, view.1, view.2, SIZE).unwrap();
    [mean(&still), after_frames(renderer, &mut Viewport::new(SIZE), view, 30)]
}

/// A room from −1 to 1 whose walls have no thickness, and reach past each other. Also returns its +X wall.
fn room(material: &Material) -> (Scene, Entity) {
    let mut scene = Scene::new();
    let walls = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z].map(|side| {
        let facing = Transform::at(side).with_rotation(Quat::from_rotation_arc(Vec3::Z, -side));
        add(&mut scene, quad(1.2), material.clone(), facing)
    });
    (scene, walls[0])
}

fn from_inside() -> Camera {
    Camera::looking_at([0.3, 0.2, 0.8], [-0.6, -0.5, -1.0]).with_fov_y(1.2)
}

#[test]
fn a_closed_room_is_black_and_follows_its_door_within_thirty_frames() {
    let (mut scene, door) = room(&lambert(0.7));
    let veil = changed(lambert(1.0), |m| m.base_color.w = 0.5).with_alpha_mode(AlphaMode::Blend);
    add(&mut scene, quad(0.3), veil, Transform::at([-0.2, -0.2, -0.3]));
    let (camera, settings) = (from_inside(), with_gi(surrounded_by(|_| Vec3::ONE)));
    with_renderer(|renderer| {
        for light in still_and_frame(renderer, (&scene, &camera, &settings)) {
            assert!(light.truncate().max_element() < 1e-3, "{light}");
        }
        let mut viewport = Viewport::new(SIZE);
        after_frames(renderer, &mut viewport, (&scene, &camera, &settings), 1);
        // The door opens wide, and then leaves only a gap.
        for height in [2.4, 0.6] {
            let mut raised = scene.transform(door).unwrap();
            raised.translation.y = height;
            scene.set_transform(door, raised).unwrap();
            let paths =
                renderer.render_linear(&scene, &camera, &traced(settings.clone(), 64), SIZE);
            let view = (&scene, &camera, &settings);
            let found = after_frames(renderer, &mut viewport, view, 30);
            assert_near(found, mean(&paths.unwrap()).truncate(), 0.1);
            after_frames(renderer, &mut viewport, view, 30);
        }
    });
}

#[test]
fn white_things_in_a_corner_vanish_in_a_white_furnace() {
    let white = |roughness| Material::dielectric(Vec3::ONE, roughness);
    let (mut scene, _) = room(&white(0.6));
    for wall in scene.entities().into_iter().step_by(2) {
        scene.despawn(wall).unwrap();
    }
    add(&mut scene, shapes::sphere(0.3), white(0.1), Transform::at([-0.6, -0.7, -0.6]));
    add(
        &mut scene,
        shapes::sphere(0.3),
        Material::metal(Vec3::ONE, 0.3),
        Transform::at([0.0, -0.7, -0.4]),
    );
    let mut settings = with_gi(surrounded_by(|_| Vec3::splat(0.5)));
    settings.background = Background::Environment;
    with_renderer(|renderer| {
        for light in still_and_frame(renderer, (&scene, &from_inside(), &settings)) {
            assert_near(light, Vec3::splat(0.5), 0.03);
        }
    });
}

#[test]
fn a_glowing_room_reaches_its_emission_over_one_less_its_albedo_at_any_scale() {
    let (albedo, emission) = (Vec3::new(0.2, 0.5, 0.7), Vec3::new(0.3, 0.2, 0.1));
    let wall = changed(lambert(1.0), |m| m.base_color = albedo.extend(1.0));
    let wall = wall.with_emissive(emission).with_double_sided(true);
    with_renderer(|renderer| {
        for (scale, away) in [(1e-4, 0.0), (1e4, 0.0), (1.0, 1e4)] {
            let (mut scene, center) = (Scene::new(), Vec3::splat(away));
            let place = Transform::at(center).with_scale([scale, 2.0 * scale, scale]);
            add(&mut scene, shapes::cuboid([2.0; 3]), wall.clone(), place);
            let camera = Camera::new(Transform::at(center), Lens::perspective(1.0, scale * 1e-3));
            for light in still_and_frame(renderer, (&scene, &camera, &with_gi(plain()))) {
                assert_near(light, emission / (1.0 - albedo), 0.03);
            }
        }
    });
}

#[test]
fn light_follows_a_lamp_within_thirty_frames_and_the_camera_at_once() {
    let (mut scene, _) = room(&lambert(0.7));
    let lamp = scene.spawn(Transform::at([0.3, 0.6, 0.0])).with(Light::point(0.8)).id();
    let (mut camera, settings) = (from_inside(), with_gi(plain()));
    with_renderer(|renderer| {
        let mut viewport = Viewport::new(SIZE);
        let bright = after_frames(renderer, &mut viewport, (&scene, &camera, &settings), 60);
        // Light is linear, so a lamp that is dimmed tenfold leaves a tenth.
        for (candela, share) in [(0.08, 0.1), (0.8, 1.0)] {
            scene.insert(lamp, Light::point(candela)).unwrap();
            let found = after_frames(renderer, &mut viewport, (&scene, &camera, &settings), 30);
            assert_near(found, bright.truncate() * share, 0.1);
        }
        for _ in 0..12 {
            camera.rotation = Quat::from_rotation_y(-0.1) * camera.rotation;
            after_frames(renderer, &mut viewport, (&scene, &camera, &settings), 1);
        }
        let frame = renderer.read(&viewport).unwrap();
        let still = renderer.render(&scene, &camera, &settings, SIZE).unwrap();
        let pairs = frame.pixels().iter().zip(still.pixels());
        assert!(pairs.filter(|(a, b)| a[1].abs_diff(b[1]) > 12).count() < 30);
    });
}

#[test]
fn a_panel_lights_a_floor_by_its_form_factor_and_shows_in_a_mirror_from_off_the_screen() {
    // The panel is behind the camera. It is as wide as it is far.
    let facing = Transform::at(Vec3::Z * 6.0).with_rotation(Quat::from_rotation_y(PI));
    let color = Vec3::new(0.8, 0.4, 0.2);
    let ratio = 0.5 / 1.25f32.sqrt();
    let form_factor = 4.0 / PI * ratio * ratio.atan();
    with_renderer(|renderer| {
        let mirror = Material::metal(Vec3::ONE, 0.0);
        for (material, expected) in [(lambert(0.5), color * 0.5 * form_factor), (mirror, color)] {
            let mut scene = scene_of(quad(0.1), material);
            add(&mut scene, quad(3.0), changed(glowing(color), |m| m.specular = 0.0), facing);
            for light in still_and_frame(renderer, (&scene, &close_up(0.05), &with_gi(plain()))) {
                assert_near(light, expected, 0.03);
            }
        }
    });
}

#[test]
fn a_translucent_sheet_behind_an_unlit_veil_passes_on_the_light_from_behind_it() {
    let mut scene = Scene::new();
    let sheet = changed(lambert(1.0), |m| (m.diffuse_transmission, m.base_color.w) = (0.5, 1.0));
    add(&mut scene, quad(9.0), sheet.with_alpha_mode(AlphaMode::Blend), Transform::IDENTITY);
    let veil = changed(lambert(0.0), |m| (m.unlit, m.base_color.w) = (true, 0.2));
    add(
        &mut scene,
        quad(0.002),
        veil.with_alpha_mode(AlphaMode::Blend),
        Transform::at([0.0, 0.0, 0.99]),
    );
    let camera = Camera::looking_at([0.0, 0.0, 1.0], [0.0; 3]).with_fov_y(0.2);
    let settings = with_gi(surrounded_by(|direction| Vec3::splat(f32::from(direction.z < 0.0))));
    with_renderer(|renderer| {
        for light in still_and_frame(renderer, (&scene, &camera, &settings)) {
            assert_near(light, Vec3::splat(0.5 * 0.8), 0.2);
        }
    });
}

#[test]
fn a_glass_ball_turns_what_is_behind_it_over() {
    let glass = changed(Material::glass(Vec3::ONE, 0.0), |m| m.thickness = 1.0);
    let mut scene = scene_of(shapes::sphere(1.0), glass);
    add(&mut scene, quad(9.0), Material::unlit(Vec3::X), Transform::at([9.0, 0.0, -9.0]));
    add(&mut scene, quad(9.0), Material::unlit(Vec3::Z), Transform::at([-9.0, 0.0, -9.0]));
    let mut settings = with_gi(plain());
    settings.background = Background::Color([0; 3]);
    let image = render(&scene, close_up(0.5), &settings, SIZE);
    // Each wall of the ball reflects 4%.
    for (x, color) in [(6, Vec3::X), (25, Vec3::Z)] {
        assert_near(image.pixel(x, 16).into(), color * 0.92, 0.05);
    }
}

#[test]
fn the_ground_is_as_opaque_as_the_share_of_the_sky_that_a_ball_hides() {
    let mut scene = Scene::new();
    add(&mut scene, shapes::sphere(1.0), lambert(0.5), Transform::at([0.0, 2.0, 0.0]));
    let mut settings = surrounded_by(|_| Vec3::ONE);
    (settings.ground, settings.ambient_occlusion, settings.samples) = (Some(0.0), true, 8);
    // The ball is off the screen.
    let camera = Camera::looking_at([0.0, 0.5, 3.0], Vec3::ZERO).with_fov_y(0.001);
    with_renderer(|renderer| {
        for mut settings in both_integrators(settings, 256) {
            let found = mean(&renderer.render_linear(&scene, &camera, &settings, [8; 2]).unwrap());
            assert!(found.abs_diff_eq(Vec4::W * 0.25, 0.02), "{found}");
            settings.environment = Environment::None;
            let dark = renderer.render_linear(&scene, &camera, &settings, [8; 2]).unwrap();
            assert_eq!(mean(&dark), Vec4::ZERO);
        }
    });
}
