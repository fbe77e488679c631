//! Skins and morphs against the same sums on the CPU, and points and lines.

use glam::{Affine3A, Quat, Vec3, Vec4};
use pyrolith_assets::{Geometry, Light, Material, MorphTarget, Transform, Vertices};
use pyrolith_scene::{Camera, MorphWeights, Scene, Skin};

use crate::ray_cast::assert_matches;
use crate::support::*;

#[test]
fn morphed_and_skinned_vertices_land_where_the_cpu_puts_them() {
    let mut random = fastrand::Rng::with_seed(13);
    let mut point = || Vec3::from([(); 3].map(|_| 2.0 * random.f32() - 1.0));
    // At rest it is far out of view, so its bounds must follow the pose.
    let away = Vec3::X * 100.0;
    let rest: Vec<_> =
        (0..600).map(|i| away + Vec3::Y * (i / 30) as f32 * 0.1 + point() * 0.05).collect();
    let triangles: Vec<_> = (0..200).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    let targets = [(); 2].map(|_| rest.iter().map(|_| point() * 0.1).collect::<Vec<_>>());
    let shares = [[0.3, 0.05, 0.1, 0.05], [0.2, 0.1, 0.15, 0.05]];
    let joints_of =
        |vertex: usize, set: usize| [0, 1, 2, 3].map(|i| ((vertex / 3 + 4 * set + i) % 9) as u16);
    let mut vertices = Vertices::new(rest.clone());
    for set in 0..2 {
        vertices = vertices
            .with_joints(
                (0..600).map(|vertex| joints_of(vertex, set)),
                vec![Vec4::from(shares[set]); 600],
            )
            .with_morph_target(MorphTarget::new(targets[set].clone()));
    }

    let (mut scene, material) = (Scene::new(), glowing(Vec3::ONE).with_double_sided(true));
    let joints: Vec<_> = (0..9).map(|_| scene.spawn(Transform::IDENTITY).id()).collect();
    let unbind = Affine3A::from_translation(-away - Vec3::Y);
    let geometry = Geometry::new(vertices, &triangles).unwrap();
    let ignored = Transform::at([7.0, 0.0, 0.0]).with_scale(Vec3::ZERO);
    let entity = add(&mut scene, geometry, material.clone(), ignored);
    scene.insert(entity, Skin::new(joints.clone(), vec![unbind; 9])).unwrap();

    let camera = Camera::looking_at([0.0, 0.0, 3.0], Vec3::ZERO);
    with_renderer(|renderer| {
        for (rasterizer, weights) in RASTERIZERS.into_iter().zip([[0.0, 1.5], [-0.7, 0.4]]) {
            let poses: Vec<_> = joints
                .iter()
                .map(|_| Transform::at(point()).with_rotation(Quat::from_scaled_axis(point())))
                .collect();
            joints
                .iter()
                .zip(&poses)
                .for_each(|(&joint, &pose)| scene.set_transform(joint, pose).unwrap());
            scene.insert(entity, MorphWeights(weights.into())).unwrap();
            let posed = (0..600).map(|vertex| {
                let morphed = rest[vertex]
                    + targets[0][vertex] * weights[0]
                    + targets[1][vertex] * weights[1];
                let pulls = (0..8).map(|i| {
                    let joint = poses[joints_of(vertex, i / 4)[i % 4] as usize].matrix() * unbind;
                    joint.transform_point3(morphed) * shares[i / 4][i % 4]
                });
                pulls.sum::<Vec3>()
            });
            let expected = scene_of(
                Geometry::new(Vertices::new(posed), &triangles).unwrap(),
                material.clone(),
            );
            let image = renderer.render(&scene, &camera, &plain_with(rasterizer), [96; 2]).unwrap();
            assert!(assert_matches(&image, &expected, &camera) > 200);
        }
        scene.set_visible(entity, false).unwrap();
        let image = renderer.render(&scene, &camera, &plain(), [96; 2]).unwrap();
        assert_eq!(assert_matches(&image, &Scene::new(), &camera), 0);
    });
}

#[test]
fn normals_turn_with_their_joint() {
    let corners = [[-9.0, -9.0, 0.0], [9.0, -9.0, 0.0], [0.0, 9.0, 0.0]];
    let vertices =
        Vertices::new(corners).with_normals([Vec3::Z; 3]).with_joints([[0; 4]; 3], [Vec4::X; 3]);
    for mirror in [1.0, -1.0] {
        let mut scene = Scene::new();
        let geometry = Geometry::new(vertices.clone(), &[[0, 1, 2]]).unwrap();
        let entity = add(&mut scene, geometry, lambert(1.0), Transform::IDENTITY);
        let pose = Transform::IDENTITY
            .with_rotation(Quat::from_rotation_y(0.7))
            .with_scale([mirror, 2.0, 1.0]);
        let joint = scene.spawn(pose).id();
        scene.insert(entity, Skin::new(vec![joint], vec![Affine3A::IDENTITY])).unwrap();
        scene.spawn(shining_from(Vec3::X)).with(Light::directional(std::f32::consts::PI));
        let image = render(&scene, square_on(), &plain(), [1; 2]);
        assert_light(&image, [0, 0], Vec3::splat(0.7f32.sin()), 0.005);
    }
}

#[test]
fn points_and_lines_are_one_pixel_wide_and_unlit_without_normals() {
    let at = |x: f32, y: f32| Vec3::new((x + 0.6) / 16.0 - 1.0, 1.0 - (y + 0.3) / 16.0, 0.0);
    let ends = Vertices::new([at(2.0, 3.0), at(20.0, 3.0), at(20.0, 30.0)]);
    let specks =
        Vertices::new([at(5.0, 9.0), at(9.0, 5.0)]).with_colors([Vec4::new(0.0, 1.0, 0.0, 1.0); 2]);
    let mut scene = scene_of(Geometry::lines(ends, &[[0, 1], [1, 2]]).unwrap(), lambert(0.5));
    add(
        &mut scene,
        Geometry::points(specks, &[0, 1]).unwrap(),
        Material::default(),
        Transform::IDENTITY,
    );
    for rasterizer in RASTERIZERS {
        let image = render(&scene, square_on(), &plain_with(rasterizer), [32; 2]);
        for pixel in pixels_of(&image) {
            let expected = match pixel {
                [2..=20, 3] | [20, 3..=30] => Vec3::splat(0.5),
                [5, 9] | [9, 5] => Vec3::Y,
                _ => Vec3::ZERO,
            };
            assert_light(&image, pixel, expected, 0.002);
        }
    }
}
