//! The ground truth of splats, alone and in many worlds.

use glam::{Quat, Vec2, Vec3};
use pyrolith_assets::{Lens, Light, Transform, shapes, srgb};
use pyrolith_render::QuaternionOrder::Xyzw;
use pyrolith_render::{DebugView, WorldCameras, Worlds};
use pyrolith_scene::{Class, Scene};

use super::*;

#[test]
fn the_surface_is_the_plane_of_the_splat_at_which_opacity_passes_one_half() {
    let (tilt, color) = (Quat::from_rotation_y(0.4), Vec3::new(0.2, 0.4, 0.6));
    let mut scene = Scene::new();
    add_cloud(&mut scene, &sheet(1.5, color, 0.4), Transform::IDENTITY);
    let median =
        add_cloud(&mut scene, &sheet(0.0, color, 0.3), Transform::IDENTITY.with_rotation(tilt));
    add_cloud(&mut scene, &sheet(-2.0, color, 1.0), Transform::IDENTITY);
    // This hides all but the first sheet in the middle of the picture.
    let card = add(&mut scene, quad(0.2), lambert(1.0), Transform::at(Vec3::Z));
    scene.insert(median, Class(7)).unwrap();
    let id_of = |entity| scene.labels().iter().find(|label| label.entity == entity).unwrap().id;
    let (median_id, card_id) = (id_of(median), id_of(card));
    scene.set_transform(median, Transform::at(Vec3::Y * 0.1).with_rotation(tilt)).unwrap();
    let next = scene.snapshot();
    scene.set_transform(median, Transform::IDENTITY.with_rotation(tilt)).unwrap();

    let camera = Camera::looking_at([0.0, 0.0, 4.0], [0.0; 3])
        .with_intrinsics([100.0, 100.0, 50.0, 37.0], SIZE);
    let truth = [
        Channel::Depth,
        Channel::Normal,
        Channel::Id,
        Channel::Class,
        Channel::BaseColor,
        Channel::Motion,
    ];
    with_renderer(|renderer| {
        for picture in [None, Some(Channel::Color)] {
            let request = Request::new(SIZE, truth.into_iter().chain(picture)).moving_to(&next);
            let capture = renderer.capture(&scene, camera, &over_black(), &request).unwrap();
            let depths = capture.read::<f32>(Channel::Depth).unwrap();
            let ids = capture.read::<u32>(Channel::Id).unwrap();
            assert_eq!((ids[37 * 101 + 50], depths[37 * 101 + 50].round()), (card_id, 3.0));
            for x in [3, 30, 80, 99] {
                let (at, normal) = (20 * 101 + x, tilt * Vec3::Z);
                let ray = Vec3::new((x as f32 - 50.0) / 100.0, 0.17, -1.0);
                let depth = -camera.position.dot(normal) / ray.dot(normal);
                assert!((depths[at] / depth - 1.0).abs() < 1e-3, "{} and {depth}", depths[at]);
                assert!(
                    capture.read::<Vec3>(Channel::Normal).unwrap()[at].abs_diff_eq(normal, 1e-3)
                );
                assert_eq!(
                    (ids[at], capture.read::<u32>(Channel::Class).unwrap()[at]),
                    (median_id, 7)
                );
                let base_color = capture.read::<Vec3>(Channel::BaseColor).unwrap()[at];
                assert!(base_color.abs_diff_eq(color.map(srgb::decode), 3e-3));
                let flow = capture.read::<Vec2>(Channel::Motion).unwrap()[at];
                assert!(flow.abs_diff_eq(Vec2::new(0.0, -10.0 / depth), 0.01), "{flow}");
            }
        }
    });
}

#[test]
fn a_faint_cloud_has_no_ground_truth() {
    let scene = scene_of_cloud(&sheet(0.0, Vec3::ONE, 0.45));
    let request = Request::new(SIZE, [Channel::Depth, Channel::Id]);
    let capture = with_renderer(|own| {
        own.capture(&scene, camera(), &plain(), &request)?.read::<u32>(Channel::Id)
    });
    assert!(capture.unwrap().iter().all(|&id| id == 0));
}

