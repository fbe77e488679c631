//! Gaussian splats against the formulas of their paper.

mod ground_truth;
mod reference;
mod with_meshes;

use glam::{Affine3A, DVec3, DVec4, Quat, Vec3};
use pyrolith_assets::{Geometry, Image, Lens, Mesh, SplatCloud, SplatColorSpace, Transform, srgb};
use pyrolith_render::{Background, Channel, Error, Request, Settings, Shot, Viewport};
use pyrolith_scene::{Camera, Entity, MorphWeights, Scene, Tint};

use crate::support::*;

const SIZE: [u32; 2] = [101, 75];

fn camera() -> Camera {
    Camera::looking_at([0.9, 0.7, 3.0], [0.0; 3])
}

/// The default settings, with their tone map and their samples, over black.
fn over_black() -> Settings {
    let mut settings = Settings::default();
    (settings.background, settings.dither) = (Background::Color([0; 3]), false);
    settings
}

/// Splats of all shapes in the cube from −1 to 1, up to a standard deviation of `largest`.
fn random_cloud(seed: u64, count: usize, degree: usize, largest: f32) -> SplatCloud {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut vector = || Vec3::from([(); 3].map(|_| 2.0 * random.f32() - 1.0));
    let mut cloud = SplatCloud::default();
    for _ in 0..count {
        cloud.positions.push(vector());
        cloud.rotations.push(Quat::from_scaled_axis(3.0 * vector()));
        cloud.scales.push(largest * (2.0 * vector() - 2.0).exp());
        cloud.opacities.push(vector().x.abs());
        cloud.harmonics.push(1.5 * vector());
        cloud.harmonics.extend((1..(degree + 1).pow(2)).map(|_| 0.3 * vector()));
    }
    cloud
}

/// One flat splat that faces +Z, and is so wide that its opacity is the same everywhere.
fn sheet(z: f32, color: Vec3, opacity: f32) -> SplatCloud {
    let scale = Vec3::new(1e3, 1e3, 0.0);
    SplatCloud::new(vec![Vec3::Z * z], vec![Quat::IDENTITY], vec![scale], vec![opacity], &[color])
}

fn add_cloud(scene: &mut Scene, cloud: &SplatCloud, at: Transform) -> Entity {
    scene.spawn(at).with(Mesh::splats(cloud.clone()).unwrap()).id()
}

fn scene_of_cloud(cloud: &SplatCloud) -> Scene {
    let mut scene = Scene::new();
    add_cloud(&mut scene, cloud, Transform::IDENTITY);
    scene
}

fn levels(image: &Image) -> impl Iterator<Item = DVec4> {
    image.pixels().iter().map(|pixel| DVec4::from(pixel.map(f64::from)) / 255.0)
}

/// A splat whose alpha is at the threshold may be in a pixel or not, which is worth about one level.
#[track_caller]
fn assert_matches(image: &Image, expected: impl IntoIterator<Item = DVec3>) {
    let errors: Vec<f64> = (levels(image).zip(expected))
        .map(|(found, wanted)| (found.truncate() - wanted.min(DVec3::ONE)).abs().max_element())
        .collect();
    let worst = 255.0 * errors.iter().copied().fold(0.0, f64::max);
    let mean = 255.0 * errors.iter().sum::<f64>() / errors.len() as f64;
    assert!(worst < 2.5 && mean < 0.5, "levels are off by {worst} at most, and {mean} on average");
    assert!(levels(image).any(|level| level.truncate().max_element() > 0.2));
}

fn over_nothing(pixels: Vec<DVec4>) -> impl Iterator<Item = DVec3> {
    pixels.into_iter().map(DVec4::truncate)
}

#[test]
fn one_round_splat_is_its_gaussian() {
    let (color, deviation) = (Vec3::new(0.9, 0.5, 0.2), 0.25);
    let scales = vec![Vec3::splat(deviation)];
    let cloud =
        SplatCloud::new(vec![Vec3::ZERO], vec![Quat::IDENTITY], scales, vec![0.8], &[color]);
    let camera = Camera::looking_at([0.0, 0.0, 4.0], [0.0; 3])
        .with_intrinsics([100.0, 100.0, 50.0, 37.0], SIZE);
    let scene = scene_of_cloud(&cloud);
    let image = with_renderer(|own| own.render(&scene, &camera, &over_black(), SIZE).unwrap());
    let variance = (100.0 * f64::from(deviation) / 4.0).powi(2) + 0.3;
    let expected = (0..SIZE[0] * SIZE[1]).map(|index| {
        let [x, y] = [index % SIZE[0], index / SIZE[0]].map(f64::from);
        color.as_dvec3()
            * 0.8
            * (-((x - 50.0).powi(2) + (y - 37.0).powi(2)) / (2.0 * variance)).exp()
    });
    assert_matches(&image, expected);
}

