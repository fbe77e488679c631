//! Ray casts, against the shapes that meshes stand for.

use glam::{Vec2, Vec3};
use pyrolith_assets::{Lens, Material, Mesh, Transform, shapes};
use pyrolith_scene::*;

fn add(scene: &mut Scene, geometry: pyrolith_assets::Geometry, at: Transform) -> Entity {
    scene.spawn(at).with(Mesh::new(geometry, Material::default())).id()
}

#[test]
fn rays_meet_a_mirrored_and_stretched_sphere_where_its_equation_says() {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(5));
    let (center, radii) = (Vec3::new(3.0, 1.0, -2.0), Vec3::new(-2.0, 1.0, 0.5));
    let ball = add(&mut scene, shapes::sphere(1.0), Transform::at(center).with_scale(radii));
    for _ in 0..200 {
        let mut direction =
            || (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5).normalize();
        let origin = center + 9.0 * direction();
        let hit = scene.ray_cast(Ray::new(origin, center + 0.3 * direction() - origin)).unwrap();
        let on_unit_sphere = (hit.point - center) / radii;
        assert!(
            hit.entity == ball
                && (on_unit_sphere.length() - 1.0).abs() < 2e-3
                && hit.distance < 9.0
        );
        assert!(hit.normal.dot((on_unit_sphere / radii).normalize()) > 0.98);
    }
}

#[test]
fn the_nearest_visible_front_counts() {
    let mut scene = Scene::new();
    let [near, far] =
        [1.0, 0.0].map(|y| add(&mut scene, shapes::plane(2.0), Transform::at([0.0, y, 0.0])));
    // Along the diagonal that the two triangles share.
    let (down, up) =
        (Ray::new([0.25, 5.0, 0.25], Vec3::NEG_Y), Ray::new([0.0, -5.0, 0.0], Vec3::Y));
    assert_eq!(
        scene.ray_cast(down).map(|hit| (hit.entity, hit.distance, hit.normal)),
        Some((near, 4.0, Vec3::Y))
    );
    assert_eq!(scene.ray_cast_among(down, |entity| entity != near).unwrap().entity, far);
    assert_eq!(scene.ray_cast(up), None);
    scene.insert(near, MaterialOverride::new(Material::default().with_double_sided(true))).unwrap();
    assert_eq!(scene.ray_cast(up).unwrap().normal, Vec3::NEG_Y);
    scene.set_visible(near, false).unwrap();
    assert_eq!(scene.ray_cast(down).unwrap().entity, far);
}

#[test]
fn a_point_projects_to_where_its_ray_starts_from() {
    let mut camera = Camera::looking_at([1.0, 2.0, 3.0], Vec3::ZERO);
    let (position, size) = (Vec2::new(30.0, 170.0), Vec2::new(300.0, 200.0));
    for lens in [camera.lens, Lens::orthographic(2.0, 0.1, 9.0)] {
        camera.lens = lens;
        let ray = camera.ray(position, size);
        assert!(camera.project(ray.at(4.0), size).unwrap().abs_diff_eq(position, 1e-3));
        assert_eq!(camera.project(ray.at(-4.0), size), None);
    }
}
