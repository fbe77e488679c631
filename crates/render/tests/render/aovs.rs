//! Ground truth against the pinhole formula, and many views against one.

use glam::{Affine3A, DVec3, Quat, Vec2, Vec3, Vec4};
use pyrolith_assets::{
    AlphaMode, Geometry, Light, Material, Mesh, MorphTarget, Transform, Vertices, shapes,
};
use pyrolith_render::{Capture, Channel, Renderer, Request, Settings, Shot};
use pyrolith_scene::{Billboard, Camera, Class, MorphWeights, Orbit, Scene, Skin};

use crate::support::*;

const SIZE: [u32; 2] = [120, 90];
const INTRINSICS: [f32; 4] = [130.0, 101.0, 48.3, 52.7];
const SURFACE: [Channel; 4] = [Channel::Color, Channel::Depth, Channel::Normal, Channel::Id];

fn camera() -> Camera {
    Camera::looking_at([0.7, 1.1, 4.0], [0.1, 0.0, 0.0]).with_intrinsics(INTRINSICS, SIZE)
}

/// Through each pixel, with a length of 1 along the axis.
fn rays() -> impl Iterator<Item = DVec3> {
    let [fx, fy, cx, cy] = INTRINSICS.map(f64::from);
    (0..SIZE[0] * SIZE[1]).map(move |index| {
        let [u, v] = [index % SIZE[0], index / SIZE[0]].map(f64::from);
        camera().rotation.as_dquat() * DVec3::new((u - cx) / fx, -(v - cy) / fy, -1.0)
    })
}

/// Along each of the [`rays`], the distance to the nearest front of a triangle.
fn nearest(triangles: impl Iterator<Item = [DVec3; 3]>) -> Vec<Option<f64>> {
    let (eye, rays) = (camera().position.as_dvec3(), rays().collect::<Vec<_>>());
    let mut distances = vec![None::<f64>; rays.len()];
    for corners in triangles {
        let [a, b, c] = corners.map(|corner| corner - eye);
        let (ab, bc, ca, normal) = (b.cross(a), c.cross(b), a.cross(c), (b - a).cross(c - a));
        for (ray, known) in rays.iter().zip(&mut distances) {
            if ray.dot(ab) > 0.0 && ray.dot(bc) > 0.0 && ray.dot(ca) > 0.0 {
                let distance = a.dot(normal) / ray.dot(normal);
                *known = Some(known.map_or(distance, |known| known.min(distance)));
            }
        }
    }
    distances
}

#[test]
fn depths_and_normals_of_a_tilted_plane_and_a_sphere_are_the_pinholes() {
    let tilt = Quat::from_scaled_axis(Vec3::new(-0.9, 0.5, 0.2));
    for (geometry, is_sphere) in [(quad(1.3), false), (shapes::sphere(1.0), true)] {
        let corner = |index: usize| (tilt * geometry.vertices().positions[index]).as_dvec3();
        let expected = nearest(geometry.triangles().map(|triangle| triangle.map(corner)));
        let mut scene = Scene::new();
        add(&mut scene, geometry, glowing(Vec3::ONE), Transform::IDENTITY.with_rotation(tilt));
        with_renderer(|renderer| {
            for (rasterizer, samples) in RASTERIZERS.into_iter().zip([4, 1]) {
                let mut settings = plain_with(rasterizer);
                settings.samples = samples;
                let capture = renderer
                    .capture(&scene, camera(), &settings, &Request::new(SIZE, SURFACE))
                    .unwrap();
                let (depths, ids) = (
                    capture.read::<f32>(Channel::Depth).unwrap(),
                    capture.read::<u32>(Channel::Id).unwrap(),
                );
                let normals = capture.read::<Vec3>(Channel::Normal).unwrap();
                assert!(ids.iter().sum::<u32>() > 1000);
                for (index, ray) in rays().enumerate() {
                    let (depth, normal) = (f64::from(depths[index]), normals[index].as_dvec3());
                    assert_eq!([depth > 0.0, normal != DVec3::ZERO], [ids[index] == 1; 2]);
                    // Corners are snapped to 1/256 of a pixel, which decides only on an outline.
                    let Some(distance) = expected[index].filter(|_| depth > 0.0) else { continue };
                    assert!((depth / distance - 1.0).abs() < 1e-4, "{depth} and {distance}");
                    let point = camera().position.as_dvec3() + ray * distance;
                    let exact =
                        if is_sphere { point.normalize() } else { (tilt * Vec3::Z).as_dvec3() };
                    assert!(normal.distance(exact) < 0.005, "{normal} and {exact}");
                }
                let differing =
                    expected.iter().zip(&ids).filter(|(hit, id)| hit.is_some() != (**id == 1));
                assert!(differing.count() <= 3);
            }
        });
    }
}

