//! Many worlds equal their scene, posed and drawn alone. The Python tests cover each kind of variation.

use glam::{Quat, Vec3};
use pyrolith_assets::{AlphaMode, Lens, Light, Mesh, Transform, shapes};
use pyrolith_render::{
    Background, Channel, Error, Metering, Point, QuaternionOrder::Xyzw, Renderer, Request,
    Settings, WorldCameras, WorldViews, Worlds,
};
use pyrolith_scene::{Billboard, Camera, Entity, Scene, Skin};

use crate::batches::still_life;
use crate::support::*;

const SIZE: [u32; 2] = [45, 37];
const FOV: f32 = 0.9;

fn pose(transform: Transform) -> [f32; 7] {
    let ([x, y, z], [i, j, k, w]) =
        (transform.translation.to_array(), transform.rotation.to_array());
    [x, y, z, i, j, k, w]
}

fn eye(view: usize) -> Transform {
    let angle = view as f32 * 1.3;
    let position = Vec3::new(angle.sin(), 0.6, angle.cos()) * 3.5;
    Transform::at(position).looking_at([0.0, 0.4, 0.0], Vec3::Y)
}

fn cameras(poses: impl Iterator<Item = Transform>, per_world: usize) -> WorldCameras {
    WorldCameras::new(&Vec::from_iter(poses.map(pose)), per_world, Xyzw).with_fov(FOV)
}

/// Asserts that a view has the ids, depths and colours of `scene` from `eye`, but for rounding at edges.
#[track_caller]
fn assert_as_alone(
    renderer: &mut Renderer,
    (views, view): (&WorldViews, usize),
    scene: &Scene,
    eye: Transform,
    settings: &Settings,
) {
    let request = Request::new(SIZE, [Channel::Color, Channel::Depth, Channel::Id]);
    let camera = Camera::new(eye, Lens::perspective(FOV, 1e-4));
    let both =
        [views.view(view).unwrap(), renderer.capture(scene, camera, settings, &request).unwrap()];
    let ids = both.each_ref().map(|own| own.read::<u32>(Channel::Id).unwrap());
    let depths = both.each_ref().map(|own| own.read::<f32>(Channel::Depth).unwrap());
    let colors = both.each_ref().map(|own| own.read::<[u8; 4]>(Channel::Color).unwrap());
    let fraction = |agrees: &dyn Fn(usize) -> bool| {
        (0..ids[0].len()).filter(|&at| agrees(at)).count() as f32 / ids[0].len() as f32
    };
    assert!(fraction(&|at| ids[1][at] != 0) > 0.2);
    assert!(
        fraction(&|at| ids[0][at] == ids[1][at] && (depths[0][at] - depths[1][at]).abs() < 1e-3)
            >= 0.995
    );
    assert!(
        fraction(&|at| (0..4).all(|i| colors[0][at][i].abs_diff(colors[1][at][i]) <= 2)) >= 0.99
    );
}

#[test]
fn worlds_with_every_kind_of_surface_and_light_equal_their_scene_alone() {
    let mut scene = still_life();
    // The cube, the glass, the blended ball and the point light move.
    let entities: Vec<Entity> = scene.entities();
    let bodies = [1, 2, 4, 7].map(|index| entities[index]);
    assert!(scene.get::<Light>(bodies[3]).is_some());
    let rest = bodies.map(|body| scene.transform(body).unwrap());
    let placed = |world: usize, body: usize| {
        let turn = Quat::from_rotation_y((world + body) as f32);
        Transform::at(turn * rest[body].translation + Vec3::Y * 0.1).with_rotation(turn)
    };
    let mut worlds = Worlds::new(&scene, 2, &bodies).unwrap();
    worlds.set_poses(&Vec::from_iter((0..8).map(|at| pose(placed(at / 4, at % 4)))), Xyzw).unwrap();
    let cameras = cameras((0..4).map(eye), 2);

    let [compute, hardware] = RASTERIZERS;
    for (rasterizer, samples, gi) in [(compute, 2, false), (hardware, 1, false), (compute, 1, true)]
    {
        let mut settings = Settings::default();
        (settings.rasterizer, settings.samples, settings.gi) = (rasterizer, samples, gi);
        (settings.background, settings.bloom) = (Background::Environment, samples == 1);
        with_renderer(|renderer| {
            let channels = [Channel::Color, Channel::Depth, Channel::Id];
            let views = renderer
                .render_worlds(&scene, &worlds, &cameras, &settings, SIZE, &channels)
                .unwrap();
            for view in 0..4 {
                for (index, body) in bodies.into_iter().enumerate() {
                    scene.set_transform(body, placed(view / 2, index)).unwrap();
                }
                assert_as_alone(renderer, (&views, view), &scene, eye(view), &settings);
            }
        });
    }
}

