//! Occlusion culling and levels of detail leave the picture as it would be without them.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use pyrolith_assets::{
    AlphaMode, Geometry, Handle, Image, Lens, Light, Material, Mesh, MorphTarget, Transform,
    Vertices, shapes,
};
use pyrolith_render::{Channel, DebugView, Renderer, Request, Settings, Viewport};
use pyrolith_scene::{Camera, Entity, MorphWeights, Scene};

use crate::support::*;

const SIZE: [u32; 2] = [201, 131];

fn differing(a: &Image, b: &Image) -> usize {
    a.pixels().iter().zip(b.pixels()).filter(|(a, b)| a != b).count()
}

fn with(mut settings: Settings, change: impl FnOnce(&mut Settings)) -> Settings {
    change(&mut settings);
    settings
}

fn frame(
    renderer: &mut Renderer,
    viewport: &mut Viewport,
    scene: &Scene,
    camera: &Camera,
    settings: &Settings,
) -> Image {
    renderer.draw(scene, camera, settings, viewport).unwrap();
    assert!(renderer.finish().unwrap().iter().all(|report| report.is_complete));
    renderer.read(viewport).unwrap()
}

/// Small cards of every list in a cloud, among walls, which are returned.
fn cloud(random: &mut fastrand::Rng) -> (Scene, Vec<Entity>) {
    let mut scene = Scene::new();
    let [card, wall] = [0.25, 3.0].map(|half_side| Handle::from(quad(half_side)));
    let mut walls = Vec::new();
    for number in 0..1500 {
        let mut material = glowing([(); 3].map(|_| random.f32()));
        material.double_sided = true;
        material.base_color.w = 0.6;
        material.alpha_mode = match number % 10 {
            8 if number >= 12 => AlphaMode::Mask(0.5),
            9 if number >= 12 => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        let place = scattered(random, 8.0);
        let entity = scene
            .spawn(place)
            .with(Mesh::new(if number < 12 { &wall } else { &card }, material))
            .id();
        walls.extend((number < 12).then_some(entity));
    }
    (scene, walls)
}

fn scattered(random: &mut fastrand::Rng, reach: f32) -> Transform {
    let [place, axis] = [(); 2].map(|_| Vec3::from([(); 3].map(|_| 2.0 * random.f32() - 1.0)));
    Transform::at(place * reach).with_rotation(Quat::from_scaled_axis(axis * PI))
}

#[test]
fn occlusion_culling_loses_nothing_as_things_move_and_the_camera_cuts() {
    let mut random = fastrand::Rng::with_seed(8);
    let (mut scene, walls) = cloud(&mut random);
    with_renderer(|renderer| {
        for rasterizer in RASTERIZERS {
            let on = plain_with(rasterizer);
            let off = with(on.clone(), |settings| settings.occlusion_culling = false);
            let [mut culled, mut whole] = [(); 2].map(|_| Viewport::new(SIZE));
            let mut eye = Vec3::ZERO;
            for (step, &wall) in walls[..12].iter().enumerate() {
                eye = if step % 3 == 0 {
                    scattered(&mut random, 12.0).translation
                } else {
                    eye + 0.2
                };
                scene.set_transform(wall, scattered(&mut random, 8.0)).unwrap();
                let mut camera = Camera::looking_at(eye, Vec3::ZERO);
                if step >= 9 {
                    camera.lens = Lens::orthographic(6.0, 0.0, 40.0);
                }
                let expected = frame(renderer, &mut whole, &scene, &camera, &off);
                let found = frame(renderer, &mut culled, &scene, &camera, &on);
                assert_eq!(differing(&found, &expected), 0, "{rasterizer:?}, step {step}");
            }
        }
    });
}

/// Large triangles take room in a list, which overflows unless those behind a wall are never rasterized.
#[test]
fn what_a_wall_hides_takes_no_room() {
    let mut scene = scene_of(quad(1.5), glowing(Vec3::X));
    let card = Mesh::new(quad(0.2), glowing(Vec3::Y));
    let mut viewport = Viewport::new(SIZE);
    let behind = |scene: &mut Scene, count| {
        (0..count)
            .for_each(|_| _ = scene.spawn(Transform::at([0.0, 0.0, -1.0])).with(card.clone()));
    };
    behind(&mut scene, 1100);
    with_renderer(|renderer| {
        frame(renderer, &mut viewport, &scene, &square_on(), &plain());
        // Each has two large triangles, and the first capacity for their tiles is 262,144.
        behind(&mut scene, 140_000);
        frame(renderer, &mut viewport, &scene, &square_on(), &plain());
        let off = with(plain(), |settings| settings.occlusion_culling = false);
        renderer.draw(&scene, &square_on(), &off, &mut viewport).unwrap();
        assert!(!renderer.finish().unwrap()[0].is_complete);
    });
}

fn boulder() -> Geometry {
    shapes::surface([128, 64], |uv| {
        let (around, down) = (-uv.x.fract() * TAU, uv.y * PI);
        let normal = Vec3::new(
            down.sin().max(0.0) * around.cos(),
            down.cos(),
            down.sin().max(0.0) * around.sin(),
        );
        (normal * (1.0 + 0.1 * (normal * 7.0).map(f32::sin).element_product()), normal)
    })
}

/// Over a million triangles, from near to far.
fn boulders() -> (Scene, Camera) {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(9));
    let mesh = Mesh::new(boulder(), Material::dielectric(Vec3::ONE, 1.0));
    for number in 0..64 {
        let [x, z] = [number % 8, number / 8].map(|i| i as f32);
        let place = Transform::at([(x - 3.5) * (3.0 + z), z * z * 0.3 - 2.0, -6.0 * z]);
        scene.spawn(place.with_rotation(scattered(&mut random, 0.0).rotation)).with(mesh.clone());
    }
    scene.spawn(shining_from([0.3, 1.0, 1.0])).with(Light::directional(3.0));
    (scene, Camera::looking_at([0.0, 0.0, 9.0], [0.0, 1.0, 0.0]))
}