#[test]
fn blended_surfaces_and_glass_are_surfaces_and_masked_texels_are_holes() {
    let faint = |mode| {
        changed(glowing(Vec3::X), |m| {
            (m.base_color, m.alpha_mode) = (Vec4::new(0.5, 0.25, 1.0, 0.1), mode)
        })
    };
    let mut scene = Scene::new();
    let wall = add(&mut scene, quad(1.0), glowing(Vec3::Y), Transform::IDENTITY);
    let hidden = add(&mut scene, quad(1.0), glowing(Vec3::Y), Transform::at(Vec3::Z * 2.0));
    scene.set_visible(hidden, false).unwrap();
    let materials =
        [faint(AlphaMode::Blend), Material::glass(Vec3::ONE, 0.0), faint(AlphaMode::Mask(0.5))];
    let fronts: Vec<_> = (0..3u8)
        .zip(materials)
        .map(|(i, material)| {
            add(
                &mut scene,
                quad(0.25),
                material,
                Transform::at([f32::from(i) / 2.0 - 0.75, 0.0, 1.0]),
            )
        })
        .collect();
    scene.insert(wall, Class(7)).unwrap();
    scene.set_parent(fronts[1], Some(wall)).unwrap();
    with_renderer(|renderer| {
        for rasterizer in RASTERIZERS {
            let request = Request::new(
                [4, 1],
                [Channel::Id, Channel::Class, Channel::Depth, Channel::BaseColor],
            );
            let mut camera = square_on();
            camera.lens = pyrolith_assets::Lens::orthographic(0.25, 0.0, 10.0);
            let capture =
                renderer.capture(&scene, camera, &plain_with(rasterizer), &request).unwrap();
            assert_eq!(capture.read::<u32>(Channel::Id).unwrap(), [3, 4, 1, 1]);
            assert_eq!(capture.read::<u32>(Channel::Class).unwrap(), [0, 7, 7, 7]);
            assert!(
                capture.read::<Vec4>(Channel::Depth).unwrap()[0]
                    .abs_diff_eq(Vec4::new(4.0, 4.0, 5.0, 5.0), 1e-5)
            );
            assert_eq!(
                capture.read::<Vec3>(Channel::BaseColor).unwrap()[0],
                Vec3::new(0.5, 0.25, 1.0)
            );
            assert!(capture.color().is_err());
        }
    });
}

#[test]
fn motion_leads_to_where_a_moved_morphed_or_skinned_point_is_projected() {
    let corners = [[-2.0, -2.0, 0.0], [2.0, -2.0, 0.0], [0.0, 2.0, 0.0]].map(Vec3::from);
    let step = Transform::at([0.2, -0.1, 0.4]).with_rotation(Quat::from_rotation_y(0.3));
    let bent = corners.map(|corner| step.matrix().transform_point3(corner) - corner);
    let vertices = Vertices::new(corners)
        .with_morph_target(MorphTarget::new(bent))
        .with_joints([[0; 4]; 3], [Vec4::X; 3]);
    let next_camera = Camera::looking_at([-0.5, 0.3, 5.0], Vec3::ZERO);
    with_renderer(|renderer| {
        for way in 0..3 {
            let mut scene = Scene::new();
            let geometry = Geometry::new(vertices.clone(), &[[0, 1, 2]]).unwrap();
            let entity = add(&mut scene, geometry, glowing(Vec3::ONE), Transform::IDENTITY);
            let joint = scene.spawn(Transform::IDENTITY).id();
            let mut pose = |is_next: bool| {
                let place = if is_next { step } else { Transform::IDENTITY };
                match way {
                    0 => scene.set_transform(entity, place),
                    1 => scene.insert(entity, MorphWeights(vec![is_next.into()])),
                    _ => scene
                        .insert(entity, Skin::new(vec![joint], vec![Affine3A::IDENTITY]))
                        .and(scene.set_transform(joint, place)),
                }
                .unwrap();
                scene.snapshot()
            };
            let [next, _] = [true, false].map(&mut pose);
            let request = Request::new(SIZE, [Channel::Depth, Channel::Motion]).moving_to(&next);
            let capture = renderer
                .capture(&scene, Shot::from(camera()).moving_to(next_camera), &plain(), &request)
                .unwrap();
            let (depths, flows) = (
                capture.read::<f32>(Channel::Depth).unwrap(),
                capture.read::<Vec2>(Channel::Motion).unwrap(),
            );
            assert!(depths.iter().filter(|&&depth| depth > 0.0).count() > 1000);
            let size = glam::UVec2::from(SIZE).as_vec2();
            for ((ray, depth), flow) in rays().zip(depths).zip(flows) {
                let point = camera().position + ray.as_vec3() * depth;
                let there = next_camera.project(step.matrix().transform_point3(point), size);
                let expected =
                    camera().project(point, size).map_or(Vec2::ZERO, |here| there.unwrap() - here);
                assert!(flow.distance(expected) < 0.01, "{way}: {flow} and {expected}");
            }
        }
    });
}