#[test]
fn views_keep_their_order_across_batches_that_overlap_or_split_a_world() {
    let mut scene = Scene::new();
    let wall = add(&mut scene, quad(1e4), lambert(1.0), Transform::IDENTITY);
    with_renderer(|renderer| {
        for (count, per_world) in [(683, 3), (2, 1201)] {
            let mut worlds = Worlds::new(&scene, count, &[wall]).unwrap();
            let walls = (0..count).map(|world| pose(Transform::at(Vec3::NEG_Z * world as f32)));
            worlds.set_poses(&Vec::from_iter(walls), Xyzw).unwrap();
            let distance = |view: usize| 1.0 + (view % per_world) as f32 / 4.0;
            let eyes = (0..count * per_world).map(|view| Transform::at(Vec3::Z * distance(view)));
            let views = renderer
                .render_worlds(
                    &scene,
                    &worlds,
                    &cameras(eyes, per_world),
                    &plain(),
                    [1; 2],
                    &[Channel::Depth],
                )
                .unwrap();
            let depths = views.read::<f32>(Channel::Depth).unwrap();
            assert_eq!(depths.len(), count * per_world);
            for (view, depth) in depths.into_iter().enumerate() {
                assert!(
                    (depth - distance(view) - (view / per_world) as f32).abs() < 0.01,
                    "{view}"
                );
            }
        }
    });
}

#[test]
fn worlds_whose_layers_overflow_their_list_are_drawn_again() {
    // 40 views of 16 layers of 64² pixels are more than there is room for at first.
    let blended =
        changed(glowing(Vec3::ONE), |m| (m.base_color.w, m.alpha_mode) = (0.1, AlphaMode::Blend));
    let (mut scene, mesh) = (Scene::new(), Mesh::new(quad(9.0), blended));
    for layer in 0..16u8 {
        scene.spawn(Transform::at(Vec3::Z * f32::from(layer) / 9.0)).with(mesh.clone());
    }
    let worlds = Worlds::new(&scene, 40, &[]).unwrap();
    let cameras = cameras((0..40).map(|_| Transform::at(Vec3::Z * 5.0)), 1);
    with_renderer(|renderer| {
        let views =
            renderer.render_worlds(&scene, &worlds, &cameras, &plain(), [64; 2], &[Channel::Id]);
        assert!(views.unwrap().read::<u32>(Channel::Id).unwrap().iter().all(|&id| id == 16));
    });
}

#[test]
fn the_far_plane_cuts_a_floor_at_its_distance() {
    let scene = scene_of(shapes::plane(200.0), lambert(1.0));
    let worlds = Worlds::new(&scene, 1, &[]).unwrap();
    let endless = cameras([Transform::at(Vec3::Y)].into_iter(), 1);
    for rasterizer in RASTERIZERS {
        let [all, near] = with_renderer(|renderer| {
            [endless.clone(), endless.clone().with_far(6.0)].map(|cameras| {
                let settings = plain_with(rasterizer);
                let views = renderer.render_worlds(
                    &scene,
                    &worlds,
                    &cameras,
                    &settings,
                    SIZE,
                    &[Channel::Depth],
                );
                views.unwrap().read::<f32>(Channel::Depth).unwrap()
            })
        });
        assert!(all.iter().any(|&depth| depth > 7.0) && near.iter().any(|&depth| depth > 5.0));
        assert_eq!(
            near,
            Vec::from_iter(all.iter().map(|&depth| if depth < 6.0 { depth } else { 0.0 }))
        );
    }
}