#[test]
fn clouds_of_each_degree_interleave_and_their_harmonics_follow_their_transforms() {
    let mut clouds = [0, 1, 2, 3].map(|degree| random_cloud(degree as u64, 700, degree, 0.2));
    clouds[1].is_antialiased = true;
    let turned = Transform::at([0.2, 0.0, -0.1]).with_rotation(Quat::from_scaled_axis(Vec3::ONE));
    let (mut stretched, mut mirrored) = (turned, turned);
    (stretched.scale, mirrored.scale) = (Vec3::new(0.5, 1.2, 0.8), Vec3::new(-1.0, 1.0, 1.0));
    let places = [Transform::IDENTITY, turned, stretched, mirrored];
    let mut scene = Scene::new();
    for (cloud, at) in clouds.iter().zip(places) {
        add_cloud(&mut scene, cloud, at);
    }
    let hidden = add_cloud(&mut scene, &sheet(0.0, Vec3::ONE, 1.0), Transform::IDENTITY);
    scene.set_visible(hidden, false).unwrap();
    let placed: Vec<_> = clouds.iter().zip(places.map(|at| at.matrix())).collect();
    let inside = Camera::looking_at([0.3, 0.1, 0.5], [-1.0, 0.0, 0.0]);
    let parallel = Camera::new(shining_from([1.0, 2.0, 3.0]), Lens::orthographic(1.2, 0.0, 10.0));
    with_renderer(|renderer| {
        for camera in [camera(), inside, parallel] {
            let image = renderer.render(&scene, &camera, &over_black(), SIZE).unwrap();
            assert_matches(&image, over_nothing(reference::draw(&placed, &camera, SIZE)));
        }
    });
}

#[test]
fn splats_blend_with_the_background_in_the_space_that_they_were_trained_in() {
    let mut cloud = random_cloud(4, 200, 0, 0.3);
    cloud.harmonics.iter_mut().for_each(|coefficient| *coefficient /= 2.0);
    let expected = reference::draw(&[(&cloud, Affine3A::IDENTITY)], &camera(), SIZE);
    let over = |back: f64| expected.iter().map(move |own| own.truncate() + back * (1.0 - own.w));
    let mut settings = over_black();
    (settings.background, settings.exposure) = (Background::Color([102; 3]), 3.0);
    with_renderer(|renderer| {
        let mut draw = |scene: &Scene, settings: &Settings| {
            renderer.render(scene, &camera(), settings, SIZE).unwrap()
        };
        assert_matches(&draw(&scene_of_cloud(&cloud), &settings), over(0.4));

        let mut linear = cloud.clone();
        linear.color_space = SplatColorSpace::Linear;
        let mut scene = scene_of_cloud(&linear);
        let hidden = add_cloud(&mut scene, &cloud, Transform::IDENTITY);
        scene.set_visible(hidden, false).unwrap();
        let encoded = |light: DVec3| light.map(|channel| srgb::encode(channel as f32).into());
        assert_matches(&draw(&scene, &settings), over(srgb::decode(0.4).into()).map(encoded));

        settings.background = Background::Transparent;
        for (found, wanted) in levels(&draw(&scene_of_cloud(&cloud), &settings)).zip(&expected) {
            let premultiplied = found.truncate().extend(1.0) * found.w;
            assert!(premultiplied.abs_diff_eq(*wanted, 0.01), "{found} and {wanted}");
        }
    });
}

