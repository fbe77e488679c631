//! A batch of views gives what its views give alone, in as many passes as one of them takes.

use glam::{Vec3, Vec4};
use pyrolith_assets::{
    AlphaMode, Image, Lens, Light, Material, Mesh, Slot, Texture, Transform, shapes,
};
use pyrolith_render::{
    Background, BuiltIn, Capture, Channel, DebugView, Point, Renderer, Request, Settings, Shot,
};
use pyrolith_scene::{Billboard, Camera, Outlined, Scene, Text};

use crate::support::*;

/// Neither side is a multiple of a tile, so that a view's edge shares its workgroups with nothing.
const SIZE: [u32; 2] = [45, 37];

/// Opaque, masked, blended and glass things on a floor, under every kind of light.
pub fn still_life() -> Scene {
    let mut scene = scene_of(shapes::plane(8.0), Material::dielectric([0.6, 0.5, 0.4], 0.5));
    let at = |x: f32, z: f32| Transform::at([x, 0.5, z]);
    add(&mut scene, shapes::cuboid(Vec3::ONE), lambert(0.8), at(0.0, 0.0));
    add(&mut scene, shapes::sphere(0.5), Material::glass([0.9, 1.0, 0.9], 0.3), at(1.1, 0.4));
    add(&mut scene, shapes::sphere(0.2), glowing([30.0, 9.0, 2.0]), at(0.9, -1.0));
    let blended = changed(lambert(1.0), |m| m.base_color = Vec4::new(0.1, 0.3, 1.0, 0.5));
    add(&mut scene, shapes::sphere(0.5), blended.with_alpha_mode(AlphaMode::Blend), at(-1.1, 0.5));
    let holes = Image::from_fn([8; 2], |x, y| [200, 40, 40, 255 * ((x + y) % 2) as u8]);
    let masked = lambert(1.0).with_texture(Slot::BaseColor, Texture::new(holes));
    let masked = masked.with_alpha_mode(AlphaMode::Mask(0.5));
    add(&mut scene, shapes::cuboid(Vec3::splat(0.8)), masked, at(-0.6, -1.2));

    scene.spawn(shining_from([-1.0, 1.5, 0.5])).with(Light::directional(2.0));
    scene.spawn(Transform::at([1.0, 2.0, 1.0])).with(Light::point(6.0).with_range(4.0));
    scene.spawn(shining_from([-2.0, 2.5, -1.0])).with(Light::spot(12.0, 0.3, 0.6));
    scene
}

/// Cameras around the still life, each moving to the next. One is orthographic, and one sees nothing.
fn shots(count: usize) -> Vec<Shot> {
    let mut cameras: Vec<_> = (0..=count)
        .map(|index| {
            let (angle, distance) = (index as f32 * 1.3, 2.5 + (index % 3) as f32);
            let eye = Vec3::new(angle.sin(), 0.6, angle.cos()) * distance;
            Camera::looking_at(eye, [0.0, 0.4, 0.0])
        })
        .collect();
    cameras[1].lens = Lens::orthographic(2.0, 0.0, 20.0);
    cameras[2] = Camera::looking_at([0.0, 30.0, 0.0], [1.0, 40.0, 0.0]);
    cameras.windows(2).map(|pair| Shot::from(pair[0]).moving_to(pair[1])).collect()
}

fn everything_on() -> Settings {
    let mut settings = Settings::default();
    (settings.shadows, settings.ambient_occlusion, settings.bloom) = (true, true, true);
    (settings.samples, settings.background) = (1, Background::Environment);
    settings
}

