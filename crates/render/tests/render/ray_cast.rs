//! A ray caster in double precision, as the reference for what each pixel shows.

use glam::{DVec2, DVec3};
use pyrolith_assets::{Image, Mesh, Projection};
use pyrolith_scene::{Camera, Scene};

use crate::support::linear;

/// Rasterizers snap corners to 1/256 of a pixel, so a centre this near an edge may go either way.
const TOLERANCE: f64 = 2.0 / 256.0;

struct Face {
    /// In the camera's space, counter-clockwise from the front.
    corners: [DVec3; 3],
    double_sided: bool,
    color: [f32; 3],
}

/// Asserts that each pixel shows the emission of the surface that a ray through it hits first.
/// Returns how many pixels show a surface.
#[track_caller]
pub fn assert_matches(image: &Image, scene: &Scene, camera: &Camera) -> usize {
    let (faces, [width, height]) = (faces(scene, camera), image.size());
    let size = DVec2::new(width.into(), height.into());
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let pixel = image.pixel(x, y);
        let shown = (pixel[3] > 0).then(|| [0, 1, 2].map(|i| linear(pixel[i])));
        let center = DVec2::new(x.into(), y.into()) + 0.5;
        let nearby = [0.0, -1.0, 1.0, -0.5, 0.5].map(|step| step * TOLERANCE);
        let mut offsets = nearby.iter().flat_map(|&dx| nearby.map(|dy| DVec2::new(dx, dy)));
        let agrees =
            offsets.any(|offset| match (cast(&faces, camera, center + offset, size), shown) {
                (Some(hit), Some(shown)) => (0..3).all(|i| (hit[i] - shown[i]).abs() < 1e-3),
                (hit, shown) => hit.is_none() && shown.is_none(),
            });
        assert!(agrees, "({x}, {y}) shows {shown:?}, not {:?}", cast(&faces, camera, center, size));
    }
    image.pixels().iter().filter(|pixel| pixel[3] > 0).count()
}

fn faces(scene: &Scene, camera: &Camera) -> Vec<Face> {
    let mut faces = Vec::new();
    let camera_from_world = camera.rotation.as_dquat().normalize().inverse();
    scene.for_each::<Mesh>(|entity, mesh| {
        if !scene.is_visible_in_world(entity) {
            return;
        }
        let world = scene.world_transform(entity).unwrap().as_daffine3();
        for primitive in mesh.primitives() {
            let (geometry, material) = (primitive.geometry.get(), primitive.material.get());
            for indices in geometry.triangles() {
                let mut corners = indices.map(|index| {
                    let position =
                        world.transform_point3(geometry.vertices().positions[index].as_dvec3());
                    camera_from_world * (position - camera.position.as_dvec3())
                });
                if world.matrix3.determinant() < 0.0 {
                    corners.reverse();
                }
                faces.push(Face {
                    corners,
                    double_sided: material.double_sided,
                    color: material.emissive.into(),
                });
            }
        }
    });
    faces
}

/// Möller and Trumbore's test against every face.
fn cast(faces: &[Face], camera: &Camera, pixel: DVec2, size: DVec2) -> Option<[f32; 3]> {
    let across = (2.0 * pixel - size) / size.y * DVec2::new(1.0, -1.0);
    let (origin, direction, far) = match camera.lens.projection {
        Projection::Perspective { fov_y, .. } => {
            (DVec3::ZERO, (across * (f64::from(fov_y) / 2.0).tan()).extend(-1.0), f64::INFINITY)
        }
        Projection::Orthographic { half_height, far, .. } => {
            ((across * f64::from(half_height)).extend(0.0), DVec3::NEG_Z, far.into())
        }
        _ => unreachable!(),
    };
    let hits = faces.iter().filter_map(|face| {
        let [a, b, c] = face.corners;
        let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
        let facing = (b - a).dot(p);
        let [u, v, depth] =
            [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|x| x / facing);
        let inside = u >= 0.0 && v >= 0.0 && u + v <= 1.0;
        let in_range = (f64::from(camera.lens.near)..far).contains(&depth);
        (inside && in_range && (facing > 0.0 || face.double_sided)).then_some((depth, face.color))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, color)| color)
}
