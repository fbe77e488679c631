//! Clouds of splats are framed, measured, picked and saved as meshes are.

use std::f32::consts::{FRAC_PI_2, LN_2};

use glam::{Quat, Vec3};
use pyrolith_assets::*;
use pyrolith_scene::*;

/// A centre, a standard deviation and an opacity.
type Round = (Vec3, f32, f32);

fn cloud(splats: impl IntoIterator<Item = Round>) -> SplatCloud {
    let mut cloud = SplatCloud::default();
    for (center, deviation, opacity) in splats {
        cloud.positions.push(center);
        cloud.rotations.push(Quat::IDENTITY);
        cloud.scales.push(Vec3::splat(deviation));
        cloud.opacities.push(opacity);
        cloud.harmonics.push(Vec3::ZERO);
    }
    cloud
}

fn scene_of(cloud: SplatCloud, transform: Transform) -> (Scene, Entity) {
    let mut scene = Scene::new();
    let entity = scene.spawn(transform).with(Mesh::splats(cloud).unwrap()).id();
    (scene, entity)
}

/// Points that fill the box from `-reach` to `reach`.
fn in_box(count: usize, reach: Vec3) -> impl Iterator<Item = Vec3> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(move |_| Vec3::from([(); 3].map(|_| 2.0 * random.f32() - 1.0)) * reach)
}

#[track_caller]
fn assert_frames(framing: Framing, center: Vec3, reach: Vec3) {
    let Bounds { min, max } = framing.bounds;
    let slack = 0.12 * reach.max_element();
    assert!(min.abs_diff_eq(center - reach, slack), "{min} to {max}");
    assert!(max.abs_diff_eq(center + reach, slack), "{min} to {max}");
    assert_eq!(framing.warning, None);
}

#[test]
fn framing_leaves_out_floaters_and_the_sky_with_no_warning() {
    let reach = Vec3::new(1.0, 2.0, 0.5);
    let around = |count, distance: f32| in_box(count, Vec3::splat(distance));
    let shell = |count| around(count, 1.0).map(|point| 60.0 * point.normalize());
    let strays: [(&str, Vec<Round>); 6] = [
        ("nothing", Vec::new()),
        ("a faint haze", around(30_000, 6.0).map(|at| (at, 0.05, 0.02)).collect()),
        ("sparse specks", around(100, 5.0).map(|at| (at, 0.01, 1.0)).collect()),
        ("huge splats", around(50, 1.0).map(|at| (at, 20.0, 0.9)).collect()),
        ("a fine sky", shell(14_000).map(|at| (at, 0.02, 0.9)).collect()),
        ("a coarse sky", shell(12_000).map(|at| (at, 2.0, 0.9)).collect()),
    ];
    for (name, strays) in strays {
        println!("{name}");
        let subject = in_box(20_000, reach).map(|at| (at, 0.01, 0.8));
        let place = Transform::at([5.0, 0.0, 0.0]).with_scale(Vec3::splat(2.0));
        let (scene, entity) = scene_of(cloud(subject.chain(strays.clone())), place);
        assert_frames(scene.framing(), place.translation, 2.0 * reach);
        assert_eq!(scene.framing_of(entity), scene.framing());
        let everything = Bounds::of(strays.iter().map(|stray| stray.0));
        assert!(scene.bounds().contains(everything.transformed(&place.matrix())));
    }
}

#[test]
fn framing_keeps_both_of_two_parts_that_take_turns_in_the_file() {
    let side = |index: usize| if index.is_multiple_of(2) { 10.0 } else { -10.0 };
    let parts = in_box(4 * 4096, Vec3::ONE).enumerate();
    let splats = parts.map(|(index, at)| (at + side(index) * Vec3::X, 0.01, 1.0));
    let (scene, _) = scene_of(cloud(splats), Transform::IDENTITY);
    assert_frames(scene.framing(), Vec3::ZERO, Vec3::new(11.0, 1.0, 1.0));
}

#[test]
fn a_mesh_inside_a_cloud_is_framed_with_it() {
    let room = in_box(10_000, Vec3::splat(30.0)).map(|at| (at, 0.1, 1.0));
    let (mut scene, _) = scene_of(cloud(room), Transform::IDENTITY);
    scene.spawn(Transform::IDENTITY).with(Mesh::new(shapes::sphere(0.5), Material::default()));
    assert_frames(scene.framing(), Vec3::ZERO, Vec3::splat(30.0));
}

#[test]
fn one_visible_splat_is_framed_and_none_is_reported() {
    let unseen = || in_box(50_000, Vec3::ONE).map(|at| (at, 0.1, 0.0));
    let (scene, _) = scene_of(cloud(unseen()), Transform::IDENTITY);
    assert_eq!(scene.framing().warning, Some(FramingWarning::Invisible));

    let (scene, _) = scene_of(cloud(unseen().chain([(Vec3::Y, 0.5, 0.1)])), Transform::IDENTITY);
    assert_frames(scene.framing(), Vec3::Y, Vec3::splat(0.5));
    assert!(scene.is_seen_by(&Camera::looking_at([0.0, 1.0, 3.0], Vec3::Y), [64, 64]));
    assert!(!scene.is_seen_by(&Camera::looking_at([0.0, 1.0, 3.0], [0.0, 1.0, 9.0]), [64, 64]));
}