#[test]
fn each_camera_carries_the_headlight_in_its_own_view() {
    let mut scene = scene_of(shapes::sphere(1.2), lambert(0.8));
    let lamp = scene.spawn(Transform::IDENTITY).with(Light::directional(3.0)).id();
    let worlds = Worlds::new(&scene, 1, &[]).unwrap();
    let cameras = cameras((0..3).map(eye), 3).with_headlight(lamp);
    let mut settings = plain();
    settings.shadows = true;
    with_renderer(|renderer| {
        let channels = [Channel::Color, Channel::Depth, Channel::Id];
        let views =
            renderer.render_worlds(&scene, &worlds, &cameras, &settings, SIZE, &channels).unwrap();
        for view in 0..3 {
            scene.set_transform(lamp, eye(view)).unwrap();
            assert_as_alone(renderer, (&views, view), &scene, eye(view), &plain());
        }
    });
}

#[test]
fn the_main_light_is_not_the_headlight_and_an_edit_to_a_light_is_metered_again() {
    let mut scene = scene_of(shapes::plane(40.0), lambert(0.8));
    let lamp = scene.spawn(Transform::IDENTITY).with(Light::directional(2e4)).id();
    let sun = scene.spawn(shining_from(Vec3::ONE)).with(Light::directional(1e4)).id();
    let mut worlds = Worlds::new(&scene, 1, &[]).unwrap();
    worlds.set_light_colors(None, &vec![[1f32, 0.0, 0.0]]).unwrap();
    let cameras = cameras([eye(0)].into_iter(), 1).with_headlight(lamp);
    let mut settings = plain();
    settings.metering = Metering::Auto;
    with_renderer(|renderer| {
        let mut draw = |scene: &Scene| {
            let views = renderer
                .render_worlds(scene, &worlds, &cameras, &settings, SIZE, &[Channel::Linear])
                .unwrap();
            (views.exposure(), light_at(&views.view(0).unwrap().linear().unwrap(), [22, 18]))
        };
        let (bright, light) = draw(&scene);
        // The floor is lit by both in red, and by the headlight alone in green.
        let expected = 1.0 + 0.5 * Vec3::ONE.normalize().y / (eye(0).rotation * Vec3::Z).y;
        assert!((light.x / light.y - expected).abs() < 0.01, "{light}");
        scene.insert(lamp, Light::directional(2e4 / 256.0)).unwrap();
        scene.insert(sun, Light::directional(1e4 / 256.0)).unwrap();
        assert_eq!(draw(&scene).0, bright + 8.0);
    });
}

#[test]
fn what_worlds_cannot_show_is_an_error_that_names_it() {
    let mut scene = Scene::new();
    let [first, second] = [0, 1].map(|_| scene.spawn(Transform::IDENTITY).id());
    let shape = add(&mut scene, quad(1.0), lambert(1.0), Transform::IDENTITY);
    let worlds = Worlds::new(&scene, 1, &[first]).unwrap();
    with_renderer(|renderer| {
        let refused = |renderer: &mut Renderer, scene: &Scene, settings: &Settings| {
            let cameras = cameras([eye(0)].into_iter(), 1);
            match renderer.render_worlds(
                scene,
                &worlds,
                &cameras,
                settings,
                SIZE,
                &[Channel::Color],
            ) {
                Err(Error::InvalidArgument { argument, .. }) => argument,
                other => panic!("{other:?}"),
            }
        };
        assert_eq!(refused(renderer, &Scene::new(), &plain()), "worlds");
        assert_eq!(refused(renderer, &scene, &traced(plain(), 1)), "integrator");
        scene.insert(shape, Skin::new(vec![first, second], Vec::new())).unwrap();
        assert_eq!(refused(renderer, &scene, &plain()), "bodies");
        renderer.passes_mut().add(Point::AfterOpaque, filter(""));
        assert_eq!(refused(renderer, &scene, &plain()), "passes");
        scene.insert(shape, Billboard::Flat).unwrap();
        assert_eq!(refused(renderer, &scene, &plain()), "scene");
    });
}