/// The list starts with room for 3 entries for each splat and 256 for each tile, and these need far more.
#[test]
fn splats_that_cover_the_screen_are_all_drawn_in_a_first_frame_and_in_later_ones() {
    let mut cloud = random_cloud(5, 1200, 0, 0.1);
    for splat in 0..600 {
        (cloud.scales[splat], cloud.opacities[splat]) = (Vec3::splat(40.0), 0.0045);
    }
    (cloud.scales[0], cloud.opacities[0]) = (Vec3::splat(1e30), 0.1);
    let expected = reference::draw(&[(&cloud, Affine3A::IDENTITY)], &camera(), SIZE);
    let scene = scene_of_cloud(&cloud);
    with_renderer(|renderer| {
        let mut viewport = Viewport::new(SIZE);
        let [first, second] = [(); 2].map(|_| {
            renderer.draw(&scene, &camera(), &over_black(), &mut viewport).unwrap();
            assert!(renderer.finish().unwrap().iter().all(|report| report.is_complete));
            renderer.read(&viewport).unwrap()
        });
        assert_matches(&first, over_nothing(expected));
        assert_eq!(first.pixels(), second.pixels());
    });
}

/// The picture has over 256 tiles and the cloud many blocks, so each sort takes all of its steps.
#[test]
fn many_splats_are_sorted_the_same_alone_in_a_batch_and_in_tiles() {
    let (cloud, size) = (random_cloud(6, 30_000, 0, 0.03), [330, 250]);
    let scene = scene_of_cloud(&cloud);
    let cameras = [
        camera(),
        Camera::looking_at([9.0; 3], [20.0; 3]),
        Camera::looking_at([-3.0, 0.0, 1.0], [0.0; 3]),
    ];
    with_renderer(|renderer| {
        let (mut settings, request) = (over_black(), Request::new(size, [Channel::Color]));
        let shots = cameras.map(Shot::from);
        let batch = renderer.capture_all(&scene, &shots, &settings, &request).unwrap();
        let batch: Vec<_> = batch.map(|capture| capture.unwrap().color().unwrap()).collect();
        for (camera, in_batch) in cameras.iter().zip(&batch) {
            let alone = renderer.render(&scene, camera, &settings, size).unwrap();
            assert_eq!(alone.pixels(), in_batch.pixels());
        }
        let expected = reference::draw(&[(&cloud, Affine3A::IDENTITY)], &camera(), size);
        assert_matches(&batch[0], over_nothing(expected.clone()));
        assert!(batch[1].pixels().iter().all(|&pixel| pixel == [0, 0, 0, 255]));
        settings.tile_size = 256;
        let tiled = renderer.render(&scene, &camera(), &settings, size).unwrap();
        assert_matches(&tiled, over_nothing(expected));
    });
}

#[test]
fn a_cloud_follows_its_entity_its_tint_and_an_edit_of_its_asset() {
    let (first, second) = (random_cloud(10, 100, 1, 0.3), random_cloud(11, 900, 2, 0.2));
    let mut scene = Scene::new();
    let entity = add_cloud(&mut scene, &first, Transform::IDENTITY);
    // A mesh may have splats beside primitives that deform.
    scene.insert(entity, MorphWeights(vec![1.0])).unwrap();
    let geometry = scene.cloned::<Mesh>(entity).unwrap().primitives()[0].geometry.clone();
    let moved = Transform::at([0.5, 0.0, -1.0]);
    with_renderer(|renderer| {
        let mut check = |scene: &Scene, cloud: &SplatCloud, at: Transform, tint: DVec3| {
            let image = renderer.render(scene, &camera(), &over_black(), SIZE).unwrap();
            let expected = reference::draw(&[(cloud, at.matrix())], &camera(), SIZE);
            assert_matches(&image, over_nothing(expected).map(|color| color * tint));
        };
        check(&scene, &first, Transform::IDENTITY, DVec3::ONE);
        geometry.replace(Geometry::splats(second.clone()).unwrap());
        check(&scene, &second, Transform::IDENTITY, DVec3::ONE);
        scene.set_transform(entity, moved).unwrap();
        scene.insert(entity, Tint(Vec3::new(1.0, 0.0, 1.0))).unwrap();
        check(&scene, &second, moved, DVec3::new(1.0, 0.0, 1.0));
    });
}

#[test]
fn more_copies_than_a_view_can_sort_are_refused() {
    let mesh = Mesh::splats(random_cloud(12, 1 << 16, 0, 0.1)).unwrap();
    let mut scene = Scene::new();
    for _ in 0..2049 {
        scene.spawn(Transform::IDENTITY).with(mesh.clone());
    }
    let refused = with_renderer(|own| own.render(&scene, &camera(), &plain(), SIZE)).unwrap_err();
    assert!(matches!(refused, Error::TooManySplats { count: 134_283_264, .. }), "{refused}");
}