fn capture_all(
    renderer: &mut Renderer,
    scene: &Scene,
    shots: &[Shot],
    settings: &Settings,
) -> Vec<Capture> {
    let request = Request::new(SIZE, Channel::ALL.iter().copied()).with_statistics();
    renderer.capture_all(scene, shots, settings, &request).unwrap().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_batch_equals_singles(renderer: &mut Renderer, scene: &Scene, settings: &Settings) {
    let shots = shots(5);
    let batch = capture_all(renderer, scene, &shots, settings);
    assert_eq!(batch.len(), shots.len());
    assert_ne!(batch[0].color().unwrap(), batch[3].color().unwrap());
    for (view, (batched, shot)) in batch.iter().zip(shots).enumerate() {
        let single = capture_all(renderer, scene, &[shot], settings).remove(0);
        for &channel in Channel::ALL {
            let [batched, single] = [batched, &single].map(|c| c.read::<u32>(channel).unwrap());
            let differing = batched.iter().zip(&single).filter(|(a, b)| a != b).count();
            assert_eq!(differing, 0, "{channel:?} of view {view}");
        }
        assert_eq!(batched.statistics().unwrap(), single.statistics().unwrap());
    }
}

#[test]
fn a_batch_equals_single_views_with_shadows_occlusion_glass_and_blending() {
    with_renderer(|renderer| {
        let (scene, mut settings) = (still_life(), everything_on());
        for rasterizer in RASTERIZERS {
            for samples in [1, 3] {
                (settings.rasterizer, settings.samples) = (rasterizer, samples);
                assert_batch_equals_singles(renderer, &scene, &settings);
            }
        }
    });
}

#[test]
fn a_batch_equals_single_views_with_overlays_the_ground_and_billboards() {
    let mut scene = still_life();
    let cube = add(&mut scene, quad(0.4), lambert(0.5), Transform::at([0.0, 1.5, 0.0]));
    scene.insert(cube, Outlined).unwrap();
    scene.insert(cube, Text::new("a").at([0.2; 2], [0.0; 2])).unwrap();
    scene.debug_line([-2.0, 0.3, 1.0], [2.0, 0.9, -1.0], [0, 255, 0, 255]);
    let mut settings = everything_on();
    (settings.grid, settings.ground, settings.background) =
        (true, Some(-0.5), Background::Transparent);
    with_renderer(|renderer| {
        assert_batch_equals_singles(renderer, &scene, &settings);
        scene.insert(cube, Billboard::Upright).unwrap();
        assert_batch_equals_singles(renderer, &scene, &settings);
    });
}

#[test]
fn a_batch_equals_single_views_with_global_illumination() {
    let mut settings = everything_on();
    (settings.gi, settings.samples) = (true, 2);
    with_renderer(|renderer| assert_batch_equals_singles(renderer, &still_life(), &settings));
}

#[test]
fn a_batch_equals_single_views_in_a_debug_view() {
    let mut settings = everything_on();
    settings.debug_view = Some(DebugView::Depth);
    with_renderer(|renderer| assert_batch_equals_singles(renderer, &still_life(), &settings));
}

#[test]
fn a_batch_equals_single_views_with_users_passes() {
    with_renderer(|renderer| {
        let passes = renderer.passes_mut();
        passes.replace(BuiltIn::AmbientOcclusion, filter("c.r = fract(distance_at(pixel))"));
        let lit =
            "Spot s; if (spot_at(pixel, s)) c.g += light_at(0, s.position, s.normal).unshadowed";
        passes.add(Point::AfterOpaque, filter(lit));
        passes.add(
            Point::AfterDisplay,
            filter("c.b = fract(eye_position().x + color_at(pixel + 1).r)"),
        );
        assert_batch_equals_singles(renderer, &still_life(), &everything_on());
    });
}

#[test]
fn a_batch_equals_single_views_with_traced_paths() {
    let settings = traced(everything_on(), 3);
    with_renderer(|renderer| assert_batch_equals_singles(renderer, &still_life(), &settings));
}

#[test]
fn the_number_of_passes_does_not_grow_with_the_views() {
    let (scene, mut settings) = (still_life(), everything_on());
    with_renderer(|renderer| {
        for (shadows, many) in [(false, 200), (true, 4)] {
            settings.shadows = shadows;
            let mut count_passes = |shots: &[Shot]| {
                // The first call may have to grow a list, and draw again.
                capture_all(renderer, &scene, shots, &settings);
                let before = renderer.submitted_passes();
                capture_all(renderer, &scene, shots, &settings);
                renderer.submitted_passes() - before
            };
            let shots = shots(many);
            let for_one = count_passes(&shots[..1]);
            assert!(for_one > 20);
            assert_eq!(count_passes(&shots), for_one, "shadows: {shadows}");
        }
    });
}

#[test]
fn views_beyond_one_batch_come_back_in_order() {
    let scene = scene_of(quad(1.0), glowing(Vec3::ONE));
    let distance = |view: usize| 1.0 + view as f32 / 1024.0;
    let shots: Vec<Shot> = (0..2100)
        .map(|view| Camera::looking_at(Vec3::Z * distance(view), Vec3::ZERO).into())
        .collect();
    with_renderer(|renderer| {
        let (settings, request) = (plain(), Request::new([3; 2], [Channel::Depth]));
        let captures = renderer.capture_all(&scene, &shots, &settings, &request).unwrap();
        let depths: Vec<f32> =
            captures.map(|capture| capture.unwrap().read(Channel::Depth).unwrap()[4]).collect();
        assert_eq!(depths.len(), shots.len());
        for (view, depth) in depths.into_iter().enumerate() {
            assert!((depth - distance(view)).abs() < 1e-4, "view {view} has {depth}");
        }
    });
}

#[test]
fn a_batch_with_too_many_layers_is_cut_rather_than_given_the_memory() {
    const LAYERS: u64 = 48;
    let blended = changed(glowing(Vec3::ONE), |m| m.base_color.w = 0.1);
    let mesh = Mesh::new(quad(2.0), blended.with_alpha_mode(AlphaMode::Blend));
    let mut scene = Scene::new();
    for layer in 0..LAYERS {
        scene.spawn(Transform::at([0.0, 0.0, -0.01 * layer as f32])).with(mesh.clone());
    }
    let shots = vec![Shot::from(square_on()); 1024];
    with_renderer(|renderer| {
        let (settings, request) = (plain(), Request::new([32; 2], [Channel::Depth]));
        for capture in renderer.capture_all(&scene, &shots, &settings, &request).unwrap() {
            let depths = capture.unwrap().read::<f32>(Channel::Depth).unwrap();
            assert!(depths.iter().all(|depth| (depth - 5.0).abs() < 1e-4));
        }
        renderer.device().wait_idle().unwrap();
        // All fragments at once would take 16 bytes each.
        assert!(renderer.device().used_memory_bytes() < 16 * LAYERS * 1024 * 32 * 32);
    });
}