fn bytes(capture: &Capture) -> [Vec<u8>; 4] {
    SURFACE.map(|channel| capture.read(channel).unwrap())
}

fn assert_as_alone(
    renderer: &mut Renderer,
    scene: &Scene,
    settings: &Settings,
    size: [u32; 2],
    count: u8,
) {
    let shot = |index: u8| {
        let mut orbit = Orbit::default();
        (orbit.azimuth, orbit.distance) =
            (f32::from(index) / 9.0, Some(1.5 + f32::from(index % 3) * 3.0));
        Shot::from(Camera::orbiting(scene.bounds(), orbit, size))
    };
    let (shots, request): (Vec<_>, _) =
        ((0..count).map(shot).collect(), Request::new(size, SURFACE));
    let all: Vec<_> = renderer
        .capture_all(scene, &shots, settings, &request)
        .unwrap()
        .map(|c| bytes(&c.unwrap()))
        .collect();
    assert_eq!(all.len(), shots.len());
    for index in [0, count / 2, count - 1].map(usize::from) {
        assert!(
            bytes(&renderer.capture(scene, shots[index], settings, &request).unwrap())
                == all[index],
            "view {index}"
        );
    }
}

#[test]
fn views_that_share_a_submission_are_as_each_is_alone() {
    let mut scene = Scene::new();
    add(&mut scene, shapes::plane(40.0), lambert(0.5), Transform::at(Vec3::NEG_Y));
    add(&mut scene, shapes::torus(0.6, 0.2), lambert(0.8), Transform::IDENTITY);
    let glass = add(
        &mut scene,
        quad(0.5),
        Material::glass(Vec3::X, 0.2).with_double_sided(true),
        Transform::IDENTITY,
    );
    scene.spawn(shining_from([1.0, 2.0, 1.0])).with(Light::directional(3.0));
    let mut settings = Settings::default();
    settings.samples = 2;
    with_renderer(|renderer| {
        assert_as_alone(renderer, &scene, &settings, [24, 16], 9);
        scene.insert(glass, Billboard::Flat).unwrap();
        assert_as_alone(renderer, &scene, &settings, [24, 16], 3);
        (settings.tile_size, settings.samples, settings.shadows) = (256, 1, false);
        assert_as_alone(renderer, &scene, &settings, [300, 8], 2);
    });
}

#[test]
fn a_group_that_overflows_a_list_is_drawn_again() {
    // 32 views of 16 layers of 80² pixels are more than there is room for at first.
    let blended = changed(glowing(Vec3::ONE).with_double_sided(true), |m| {
        (m.base_color.w, m.alpha_mode) = (0.1, AlphaMode::Blend)
    });
    let (mut scene, mesh) = (Scene::new(), Mesh::new(quad(1.0), blended));
    (0..16u8).for_each(|i| {
        _ = scene.spawn(Transform::at(Vec3::Z * f32::from(i) / 9.0)).with(mesh.clone())
    });
    with_renderer(|renderer| {
        let (shots, request) =
            ([Shot::from(square_on()); 40], Request::new([80; 2], [Channel::Id]));
        let settings = plain();
        let captures = renderer.capture_all(&scene, &shots, &settings, &request).unwrap();
        let ids: Vec<u32> = captures
            .flat_map(|capture| capture.unwrap().read::<u32>(Channel::Id).unwrap())
            .collect();
        assert!(ids.len() == 40 * 80 * 80 && ids.iter().all(|&id| id == 16));
    });
}