#[test]
fn worlds_share_one_cloud_and_equal_their_scene_alone() {
    let mut scene = scene_of_cloud(&random_cloud(8, 3000, 3, 0.2));
    let moved = add_cloud(&mut scene, &random_cloud(9, 300, 1, 0.2), Transform::IDENTITY);
    let cube = add(&mut scene, shapes::cuboid([0.8; 3]), lambert(0.8), Transform::IDENTITY);
    scene.spawn(shining_from([1.0, 3.0, 2.0])).with(Light::directional(2.0));
    let pose = |at: Transform| -> [f32; 7] {
        [&at.translation.to_array()[..], &at.rotation.to_array()].concat().try_into().unwrap()
    };
    let placed = |world: usize, body: usize| {
        let turn = Quat::from_rotation_y((world + 3 * body) as f32);
        Transform::at(turn * Vec3::new(1.0, 0.6, 0.0)).with_rotation(turn)
    };
    let eye = |world: usize| shining_from([world as f32 - 1.0, 1.5, 3.5]);
    let mut worlds = Worlds::new(&scene, 3, &[moved, cube]).unwrap();
    worlds.set_poses(&Vec::from_iter((0..6).map(|at| pose(placed(at / 2, at % 2)))), Xyzw).unwrap();
    let cameras = WorldCameras::new(&Vec::from_iter((0..3).map(eye).map(pose)), 1, Xyzw);
    let (cameras, channels) = (cameras.with_fov(0.9), [Channel::Color, Channel::Id]);
    let mut settings = over_black();
    settings.samples = 2;
    with_renderer(|renderer| {
        let views =
            renderer.render_worlds(&scene, &worlds, &cameras, &settings, SIZE, &channels).unwrap();
        for world in 0..3 {
            scene.set_transform(moved, placed(world, 0)).unwrap();
            scene.set_transform(cube, placed(world, 1)).unwrap();
            let camera = Camera::new(eye(world), Lens::perspective(0.9, 1e-2));
            let alone = renderer.capture(&scene, camera, &settings, &Request::new(SIZE, channels));
            let both = [views.view(world).unwrap(), alone.unwrap()];
            let ids = both.each_ref().map(|own| own.read::<u32>(Channel::Id).unwrap());
            let colors = both.each_ref().map(|own| own.read::<[u8; 4]>(Channel::Color).unwrap());
            let differs = |&at: &usize| {
                ids[0][at] != ids[1][at]
                    || (0..3).any(|i| colors[0][at][i].abs_diff(colors[1][at][i]) > 2)
            };
            assert!((0..ids[0].len()).filter(differs).count() < ids[0].len() / 100);
            assert!((1..=3).all(|id| ids[0].contains(&id)));
        }
    });
}

#[test]
fn a_cloud_that_is_squashed_flat_has_motion_and_shows_in_debug_views() {
    let mut flat = Transform::IDENTITY;
    flat.scale.z = 0.0;
    let mut scene = Scene::new();
    let entity = add_cloud(&mut scene, &sheet(0.0, Vec3::new(0.2, 0.4, 0.6), 1.0), flat);
    let next = scene.snapshot();
    flat.translation.x = -0.5;
    scene.set_transform(entity, flat).unwrap();
    let mut settings = plain();
    settings.debug_view = Some(DebugView::BaseColor);
    let request = Request::new([16; 2], [Channel::Color, Channel::Motion]).moving_to(&next);
    with_renderer(|renderer| {
        let capture = renderer.capture(&scene, square_on(), &settings, &request).unwrap();
        let flows = capture.read::<Vec2>(Channel::Motion).unwrap();
        assert!(flows.iter().all(|flow| flow.abs_diff_eq(Vec2::X * 4.0, 0.01)));
        assert_eq!(capture.color().unwrap().pixel(3, 9), [51, 102, 153, 255]);
    });
}
