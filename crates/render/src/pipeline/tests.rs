//! What the frame can do that no call shows on every adapter.

use glam::{Quat, Vec3};
use pyrolith_assets::{HdrImage, Light, Material, Mesh, Transform, shapes};
use pyrolith_gpu::{Buffer, CommandList, Format, ImageDesc, ImageShape, Memory};
use pyrolith_scene::{Camera, Scene};
use pyrolith_testing::with_device;

use super::{FrameJob, FrameRequest, FrameScheduler, FrameTargets, render_views};
use crate::frame::jitter::Sample;
use crate::frame::{Crop, FrameContext, History, Picture, ViewContents, ViewDesc, Views};
use crate::passes::shadows::Shadows;
use crate::world::{Choices, LightSet, LodPolicy, RayUse, SyncOptions};
use crate::{Background, Environment, Rasterizer, Settings};

const SIZE: [u32; 2] = [40, 30];
const PIXELS: usize = (SIZE[0] * SIZE[1]) as usize;

/// Draws one batch, with a view for each of the contents that `choose` returns. Also returns whether its
/// lists had room.
fn draw(
    scheduler: &mut FrameScheduler,
    scene: &Scene,
    settings: &Settings,
    mut choose: impl FnMut(&mut FrameContext) -> Vec<ViewContents>,
) -> (Vec<[f32; 4]>, bool) {
    let camera = Camera::looking_at([0.0, 2.0, 3.0], Vec3::ZERO);
    let options = SyncOptions {
        rotation: Quat::IDENTITY,
        scale: 1.0,
        upload_budget: None,
        lod_policy: LodPolicy::default(),
        rays: RayUse::None,
    };
    let job = FrameJob { scene, settings, options, choices: Choices::none() };
    let history = &mut History::default();
    let submitted = scheduler.submit(job, history, CommandList::submit, |frame, extensions| {
        let view = |contents| ViewDesc { camera, motion_camera: camera, contents };
        let views: Vec<_> = choose(frame).into_iter().map(view).collect();
        let mut shadows = Shadows::planned(frame).unwrap();
        for view in &views {
            shadows.add_view(frame, view, SIZE)?;
        }
        let shape = ImageShape::Array(views.len() as u32);
        let desc = ImageDesc::new(SIZE, Format::Rgba32Float).with_shape(shape);
        let linear = frame.graph.image("linear", desc);
        let request = FrameRequest {
            views: Views::Described(&views),
            crop: Crop::whole(SIZE),
            sample: Sample::CENTER,
            shadows: Some(&shadows),
            keeps_shadows: false,
            culls_occluded: false,
            paths: None,
            temporal: None,
            upscaled_size: None,
            worlds: None,
            targets: FrameTargets {
                linear: Some(Picture::Image(linear)),
                ..FrameTargets::default()
            },
        };
        render_views(frame, &extensions.passes, &request)?;
        let pixels = views.len() * PIXELS;
        let buffer = Buffer::new(frame.device, "linear", 16 * pixels as u64, Memory::Readback)?;
        frame.graph.read_back_image(linear, &buffer);
        Ok((buffer, pixels))
    });
    let ((buffer, pixels), _) = submitted.unwrap();
    let is_complete = scheduler.in_flight.finish().unwrap()[0].is_complete;
    (buffer.read(0, pixels).unwrap(), is_complete)
}

/// Adds a floor, a ball and a sun. The first world has the brighter sun, which puts it first.
fn add_world(scene: &mut Scene, world: u32) {
    let side = if world == 0 { 1.0 } else { -1.0 };
    let material = Material::dielectric([0.5 + 0.3 * side, 0.5, 0.4], 0.5);
    scene.spawn(Transform::IDENTITY).with(Mesh::new(shapes::plane(3.0), material.clone()));
    let ball = Mesh::new(shapes::sphere(0.5), material);
    scene.spawn(Transform::at([0.6 * side, 0.5, 0.0])).with(ball);
    let pose = Transform::at([side, 1.0, 0.3]).looking_at(Vec3::ZERO, Vec3::Y);
    scene.spawn(pose).with(Light::directional(2.0 + side));
}

#[test]
fn views_of_parts_of_one_scene_equal_scenes_of_those_parts() {
    let settings = [[1.0, 0.2, 0.2, 1.0], [0.2, 0.2, 1.0, 1.0]].map(|color| {
        let mut settings = Settings::default();
        settings.environment =
            Environment::Panorama(HdrImage::from_fn([8, 4], |_, _| color).into());
        settings.background = Background::Environment;
        (settings.shadows, settings.ambient_occlusion) = (true, true);
        settings
    });
    with_device(|device| {
        let scheduler = &mut FrameScheduler::new(device).unwrap();
        let (mut both, mut parts, mut expected) = (Scene::new(), Vec::new(), Vec::new());
        for (world, settings) in (0..).zip(&settings) {
            let mut alone = Scene::new();
            add_world(&mut alone, world);
            add_world(&mut both, world);
            expected.extend(
                draw(scheduler, &alone, settings, |frame| {
                    let whole = frame.whole_scene();
                    let lights = LightSet { first: world, ..whole.lights };
                    parts.push(ViewContents { first_instance: 2 * world, lights, ..whole });
                    vec![whole]
                })
                .0,
            );
        }
        assert!(expected[..PIXELS] != expected[PIXELS..]);
        assert!(draw(scheduler, &both, &settings[0], |_| parts.clone()) == (expected, true));
    });
}

#[test]
fn tiles_that_overflow_their_list_can_be_drawn_all_the_same() {
    let mut scene = Scene::new();
    add_world(&mut scene, 0);
    scene
        .spawn(Transform::at([-0.8, 0.5, 0.5]))
        .with(Mesh::new(shapes::cuboid(Vec3::ONE), Material::default()));
    let mut settings = Settings::default();
    settings.rasterizer = Rasterizer::Compute;
    with_device(|device| {
        let scheduler = &mut FrameScheduler::new(device).unwrap();
        let mut draw_with = |tiles, draws_overflow| {
            draw(scheduler, &scene, &settings, |frame| {
                (frame.capacities.tiles, frame.draws_overflow) = (tiles, draws_overflow);
                vec![frame.whole_scene()]
            })
        };
        let (whole, is_complete) = draw_with(1 << 18, false);
        assert!(is_complete && draw_with(2, false).0 != whole);
        assert!(draw_with(2, true) == (whole, false));
    });
}
