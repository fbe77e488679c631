use std::collections::HashMap;

use glam::Vec2;

use super::*;
use crate::{Vertices, shapes};

/// A closed ring with bumps, whose corners meet bit for bit. Its texture has a seam each way.
fn ring(is_faceted: bool) -> Geometry {
    const SIDE: u32 = 72;
    let place = |corner: u32| {
        let cell = [corner % (SIDE + 1), corner / (SIDE + 1)].map(|i| (i % SIDE) as f32);
        let [along, around] = cell.map(|i| i / SIDE as f32 * std::f32::consts::TAU);
        let outward = Vec3::new(along.cos(), 0.0, along.sin());
        let normal = outward * around.cos() + Vec3::Y * around.sin();
        (outward + normal * (0.4 + 0.03 * (5.0 * along).sin() * (4.0 * around).sin()), normal)
    };
    let quad = |i: u32| {
        let [a, b] = [0, SIDE + 1].map(|row| i / SIDE * (SIDE + 1) + i % SIDE + row);
        [a, b, a + 1, a + 1, b, b + 1]
    };
    let corners: Vec<_> = (0..SIDE * SIDE).flat_map(quad).collect();
    let normal = |i: usize| place(corners[if is_faceted { i - i % 6 } else { i }]).1;
    let uv = |&corner: &u32| Vec2::new((corner % (SIDE + 1)) as f32, (corner / (SIDE + 1)) as f32);
    let vertices = Vertices::new(corners.iter().map(|&corner| place(corner).0))
        .with_normals((0..corners.len()).map(normal))
        .with_uvs(corners.iter().map(uv));
    let indices: Vec<_> = (0..corners.len() as u32).collect();
    Geometry::new(vertices, indices.as_chunks().0).unwrap()
}

/// The triangles that are drawn where `allowed` is the error that cannot be seen.
fn cut(
    geometry: &Geometry,
    hierarchy: &LodHierarchy,
    allowed: impl Fn(&LodError) -> f32,
) -> Vec<[Vec3; 3]> {
    let both = [geometry, &hierarchy.coarser];
    let clusters =
        both.into_iter().flat_map(|owner| owner.clusters.iter().map(move |c| (owner, c)));
    let is_invisible = |lod_error: &LodError| lod_error.error <= allowed(lod_error);
    let drawn = clusters
        .zip(&hierarchy.clusters)
        .filter(|(_, d)| is_invisible(&d.own) && !is_invisible(&d.parent));
    let triangles = drawn.flat_map(|((owner, cluster), _)| {
        let positions = &owner.vertices.positions[cluster.vertices()];
        owner.triangles[cluster.triangles()].iter().map(|t| t.map(|i| positions[i as usize]))
    });
    triangles.collect()
}

/// The edges that more triangles run along one way than the other.
fn open_edges(triangles: &[[Vec3; 3]]) -> Vec<[[u32; 3]; 2]> {
    let mut balance = HashMap::<_, i32>::new();
    for [a, b, c] in triangles.iter().map(|t| t.map(|p| (p + 0.0).to_array().map(f32::to_bits))) {
        for [from, to] in [[a, b], [b, c], [c, a]] {
            *balance.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
        }
    }
    let mut open: Vec<_> =
        balance.into_iter().filter(|&(_, sum)| sum != 0).map(|(edge, _)| edge).collect();
    open.sort();
    open
}

