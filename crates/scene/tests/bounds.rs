//! Bounds that follow skins, morph targets and visibility.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3, Vec4};
use pyrolith_assets::*;
use pyrolith_scene::*;

fn point(vertices: Vertices) -> Mesh {
    Mesh::new(Geometry::points(vertices, &[0]).unwrap(), Material::default())
}

#[track_caller]
fn assert_only_point(scene: &Scene, expected: [f32; 3]) {
    let Bounds { min, max } = scene.bounds();
    assert!(min == max && min.abs_diff_eq(expected.into(), 1e-5), "{min} to {max}");
}

#[test]
fn a_vertex_is_morphed_and_then_skinned_whatever_its_own_transform() {
    let vertices = Vertices::new([Vec3::X])
        .with_morph_target(MorphTarget::new([Vec3::X * 4.0]))
        .with_joints([[0; 4]], [Vec4::X])
        .with_joints([[0, 1, 0, 0]], [Vec4::Y * 3.0]);
    let mut scene = Scene::new();
    let entity = scene.spawn(Transform::at([0.0, 0.0, 9.0])).with(point(vertices)).id();
    scene.insert(entity, MorphWeights(vec![0.5])).unwrap();
    assert_only_point(&scene, [3.0, 0.0, 9.0]);
    assert_eq!(scene.joint_matrices(entity), None);

    let turned = Transform::IDENTITY.with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    let joints = [turned, Transform::at([0.0, 0.0, 4.0])].map(|place| scene.spawn(place).id());
    scene
        .insert(entity, Skin::new(joints.into(), vec![Affine3A::from_translation(Vec3::X)]))
        .unwrap();
    // A quarter of (0, 4, 0), and three quarters of (3, 0, 4).
    assert_only_point(&scene, [2.25, 1.0, 3.0]);

    scene.despawn(joints[1]).unwrap();
    assert_eq!(scene.joint_matrices(entity).unwrap()[1], scene.world_transform(entity).unwrap());
    scene.insert(entity, Skin::new(vec![joints[0]], Vec::new())).unwrap();
    assert_only_point(&scene, [3.0, 0.0, 9.0]);
}

#[test]
fn hiding_an_entity_hides_and_logs_its_descendants() {
    let mut scene = Scene::new();
    let [top, leaf] = [(); 2].map(|_| scene.spawn(Transform::at(Vec3::Y)).id());
    scene.insert(leaf, point(Vertices::new([Vec3::X]))).unwrap();
    scene.set_parent(leaf, Some(top)).unwrap();
    let mut cursor = ChangeCursor::default();
    scene.changes_since(&mut cursor);

    scene.set_visible(top, false).unwrap();
    scene.set_visible(leaf, true).unwrap();
    assert_eq!(scene.changes_since(&mut cursor), Changes::Entities(&[top, leaf]));
    assert!(!scene.is_visible_in_world(leaf) && scene.bounds().is_empty());
    scene.set_parent(leaf, None).unwrap();
    assert_only_point(&scene, [1.0, 1.0, 0.0]);
}
