//! The size of points, and their shading from depth.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4};
use pyrolith_assets::{AlphaMode, Geometry, HdrImage, Lens, Material, Transform, Vertices};
use pyrolith_render::{
    Channel, PointSize, QuaternionOrder, Rasterizer, Request, Settings, Shot, WorldCameras, Worlds,
};
use pyrolith_scene::{Camera, Scene};

use crate::support::*;

fn cloud(vertices: Vertices) -> Geometry {
    let all = Vec::from_iter(0..vertices.positions.len() as u32);
    Geometry::points(vertices, &all).unwrap()
}

fn white(points: impl IntoIterator<Item = Vec3>) -> Geometry {
    let vertices = Vertices::new(points);
    let colors = vec![Vec4::ONE; vertices.positions.len()];
    cloud(vertices.with_colors(colors))
}

/// The square from −1 to 1 of the plane z = 0, with `side` points along each edge.
fn grid(side: usize) -> impl Iterator<Item = Vec3> {
    let along = move |index: usize| 2.0 * index as f32 / (side - 1) as f32 - 1.0;
    (0..side * side).map(move |index| Vec3::new(along(index % side), along(index / side), 0.0))
}

/// Random points on the unit sphere.
fn ball(count: usize) -> impl Iterator<Item = Vec3> {
    let mut random = fastrand::Rng::with_seed(4);
    (0..count).map(move |_| {
        let z = 2.0 * random.f32() - 1.0;
        (Vec2::from_angle(TAU * random.f32()) * (1.0 - z * z).sqrt()).extend(z)
    })
}

fn sized(rasterizer: Rasterizer, point_size: PointSize) -> Settings {
    let mut settings = plain_with(rasterizer);
    settings.point_size = point_size;
    settings
}

fn differing(a: &HdrImage, b: &HdrImage) -> usize {
    let differs = |&pixel: &[u32; 2]| !light_at(a, pixel).abs_diff_eq(light_at(b, pixel), 0.02);
    pixels_of(a).filter(differs).count()
}

#[test]
fn a_point_of_a_fixed_size_is_a_disc_even_if_its_centre_is_out_of_view() {
    for (center, width) in [([20.3, 17.6], 5.0), ([30.1, 33.2], 41.0), ([-6.2, 70.4], 30.0)] {
        let center = Vec2::from(center);
        let point = Vec3::new(center.x / 32.0 - 1.0, 1.0 - center.y / 32.0, 0.0);
        let scene = scene_of(white([point]), Material::default());
        for rasterizer in RASTERIZERS {
            let settings = sized(rasterizer, PointSize::Pixels(width));
            let image = render(&scene, square_on(), &settings, [64; 2]);
            assert!(mean(&image).w > 0.0);
            for pixel in pixels_of(&image) {
                let beyond =
                    center.distance(Vec2::from(pixel.map(|i| i as f32 + 0.5))) - width / 2.0;
                if beyond.abs() > 0.01 {
                    assert_light(&image, pixel, Vec3::splat(f32::from(beyond < 0.0)), 0.002);
                }
            }
        }
    }
}

#[test]
fn a_grid_is_closed_from_near_and_far_at_any_scale() {
    for (scale, half_side) in [(1.0, 0.9), (1.0, 0.3), (50.0, 14.0), (0.01, 0.004)] {
        let mut scene = Scene::new();
        let place = Transform { scale: Vec3::splat(scale), ..Transform::IDENTITY };
        add(&mut scene, white(grid(64)), Material::default(), place);
        let perspective = Camera::looking_at([0.0, 0.0, 2.0 * half_side], Vec3::ZERO);
        for camera in [close_up(half_side), perspective] {
            assert_eq!(mean(&render(&scene, camera, &plain(), [150; 2])).w, 1.0, "{camera:?}");
        }
    }
}

#[test]
fn sizes_by_spacing_have_a_least_and_a_greatest() {
    let area = |geometry, half_side, side: u32| {
        let scene = scene_of(geometry, Material::default());
        mean(&render(&scene, close_up(half_side), &plain(), [side; 2])).w * side.pow(2) as f32
    };
    assert_eq!(area(white([Vec3::splat(0.01)]), 1.0, 64), 1.0);
    let lone = area(white([Vec3::splat(0.01)]), 1.0, 1200);
    assert!((lone / (PI * 9.0) - 1.0).abs() < 0.15, "{lone}");
    // The camera sees only the middle point, whose disc would fill the picture.
    let capped = area(white(grid(65)), 0.005, 2048);
    assert!((capped / (PI * 128.0 * 128.0) - 1.0).abs() < 0.01, "{capped}");
}

#[test]
fn both_rasterizers_draw_the_same_opaque_masked_and_blended_points() {
    let mut random = fastrand::Rng::with_seed(9);
    let colors = Vec::from_iter((0..3000).map(|_| Vec4::from([(); 4].map(|_| random.f32()))));
    // The camera is so near that some points are behind it, and others are large.
    let camera = Camera::looking_at([0.5, 0.2, 0.8], [-1.0, 0.0, 0.5]);
    for alpha_mode in [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend] {
        let material = changed(Material::default(), |m| m.alpha_mode = alpha_mode);
        let scene =
            scene_of(cloud(Vertices::new(ball(3000)).with_colors(colors.clone())), material);
        let [compute, hardware] =
            RASTERIZERS.map(|rasterizer| render(&scene, camera, &plain_with(rasterizer), [90, 70]));
        assert!(mean(&compute).w > 0.5);
        assert_eq!(differing(&compute, &hardware), 0, "{alpha_mode:?}");
    }
}

