//! What rays meet, against a ray cast on the CPU, as the scene changes.

use glam::{Quat, Vec3};
use pyrolith_assets::{Geometry, Handle, Mesh, Transform, Vertices};
use pyrolith_scene::{Camera, Scene};

use crate::ray_cast::assert_matches;
use crate::support::*;

#[test]
fn rays_follow_merged_copied_moved_mirrored_and_hidden_meshes() {
    let mut random = fastrand::Rng::with_seed(19);
    let mut point = || Vec3::from([(); 3].map(|_| 2.0 * random.f32() - 1.0));
    let mut shards = || {
        let centers: Vec<_> = (0..40).map(|_| point() * 0.5).collect();
        let corners: Vec<_> = (0..120).map(|i| centers[i / 3] + point() * 0.25).collect();
        let triangles: Vec<_> = (0..40).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        Handle::new(Geometry::new(Vertices::new(corners), &triangles).unwrap())
    };
    // Six meshes have a single copy, and so share a BLAS. The seventh has six copies.
    let geometries: Vec<_> = (0..7).map(|_| shards()).collect();
    let mut pose = |index: usize| {
        let mirror = if index.is_multiple_of(3) { -1.0 } else { 1.0 };
        let scale = Vec3::new(mirror, 1.0, 1.0) + 0.4 * point();
        Transform::at(point())
            .with_rotation(Quat::from_scaled_axis(2.0 * point()))
            .with_scale(scale)
    };
    let mut scene = Scene::new();
    for index in 0..12 {
        let color =
            [index % 3, index / 3 % 2, index / 6].map(|level| linear(55 + 100 * level as u8));
        let material = glowing(color).with_double_sided(index % 2 == 0);
        let material = changed(material, |material| material.specular = 0.0);
        scene.spawn(pose(index)).with(Mesh::new(&geometries[index.min(6)], material));
    }
    let (entities, camera) = (scene.entities(), Camera::looking_at([0.0, 0.0, 4.0], Vec3::ZERO));
    with_renderer(|renderer| {
        for step in 0..6 {
            let image = renderer.render(&scene, &camera, &traced(plain(), 1), [64; 2]).unwrap();
            assert!(assert_matches(&image, &scene, &camera) > 400, "step {step}");
            for index in [step, step + 6] {
                scene.set_transform(entities[index], pose(index)).unwrap();
            }
            scene.set_visible(entities[5], step % 2 == 1).unwrap();
            if step == 2 {
                scene.despawn(entities[0]).unwrap();
            }
        }
    });
}
