//! Each rasterizer against a ray cast.

use glam::{Quat, Vec3};
use pyrolith_assets::{Geometry, Lens, Material, Mesh, Transform, Vertices, shapes};
use pyrolith_scene::{Camera, Scene};

use crate::ray_cast::assert_matches;
use crate::support::*;

/// Not a multiple of any workgroup or tile.
const SIZE: [u32; 2] = [203, 131];

/// A colour that only this number has, and that survives the sRGB curve exactly.
fn labelled(number: usize) -> Material {
    glowing(
        [number % 16, number / 16 % 16, number / 256].map(|digit| linear(40 + 13 * digit as u8)),
    )
}

fn scene_of_triangles(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Scene {
    let mut scene = Scene::new();
    for (number, corners) in triangles.into_iter().enumerate() {
        add(
            &mut scene,
            triangle(corners),
            labelled(number).with_double_sided(true),
            Transform::IDENTITY,
        );
    }
    scene
}

/// Returns the least share of the picture that a rasterizer covered.
fn check(scene: &Scene, cameras: &[Camera]) -> f32 {
    with_renderer(|renderer| {
        let mut least = usize::MAX;
        for (rasterizer, camera) in
            RASTERIZERS.iter().flat_map(|r| cameras.iter().map(move |c| (*r, c)))
        {
            println!("{rasterizer:?} from {camera:?}");
            let image = renderer.render(scene, camera, &plain_with(rasterizer), SIZE).unwrap();
            least = least.min(assert_matches(&image, scene, camera));
        }
        least as f32 / (SIZE[0] * SIZE[1]) as f32
    })
}

fn front() -> Camera {
    Camera::looking_at([0.0, 0.0, 2.5], Vec3::ZERO)
}

fn random_point(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::from([(); 3].map(|_| 2.0 * random.f32() - 1.0))
}

/// Two triangles for each cell of a grid of points.
fn cells(count: usize, point: impl Fn(usize, usize) -> Vec3) -> Vec<[Vec3; 3]> {
    let corners = |x, y| [point(x, y), point(x + 1, y), point(x + 1, y + 1), point(x, y + 1)];
    let cells = (0..count * count).map(|cell| (cell, corners(cell % count, cell / count)));
    let split = |(cell, [a, b, c, d]): (usize, [Vec3; 4])| match cell % 3 {
        0 => [[a, b, c], [a, c, d]],
        _ => [[a, b, d], [b, c, d]],
    };
    cells.flat_map(split).collect()
}

#[test]
fn a_crumpled_sheet_has_no_cracks() {
    let mut random = fastrand::Rng::with_seed(7);
    let nudges: Vec<_> = (0..21 * 21).map(|_| random_point(&mut random)).collect();
    // Cells grow outwards, so that small and large triangles share edges.
    let scene = scene_of_triangles(cells(20, |x, y| {
        let even = Vec3::new(x as f32 - 10.0, y as f32 - 10.0, 0.0) + nudges[y * 21 + x] * 0.2;
        even * even.abs() * 0.04
    }));
    assert_eq!(check(&scene, &[front(), Camera::looking_at([0.3, 0.2, 1.0], Vec3::ZERO)]), 1.0);
}

/// Every edge runs exactly through pixel centres, where only the fill rule decides.
#[test]
fn each_pixel_on_a_shared_edge_belongs_to_exactly_one_triangle() {
    let lines = [-1, 0, 2, 6, 38, 65].map(|pixel| (pixel as f32 + 0.5) / 32.0 - 1.0);
    let triangles = cells(5, |x, y| Vec3::new(lines[x], lines[y], 0.0));
    let owners = RASTERIZERS.map(|rasterizer| {
        with_renderer(|renderer| {
            let mut owners = vec![Vec::new(); 64 * 64];
            for (number, &corners) in triangles.iter().enumerate() {
                let scene = scene_of_triangles([corners]);
                let image = renderer
                    .render(&scene, &square_on(), &plain_with(rasterizer), [64; 2])
                    .unwrap();
                let covered =
                    owners.iter_mut().zip(image.pixels()).filter(|(_, pixel)| pixel[3] > 0);
                covered.for_each(|(owners, _)| owners.push(number));
            }
            assert!(owners.iter().all(|owners| owners.len() == 1), "{rasterizer:?}");
            owners
        })
    });
    assert_eq!(owners[0], owners[1]);
}

#[test]
fn slivers_cover_only_the_centres_inside_them() {
    let mut random = fastrand::Rng::with_seed(8);
    let scene = scene_of_triangles((0..150).map(|number| {
        // Each at a depth of its own: where slivers cross, depth is too steep to have one answer.
        let flat = |point: Vec3| point.truncate().extend(0.0);
        let [a, b] = [(); 2]
            .map(|_| flat(random_point(&mut random)) * 1.5 - Vec3::Z * number as f32 * 0.002);
        [a, b, b + flat(random_point(&mut random)) * 0.008]
    }));
    assert!(check(&scene, &[front()]) > 0.01);
}

#[test]
fn triangles_are_cut_at_the_near_plane() {
    let floor = cells(3, |x, z| Vec3::new(x as f32 * 4.0 - 6.0, -0.3, z as f32 * 4.0 - 6.0));
    let through = [Vec3::new(-0.5, 0.1, 0.0), Vec3::new(0.5, 0.6, 0.0), Vec3::new(0.1, -0.1, 4.0)];
    let scene = scene_of_triangles(floor.into_iter().chain([through]));
    let cameras = [1e-4, 0.1, 1.5].map(|near| {
        let pose = Transform::at([0.0, 0.0, 2.5]).looking_at(Vec3::ZERO, [0.2, 1.0, 0.0]);
        Camera::new(pose, Lens::perspective(1.0, near))
    });
    assert!(check(&scene, &cameras) > 0.1);
}

#[test]
fn triangles_far_larger_than_the_screen_keep_their_edges_and_depth() {
    let [a, b, c, d] =
        [[-1., -0.7], [1., -0.9], [1., 0.7], [-1., 0.9]].map(|[x, y]| Vec3::new(x, y, 0.0) * 500.0);
    let piercing =
        [Vec3::new(-1.0, -0.5, -1.0), Vec3::new(1.0, -0.4, 0.7), Vec3::new(0.0, 0.8, 0.3)];
    let scene = scene_of_triangles([[a, b, c], [a, c, d], piercing]);
    let slanted = Camera::looking_at([2.0, 0.5, 2.5], Vec3::ZERO);
    assert_eq!(check(&scene, &[front(), square_on(), slanted]), 1.0);

    let vast = scene_of_triangles([[a, b, c], [a, c, d]].map(|t| t.map(|corner| corner * 1e4)));
    with_renderer(|renderer| {
        for rasterizer in RASTERIZERS {
            let image = renderer.render(&vast, &front(), &plain_with(rasterizer), SIZE).unwrap();
            assert!(image.pixels().iter().all(|pixel| pixel[3] == 255), "{rasterizer:?}");
        }
    });
}

#[test]
fn mirrored_instances_keep_their_outside() {
    // An open corner, so that culling the wrong side changes the picture.
    let corner = Vertices::new([Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z]);
    let corner = Geometry::new(corner, &[[0, 1, 2], [0, 2, 3], [0, 3, 1]]).unwrap();
    let mut scene = Scene::new();
    for number in 0..16 {
        let signs = Vec3::from([1, 2, 4].map(|bit| if number & bit == 0 { 0.2 } else { -0.2 }));
        let at = Vec3::new((number % 4) as f32 - 1.5, (number / 4) as f32 - 1.5, 0.0) * 0.45;
        let place = Transform::at(at).with_rotation(Quat::from_rotation_y(0.6)).with_scale(signs);
        let material =
            if number < 8 { labelled(number) } else { labelled(number).with_double_sided(true) };
        add(&mut scene, corner.clone(), material, place);
    }
    assert!(check(&scene, &[front(), Camera::looking_at([1.0, 1.0, -2.5], Vec3::ZERO)]) > 0.01);
}

#[test]
fn culling_keeps_all_that_is_in_view() {
    let mut random = fastrand::Rng::with_seed(9);
    let mut scene = Scene::new();
    // Turning a child below a stretched parent shears it.
    let parent = scene.spawn(Transform::IDENTITY.with_scale([3.0, 1.0, 0.5])).id();
    for number in 0..300 {
        let turn = Quat::from_scaled_axis(random_point(&mut random) * 3.0);
        let place =
            Transform::at(random_point(&mut random) * Vec3::new(2.0, 4.0, 6.0)).with_rotation(turn);
        let shard = triangle([(); 3].map(|_| random_point(&mut random) * 0.4));
        let entity = add(&mut scene, shard, labelled(number), place);
        scene.set_parent(entity, Some(parent)).unwrap();
    }
    let wavy = shapes::surface([24, 24], |uv| {
        ((uv * 16.0 - 8.0).extend((uv.x * 20.0).sin() * 0.2 - 4.0), Vec3::Z)
    });
    add(&mut scene, wavy, labelled(300).with_double_sided(true), Transform::IDENTITY);
    assert!(check(&scene, &[front()]) > 0.9);
}

#[test]
fn coplanar_surfaces_give_the_same_bytes_in_every_run() {
    let mut scene = Scene::new();
    for number in 0..400 {
        add(&mut scene, quad(1.0 - number as f32 * 0.002), labelled(number), Transform::IDENTITY);
    }
    for rasterizer in RASTERIZERS {
        let [first, second] = [(); 2].map(|_| {
            with_renderer(|renderer| {
                [square_on(), Camera::looking_at([1.0, 1.0, 2.0], Vec3::ZERO)].map(|camera| {
                    renderer.render(&scene, &camera, &plain_with(rasterizer), SIZE).unwrap()
                })
            })
        });
        assert_eq!(first, second, "{rasterizer:?}");
        // On a tie the later instance wins.
        assert_shows(&first[0], [101, 65], labelled(399).emissive);
    }
}

/// More visible clusters, large triangles and tiles than there is room for at first.
#[test]
fn lists_that_overflow_grow_until_the_picture_is_whole() {
    let mut scene = Scene::new();
    let mesh = Mesh::new(quad(1.0 / 8.0), glowing(Vec3::ONE));
    let speck = Mesh::new(quad(1e-4), glowing(Vec3::X));
    for _ in 0..270_000 {
        scene.spawn(Transform::IDENTITY).with(speck.clone());
    }
    for number in 0..140_000 {
        let cell = Vec3::new((number / 2188 % 8) as f32, (number / 2188 / 8) as f32, 3.5);
        scene.spawn(Transform::at((cell - 3.5) / 4.0)).with(mesh.clone());
    }
    let image =
        with_renderer(|renderer| renderer.render(&scene, &square_on(), &plain(), [96; 2]).unwrap());
    assert!(image.pixels().iter().all(|&pixel| pixel == [255; 4]));
}