#[test]
fn ground_truth_of_a_disc_is_that_of_its_point() {
    let scene = scene_of(white([Vec3::new(0.2, 0.1, 1.0)]), Material::default());
    let [camera, next] = [0.0, 0.25]
        .map(|x| Camera::new(Transform::at([x, 0.0, 5.0]), Lens::perspective(PI / 2.0, 0.1)));
    let settings = sized(Rasterizer::Auto, PointSize::Pixels(12.0));
    let request = Request::new([64; 2], [Channel::Depth, Channel::Motion]);
    with_renderer(|renderer| {
        let shot = Shot::from(camera).moving_to(next);
        let capture = renderer.capture(&scene, shot, &settings, &request).unwrap();
        let depths = capture.read::<f32>(Channel::Depth).unwrap();
        let motions = capture.read::<Vec2>(Channel::Motion).unwrap();
        let shown = Vec::from_iter(depths.into_iter().zip(motions).filter(|each| each.0 > 0.0));
        assert!((shown.len() as f32 - PI * 36.0).abs() < 6.0);
        for (depth, motion) in shown {
            assert!((depth - 4.0).abs() < 1e-4 && motion.abs_diff_eq(Vec2::new(-2.0, 0.0), 1e-3));
        }
    });
}

#[test]
fn tiles_occlusion_culling_and_paths_leave_a_shaded_cloud_as_it_is() {
    // The cloud has enough clusters for occlusion culling, which stills use from their second sample on.
    let scene = scene_of(cloud(Vertices::new(ball(70_000))), lambert(0.8));
    let draw = |settings: Settings| {
        render(&scene, Camera::looking_at([0.0, 0.0, 1.6], Vec3::ZERO), &settings, [300, 100])
    };
    let mut settings = plain();
    settings.samples = 2;
    let whole = draw(settings.clone());
    settings.occlusion_culling = false;
    assert_eq!(differing(&whole, &draw(settings.clone())), 0);
    settings.tile_size = 256;
    // Tiles round a few centres to other subpixels.
    assert!(differing(&whole, &draw(settings)) < 60);
    assert_eq!(differing(&draw(plain()), &draw(traced(plain(), 1))), 0);
}

#[test]
fn many_worlds_size_their_points_as_the_scene_does() {
    let scene = scene_of(white(ball(1500)), Material::default());
    let cameras =
        WorldCameras::new(&vec![[0.0f32, 0.0, 3.0, 0.0, 0.0, 0.0, 1.0]], 1, QuaternionOrder::Xyzw);
    let (worlds, cameras) = (Worlds::new(&scene, 1, &[]).unwrap(), cameras.with_fov(0.9));
    let camera = Camera::new(Transform::at([0.0, 0.0, 3.0]), Lens::perspective(0.9, 1e-4));
    with_renderer(|renderer| {
        for point_size in [PointSize::Auto, PointSize::Pixels(2.0)] {
            let settings = sized(Rasterizer::Auto, point_size);
            let views = renderer.render_worlds(
                &scene,
                &worlds,
                &cameras,
                &settings,
                [96; 2],
                &[Channel::Id],
            );
            let alone =
                renderer.capture(&scene, camera, &settings, &Request::new([96; 2], [Channel::Id]));
            let [world, alone] = [views.unwrap().view(0).unwrap(), alone.unwrap()]
                .map(|capture| capture.read::<u32>(Channel::Id).unwrap());
            assert!(world.iter().zip(&alone).filter(|(a, b)| a != b).count() < 10);
        }
    });
}

/// The light that a plane keeps if it rises by `slope` to the right and down: the mean over all
/// directions of its angle above the tilted dome.
fn eye_dome_light(slope: Vec2) -> f32 {
    let rise = |step: u16| {
        Vec2::from_angle(f32::from(step).to_radians()).dot(slope - Vec2::new(0.3, 0.45))
    };
    let angles: f32 = (0..360).map(|step| rise(step).max(0.0).atan() / (PI / 2.0)).sum();
    (-3.0 * angles / 360.0).exp()
}

#[test]
fn only_points_with_no_colour_are_shaded_by_their_slope_at_any_scale_and_resolution() {
    for slope in [Vec2::ZERO, Vec2::new(0.3, 0.45), Vec2::new(-1.0, -0.5)] {
        let plane = || grid(64).map(|p| p.with_z(slope.dot(Vec2::new(p.x, -p.y))));
        for (scale, side) in [(1.0, 100), (1000.0, 100), (1.0, 300)] {
            let lens = Lens::orthographic(0.8 * scale, 0.0, 10.0 * scale);
            let camera = Camera::new(Transform::at([0.0, 0.0, 5.0 * scale]), lens);
            let bare = cloud(Vertices::new(plane().map(|point| point * scale)));
            let image = render(&scene_of(bare, lambert(1.0)), camera, &plain(), [side; 2]);
            assert_near(mean(&image), Vec3::splat(eye_dome_light(slope)), 0.1);
        }
        let colored = scene_of(white(plane()), lambert(1.0));
        assert_near(mean(&render(&colored, close_up(0.8), &plain(), [50; 2])), Vec3::ONE, 0.002);
    }
}
