//! The hierarchy, the change log and cameras.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use pyrolith_assets::{Bounds, Light, Material, Mesh, Transform, shapes};
use pyrolith_scene::*;

fn family() -> (Scene, [Entity; 3]) {
    let mut scene = Scene::new();
    let [top, middle, leaf] = [(); 3].map(|_| scene.spawn(Transform::at(Vec3::X)).id());
    scene.set_parent(leaf, Some(middle)).unwrap();
    scene.set_parent(middle, Some(top)).unwrap();
    (scene, [top, middle, leaf])
}

fn position(scene: &Scene, entity: Entity) -> Vec3 {
    scene.world_transform(entity).unwrap().translation.into()
}

#[test]
fn descendants_follow_their_ancestors() {
    let (mut scene, [top, middle, leaf]) = family();
    assert_eq!(position(&scene, leaf), Vec3::X * 3.0);
    scene.insert(top, Transform::IDENTITY.with_rotation(Quat::from_rotation_z(FRAC_PI_2))).unwrap();
    assert!(position(&scene, leaf).abs_diff_eq(Vec3::Y * 2.0, 1e-6));
    scene.set_parent(middle, None).unwrap();
    assert_eq!(position(&scene, leaf), Vec3::X * 2.0);
    assert!(scene.children(top).is_empty());
}

#[test]
fn cycles_are_refused_and_despawning_takes_descendants() {
    let (mut scene, [top, middle, leaf]) = family();
    assert_eq!(scene.set_parent(top, Some(leaf)), Err(Error::Cycle(top)));
    assert_eq!(scene.set_parent(leaf, Some(leaf)), Err(Error::Cycle(leaf)));
    scene.despawn(middle).unwrap();
    assert_eq!(scene.entities(), [top]);
    assert_eq!(scene.set_transform(leaf, Transform::IDENTITY), Err(Error::NoSuchEntity(leaf)));
}

#[test]
fn each_reader_sees_each_change_once() {
    let (mut scene, [top, middle, leaf]) = family();
    scene.insert(top, Light::point(1.0)).unwrap();
    let [mut eager, mut lazy] = [ChangeCursor::default(); 2];
    assert_eq!(scene.changes_since(&mut eager), Changes::Everything);
    assert_eq!(scene.changes_since(&mut lazy), Changes::Everything);

    scene.set_transform(middle, Transform::IDENTITY).unwrap();
    assert_eq!(scene.changes_since(&mut eager), Changes::Entities(&[middle, leaf]));
    scene.get_mut::<Light>(top).unwrap().intensity = 2.0;
    assert_eq!(scene.changes_since(&mut eager), Changes::Entities(&[top]));
    assert_eq!(scene.changes_since(&mut eager), Changes::Entities(&[]));
    assert_eq!(scene.changes_since(&mut lazy), Changes::Entities(&[middle, leaf, top]));
    assert_eq!(Scene::new().changes_since(&mut lazy), Changes::Everything);
}

#[test]
fn the_log_forgets_what_only_a_far_behind_reader_needs() {
    let (mut scene, [.., leaf]) = family();
    let [mut eager, mut asleep] = [ChangeCursor::default(); 2];
    scene.changes_since(&mut eager);
    scene.changes_since(&mut asleep);
    for _ in 0..5000 {
        scene.set_transform(leaf, Transform::IDENTITY).unwrap();
        assert_eq!(scene.changes_since(&mut eager), Changes::Entities(&[leaf]));
    }
    assert_eq!(scene.changes_since(&mut asleep), Changes::Everything);
}

#[test]
fn bounds_are_tight_around_a_turned_sphere() {
    let mut scene = Scene::new();
    let turned = Transform::at([5.0, 0.0, 0.0]).with_rotation(Quat::from_rotation_z(0.8));
    scene.spawn(turned).with(Mesh::new(shapes::sphere(1.0), Material::default()));
    assert!(scene.bounds().min.abs_diff_eq(Vec3::new(4.0, -1.0, -1.0), 2e-3));
    assert!(scene.bounds().max.abs_diff_eq(Vec3::new(6.0, 1.0, 1.0), 2e-3));
}

#[test]
fn an_orbit_frames_the_whole_box_at_any_scale_and_shape() {
    for (scale, size) in [(1e-3, [1920, 1080]), (1.0, [100, 900]), (1e4, [512, 512])] {
        let bounds =
            Bounds { min: Vec3::new(1.0, 2.0, 3.0) * scale, max: Vec3::splat(4.0) * scale };
        let camera = Camera::orbiting(bounds, Orbit::default(), size);
        let extent = bounds.corners().map(|corner| {
            let seen = camera.rotation.inverse() * (corner - camera.position);
            let slope =
                (seen.x.abs() * size[1] as f32 / size[0] as f32).max(seen.y.abs()) / -seen.z;
            slope / 22.5f32.to_radians().tan()
        });
        assert!((0.9..1.0).contains(&extent.into_iter().fold(0.0, f32::max)));
    }
    assert!(Camera::orbiting(Bounds::EMPTY, Orbit::default(), [4, 4]).position.is_finite());
}

#[test]
fn many_transforms_change_at_once_and_descendants_follow() {
    struct Step(f32);
    let mut scene = Scene::new();
    let all: Vec<_> =
        (0..9000u16).map(|i| scene.spawn(Transform::IDENTITY).with(Step(i.into())).id()).collect();
    let carried = scene.spawn(Transform::IDENTITY).id();
    for (child, parent) in [(all[1], all[8999]), (all[8000], all[1]), (carried, all[8000])] {
        scene.set_parent(child, Some(parent)).unwrap();
    }
    let mut cursor = Default::default();
    scene.changes_since(&mut cursor);
    scene.update_transforms(|Step(x), own| own.translation.x += x);
    let x = |entity| scene.world_transform(entity).unwrap().translation.x;
    assert_eq!([all[5], all[1], carried].map(x), [5.0, 9000.0, 17000.0]);
    assert_eq!(scene.moved_since(cursor).collect::<std::collections::BTreeSet<_>>().len(), 9001);
}