#[test]
fn a_far_floater_does_not_round_the_rest_out_of_the_bounds() {
    let moved = Transform::at(Vec3::ONE);
    for (far, deviation) in [(1e9, 1.0), (f32::MAX, 1e38)] {
        let splats = [(Vec3::splat(-3.0), 0.5, 1.0), (Vec3::splat(far), deviation, 0.01)];
        let bounds = scene_of(cloud(splats), moved).0.bounds();
        assert_eq!(bounds, Bounds { min: Vec3::splat(-2.5), max: Vec3::splat(far) });
    }
    assert!(scene_of(cloud([]), moved).0.bounds().is_empty());
}

#[test]
fn a_ray_stops_where_its_opacity_passes_one_half() {
    // After n layers, 0.8ⁿ of the light is left: 0.512 after three, and 0.41 after four.
    let layers = [5.0, 1.0, -2.0, 4.0, 2.0, 3.0].map(|depth| (Vec3::NEG_Z * depth, 0.1, 0.2));
    let (mut scene, entity) = scene_of(cloud(layers), Transform::IDENTITY);
    let ray = Ray::new(Vec3::ZERO, Vec3::NEG_Z);
    let hit = scene.ray_cast(ray).unwrap();
    assert_eq!((hit.entity, hit.distance, hit.normal), (entity, 4.0, Vec3::Z));
    assert_eq!(scene.ray_cast(Ray::new([0.0, 0.0, -2.5], Vec3::NEG_Z)), None);

    let ball = Mesh::new(shapes::sphere(0.1), Material::default());
    let ball = scene.spawn(Transform::at([0.0, 0.0, -3.5])).with(ball).id();
    assert_eq!(scene.ray_cast(ray).unwrap().entity, ball);
    scene.set_transform(ball, Transform::at([0.0, 0.0, -4.5])).unwrap();
    assert_eq!(scene.ray_cast(ray).unwrap().entity, entity);
    scene.set_visible(entity, false).unwrap();
    assert_eq!(scene.ray_cast(ray).unwrap().entity, ball);
}

#[test]
fn a_ray_meets_a_flat_splat_within_its_half_maximum() {
    let mut disc = cloud([(Vec3::ZERO, 1.0, 1.0)]);
    disc.scales[0] = Vec3::new(0.2, 0.1, 0.0);
    disc.rotations[0] = Quat::from_rotation_z(FRAC_PI_2);
    let place = Transform::at([0.0, 0.0, -5.0]).with_scale(Vec3::new(-3.0, 2.0, 7.0));
    let (scene, _) = scene_of(disc, place);
    let half_maximum = (2.0 * LN_2).sqrt();
    for deviation in [0.3 * Vec3::X, 0.4 * Vec3::Y] {
        let eye = Vec3::new(3.0, 1.0, 0.0);
        let point = |share: f32| place.translation + share * half_maximum * deviation;
        let hit = scene.ray_cast(Ray::new(eye, point(0.99) - eye)).unwrap();
        assert!(hit.point.abs_diff_eq(point(0.99), 1e-4), "{hit:?}");
        assert!(hit.normal.abs_diff_eq(Vec3::Z, 1e-4), "{hit:?}");
        assert_eq!(scene.ray_cast(Ray::new(eye, point(1.01) - eye)), None);
    }
}

#[test]
fn the_geometry_of_a_cloud_is_its_centres() {
    let splats = cloud([(Vec3::X, 0.5, 1.0), (Vec3::Y, 0.5, 1.0)]);
    let (scene, entity) = scene_of(splats, Transform::at(Vec3::Z));
    assert_eq!(scene.geometry_of(entity), (vec![Vec3::X + Vec3::Z, Vec3::Y + Vec3::Z], vec![]));
}

#[test]
fn a_cloud_from_memory_is_saved_once_for_all_its_copies() {
    let mut splats = cloud(in_box(10, Vec3::ONE).map(|at| (at, 0.1 + at.x.abs(), at.y.abs())));
    splats.harmonics = in_box(10 * 16, Vec3::ONE).collect();
    (splats.is_antialiased, splats.color_space) = (true, SplatColorSpace::Linear);
    let (mut scene, entity) = scene_of(splats.clone(), Transform::IDENTITY);
    scene.duplicate(entity).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.json");
    scene.save(&path, &Settings::default(), None).unwrap();
    assert_eq!(path.with_extension("assets").read_dir().unwrap().count(), 1);

    let Document { scene, warnings, .. } = Document::open(path, &Assets::new()).unwrap();
    assert_eq!((scene.labels().len(), warnings), (2, vec![]));
    for label in scene.labels() {
        let geometry = scene.shown_mesh(label.entity).unwrap().primitives()[0].geometry.get();
        assert_eq!(geometry.splat_cloud(), Some(&splats));
    }
}