#[test]
fn a_closed_surface_stays_closed_and_whole_from_any_eye() {
    let mut random = fastrand::Rng::with_seed(7);
    for geometry in [ring(false), ring(true)] {
        let hierarchy = geometry.lod_hierarchy();
        let volume =
            |all: &[[Vec3; 3]]| all.iter().map(|[a, b, c]| a.dot(b.cross(*c))).sum::<f32>();
        let whole = cut(&geometry, &hierarchy, |_| 0.0);
        assert_eq!(whole.len(), geometry.triangle_count());
        assert!(cut(&geometry, &hierarchy, |_| 0.1).len() < whole.len() / 8);
        for _ in 0..20 {
            let eye = Vec3::from([(); 3].map(|_| 4.0 * random.f32() - 2.0));
            let pixel = 0.02 * random.f32();
            let drawn = cut(&geometry, &hierarchy, |d| {
                pixel * (d.center.distance(eye) - d.radius).max(0.0)
            });
            assert!(open_edges(&drawn).is_empty());
            assert!((volume(&drawn) / volume(&whole) - 1.0).abs() < 0.1);
        }
    }
}

#[test]
fn a_sphere_strays_by_no_more_than_was_allowed() {
    let geometry = shapes::surface([96, 48], |uv| {
        let (around, down) = (uv.x * std::f32::consts::TAU, uv.y * std::f32::consts::PI);
        let normal = Vec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin());
        (normal, normal)
    });
    let hierarchy = geometry.lod_hierarchy();
    let sag = |all: Vec<[Vec3; 3]>| {
        let points = all
            .into_iter()
            .flat_map(|[a, b, c]| [a.midpoint(b), b.midpoint(c), c.midpoint(a), (a + b + c) / 3.0]);
        points.map(|point| 1.0 - point.length()).fold(0.0, f32::max)
    };
    let own = sag(cut(&geometry, &hierarchy, |_| 0.0));
    for allowed in [0.003, 0.01, 0.03, 0.1] {
        let found = sag(cut(&geometry, &hierarchy, |_| allowed)) - own;
        assert!(found <= allowed, "{found} for {allowed}");
    }
}

#[test]
fn a_border_never_moves_and_a_warped_texture_counts_as_error() {
    let sheet = |warp: f32| {
        let flat = shapes::surface([40, 40], |uv| (uv.extend(0.0), Vec3::Z));
        let mut vertices = flat.vertices.clone();
        vertices.uv_sets[0].iter_mut().for_each(|uv| *uv += warp * (*uv * 20.0).map(f32::sin));
        Geometry { vertices, ..flat }
    };
    let [even, warped] = [0.0, 0.03].map(|warp| {
        let (geometry, hierarchy) = (sheet(warp), sheet(warp).lod_hierarchy());
        let [whole, coarse] = [0.0, 0.001].map(|allowed| cut(&geometry, &hierarchy, |_| allowed));
        assert_eq!(open_edges(&whole), open_edges(&coarse));
        coarse.len()
    });
    assert!(even < 400 && warped > 4 * even, "{even} and {warped}");
}

#[test]
fn a_cloth_with_faces_on_both_sides_keeps_its_area() {
    const SIDE: u32 = 60;
    let place = |i: u32| Vec3::new((i % (SIDE + 1)) as f32, (i / (SIDE + 1)) as f32, 0.0);
    let quad = |i: u32| {
        let [a, b] = [0, SIDE + 1].map(|row| i / SIDE * (SIDE + 1) + i % SIDE + row);
        [[a, a + 1, b], [a + 1, b + 1, b], [a, b, a + 1], [a + 1, b, b + 1]]
    };
    let triangles: Vec<_> = (0..SIDE * SIDE).flat_map(quad).collect();
    let cloth =
        Geometry::new(Vertices::new((0..(SIDE + 1).pow(2)).map(place)), &triangles).unwrap();
    let hierarchy = cloth.lod_hierarchy();
    for reach in [10.0, 30.0, 50.0, 100.0] {
        let mut front =
            cut(&cloth, &hierarchy, |d| 1e-3 * (reach - d.center.x - d.radius).max(0.0));
        front.retain(|[a, b, c]| (b - a).cross(c - a).z > 0.0);
        let area: f32 = front.iter().map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).sum();
        assert!((area / (SIDE * SIDE) as f32 - 1.0).abs() < 1e-3, "{area}");
    }
}