#[test]
fn coarser_levels_keep_silhouettes_within_a_pixel_and_open_no_crack() {
    let (scene, camera) = boulders();
    let size = [400, 260];
    with_renderer(|renderer| {
        let mut wireframe = |is_on| {
            let settings = with(plain(), |s| {
                (s.level_of_detail, s.debug_view) = (is_on, Some(DebugView::Wireframe))
            });
            renderer.render(&scene, &camera, &settings, size).unwrap()
        };
        let [coarse, fine] = [true, false].map(&mut wireframe);
        // Edges are dark, so only the inside of a triangle several pixels wide is light.
        let inside = |image: &Image| image.pixels().iter().filter(|pixel| pixel[0] > 80).count();
        assert!(inside(&coarse) > 4 * inside(&fine), "{} and {}", inside(&coarse), inside(&fine));
        let covers = |image: &Image, x: u32, y: u32| image.pixel(x, y)[3] > 0;
        for (x, y) in (1..size[1] - 1).flat_map(|y| (1..size[0] - 1).map(move |x| (x, y))) {
            let is_matched = (0..9)
                .any(|i| covers(&fine, x + i % 3 - 1, y + i / 3 - 1) == covers(&coarse, x, y));
            assert!(is_matched, "at {x}, {y}");
        }
    });
}

#[test]
fn coarser_levels_shade_and_shadow_as_the_finest_does_and_arrive_by_streaming() {
    let (scene, camera) = boulders();
    let on = with(plain(), |settings| settings.shadows = true);
    let off = with(on.clone(), |settings| settings.level_of_detail = false);
    with_renderer(|renderer| {
        let mut viewport = Viewport::new(SIZE);
        renderer.set_upload_budget(Some(1 << 20));
        let mut streamed = frame(renderer, &mut viewport, &scene, &camera, &on);
        while !viewport.is_whole() {
            streamed = frame(renderer, &mut viewport, &scene, &camera, &on);
        }
        let [fine, coarse] =
            [&off, &on].map(|s| renderer.render(&scene, &camera, s, SIZE).unwrap());
        assert_eq!(differing(&streamed, &coarse), 0);
        let both = fine.pixels().iter().zip(coarse.pixels()).filter(|(a, b)| a[3] > 0 && b[3] > 0);
        let gaps: Vec<_> = both.map(|(a, b)| (linear(a[0]) - linear(b[0])).abs()).collect();
        let mean = gaps.iter().sum::<f32>() / gaps.len() as f32;
        assert!(mean > 0.0 && mean < 0.03, "{mean}");
    });
}

#[test]
fn a_posed_mesh_outlives_the_coming_and_going_of_levels() {
    let (mut scene, camera) = boulders();
    let mesh = Mesh::new(boulder(), Material::unlit(Vec3::X));
    scene.spawn(Transform::at([0.0, 0.0, 4.0])).with(mesh).with(MorphWeights::default());
    let off = with(plain(), |settings| settings.level_of_detail = false);
    with_renderer(|renderer| {
        let mut viewport = Viewport::new(SIZE);
        let [before, coarse, after] =
            [&off, &plain(), &off].map(|s| frame(renderer, &mut viewport, &scene, &camera, s));
        assert_shows(&coarse, [100, 75], Vec3::X);
        assert_eq!(differing(&before, &after), 0);
    });
}

#[test]
fn thousands_of_posed_meshes_show_among_levels_of_detail() {
    let (mut scene, _) = boulders();
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y].map(|corner| (corner * 3.0 - Vec3::ONE) / 64.0);
    let target = MorphTarget::new(vec![Vec3::Z; 3]);
    let geometry = Geometry::new(Vertices::new(corners).with_morph_target(target), &[[0, 1, 2]]);
    let mesh = Mesh::new(geometry.unwrap(), Material::unlit(Vec3::X));
    // Each one covers the centre of one pixel, in front of the boulders.
    for pixel in 0..64 * 64 {
        let [x, y] = [pixel % 64, pixel / 64].map(|i| (i as f32 + 0.5) / 32.0 - 1.0);
        scene.spawn(Transform::at([x, y, 3.0])).with(mesh.clone()).with(MorphWeights(vec![1.0]));
    }
    let image = with_renderer(|r| r.render(&scene, &square_on(), &plain(), [64; 2]).unwrap());
    assert!(image.pixels().iter().all(|&pixel| pixel == [255, 0, 0, 255]));
}

#[test]
fn ground_truth_has_full_detail() {
    let (scene, camera) = boulders();
    let request = Request::new(SIZE, [Channel::Color, Channel::Depth]);
    with_renderer(|renderer| {
        let [on, off] = [true, false].map(|is_on| {
            renderer
                .capture(&scene, camera, &with(plain(), |s| s.level_of_detail = is_on), &request)
                .unwrap()
        });
        assert!(on.color().unwrap() != off.color().unwrap());
        assert!(
            on.read::<f32>(Channel::Depth).unwrap() == off.read::<f32>(Channel::Depth).unwrap()
        );
    });
}
