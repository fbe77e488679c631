//! Primitive modes, generated tangents, joints and morph targets.

mod common;

use std::sync::Arc;

use common::Fixture;
use glam::{Vec2, Vec3, Vec4};
use pyrolith_assets::*;
use serde_json::json;

fn geometry_of(model: &Model) -> Arc<Geometry> {
    model.nodes()[0].mesh.as_ref().unwrap().primitives()[0].geometry.get()
}

fn attribute(name: &str) -> String {
    format!("/meshes/0/primitives/0/attributes/{name}")
}

/// The ends of each line or point, after checking how it is stored.
fn strokes(geometry: &Geometry) -> Vec<[Vec3; 2]> {
    let mut strokes = Vec::new();
    for cluster in geometry.clusters() {
        let positions = &geometry.vertices().positions[cluster.vertices()];
        let (pairs, rest) = geometry.local_triangles()[cluster.triangles()].as_chunks();
        assert!(rest.is_empty() && 2 * pairs.len() <= Cluster::MAX_TRIANGLES);
        for &[first, second] in pairs {
            let [a, _, b] = first;
            assert_eq!([first, second], [[a, a, b], [b, b, a]]);
            strokes.push([a, b].map(|end| positions[usize::from(end)]));
        }
    }
    strokes
}

#[test]
fn each_mode_joins_the_vertices_as_specified() {
    let in_mode = |mode: u32| Fixture::square().with("/meshes/0/primitives/0/mode", json!(mode));
    let corners = [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y];
    let expected: [(_, &[[usize; 2]]); 4] = [
        (Topology::Points, &[[0, 0], [1, 1], [2, 2], [3, 3]]),
        (Topology::Lines, &[[0, 1], [2, 3]]),
        (Topology::Lines, &[[0, 1], [1, 2], [2, 3], [3, 0]]),
        (Topology::Lines, &[[0, 1], [1, 2], [2, 3]]),
    ];
    for (mode, (topology, ends)) in (0..).zip(expected) {
        let geometry = geometry_of(&in_mode(mode).load().unwrap());
        let index = |end| corners.iter().position(|&corner| corner == end).unwrap();
        let mut found: Vec<_> = strokes(&geometry).iter().map(|ends| ends.map(index)).collect();
        found.sort();
        assert_eq!((geometry.topology(), &found[..]), (topology, ends));
        assert_eq!((geometry.triangle_count(), geometry.triangles().count()), (0, 0));
    }
    assert_eq!([4, 5, 6].map(|mode| in_mode(mode).load().unwrap().triangle_count()), [1, 2, 2]);
    in_mode(7).assert_refused("meshes[0]: 7 is not a primitive mode");
}

#[test]
fn shuffled_points_form_compact_clusters() {
    let mut indices: Vec<u32> = (0..10_000).collect();
    fastrand::Rng::with_seed(3).shuffle(&mut indices);
    let grid = (0..10_000).map(|i| [(i % 100) as f32, (i / 100) as f32, 0.0]);
    let geometry = Geometry::points(Vertices::new(grid), &indices).unwrap();
    assert_eq!(strokes(&geometry).len(), 10_000);
    assert!(geometry.clusters().iter().all(|cluster| cluster.radius() < 15.0));
    assert!(Geometry::lines(Vertices::new(Vec3::AXES), &[[0, 3]]).is_err());
}

#[test]
fn tangents_follow_u_with_the_bitangent_up_the_image_and_split_at_a_mirror() {
    let positions =
        [-1.0, 0.0, 1.0].map(|x| [Vec3::new(x, 0.0, 0.0), Vec3::new(x, 1.0, 0.0)]).concat();
    let vertices = Vertices::new(positions.clone())
        .with_normals([Vec3::Z; 6])
        .with_uvs(positions.iter().map(|p| Vec2::new(p.x.abs(), 1.0 - p.y)))
        .with_morph_target(MorphTarget::new(positions));
    let triangles = [[0, 2, 3], [0, 3, 1], [2, 4, 5], [2, 5, 3]];
    assert!(Geometry::new_with_tangents(vertices.clone(), &triangles, 1).is_err());
    let geometry = Geometry::new_with_tangents(vertices, &triangles, 0).unwrap();
    let vertices = geometry.vertices();
    assert_eq!(vertices.positions.len(), 8);
    assert_eq!(vertices.morph_targets[0].positions, vertices.positions);
    for corners in geometry.triangles() {
        let side = corners.iter().map(|&i| vertices.positions[i].x).sum::<f32>().signum();
        let expected = Vec4::new(side, 0.0, 0.0, side);
        assert!(corners.iter().all(|&i| vertices.tangents[i].abs_diff_eq(expected, 1e-6)));
    }
}

#[test]
fn useless_coordinates_still_give_unit_tangents() {
    for uv in [Vec2::ZERO, Vec2::NAN, Vec2::MAX] {
        let vertices = Vertices::new(Vec3::AXES)
            .with_normals([Vec3::ONE, Vec3::ZERO, Vec3::NAN])
            .with_uvs([uv, -uv, uv.perp()]);
        let geometry = Geometry::new_with_tangents(vertices, &[[0, 1, 2], [0, 0, 1]], 0).unwrap();
        assert!(geometry.vertices().tangents.iter().all(|t| t.truncate().is_normalized()));
    }
}

#[test]
fn a_huge_fan_with_degenerate_faces_does_not_overflow_the_stack() {
    const SPOKES: u32 = 20_000;
    let rim = (0..SPOKES).map(|spoke| Vec2::from_angle(6.0 * spoke as f32 / SPOKES as f32));
    let points: Vec<_> = std::iter::once(Vec2::ZERO).chain(rim).collect();
    let vertices = Vertices::new(points.iter().map(|point| point.extend(0.0)))
        .with_normals(vec![Vec3::Z; points.len()])
        .with_uvs(points.iter().map(|point| [point.x, -point.y]));
    let triangles: Vec<_> = (1..SPOKES).flat_map(|i| [[0, i, i + 1], [i, i, i + 1]]).collect();
    let geometry = Geometry::new_with_tangents(vertices, &triangles, 0).unwrap();
    assert!(geometry.vertices().tangents.iter().all(|t| t.abs_diff_eq(Vec3::X.extend(1.0), 1e-2)));
}

#[test]
fn tangents_are_generated_only_for_materials_that_need_them() {
    let fixture = Fixture::square()
        .with_floats(&attribute("NORMAL"), &[[0., 0., 1.]; 4])
        .with_floats(&attribute("TEXCOORD_0"), &[[0., 1.], [1., 1.], [1., 0.], [0., 0.]])
        .with_floats(&attribute("TEXCOORD_1"), &[[0., 0.], [0., 1.], [1., 1.], [1., 0.]]);
    let tangent = |model: &Model| geometry_of(model).vertices().tangents.first().map(|t| t.round());
    let [along_x, along_y] = [Vec3::X, Vec3::Y].map(|axis| Some(axis.extend(1.0)));
    let coat = json!({"clearcoatNormalTexture": {"index": 0, "texCoord": 1}});
    for (material, expected) in [
        (json!({}), None),
        (json!({"normalTexture": {"index": 0}}), along_x),
        (json!({"extensions": {"KHR_materials_anisotropy": {}}}), along_x),
        (json!({"extensions": {"KHR_materials_clearcoat": coat}}), along_y),
    ] {
        let model = fixture.clone().with("/materials/0", material.clone()).load().unwrap();
        assert_eq!(tangent(&model), expected);
        let mapping = json!({"mappings": [{"material": 1, "variants": [0]}]});
        let varied = (fixture.clone().with("/materials/1", material))
            .with("/extensions/KHR_materials_variants/variants/0/name", json!("a"))
            .with("/meshes/0/primitives/0/extensions/KHR_materials_variants", mapping);
        assert_eq!(tangent(&varied.load().unwrap().with_variant(0).unwrap()), expected);
    }
}

fn skinned(joints: [u16; 4], weights: [f32; 4]) -> Fixture {
    (Fixture::square().with("/nodes/0/skin", json!(0)).with("/skins/0/joints", json!([0, 0])))
        .with_accessor(&attribute("JOINTS_0"), 5123, &[joints; 4])
        .with_floats(&attribute("WEIGHTS_0"), &[weights; 4])
}

#[test]
fn weights_are_normalized_over_all_sets_and_unused_joints_are_zero() {
    let fixture = skinned([1, 99, 0, 0], [3., 0., 0., 0.])
        .with_accessor(&attribute("JOINTS_1"), 5121, &[[0u8; 4]; 4])
        .with_floats(&attribute("WEIGHTS_1"), &[[0., 1., 0., 0.]; 4]);
    let geometry = geometry_of(&fixture.load().unwrap());
    let Vertices { joint_sets, weight_sets, .. } = geometry.vertices();
    assert_eq!([weight_sets[0][0], weight_sets[1][0]], [0.75 * Vec4::X, 0.25 * Vec4::Y]);
    assert_eq!((joint_sets[0][0], geometry.joint_count()), ([1, 0, 0, 0], 2));

    let weightless = skinned([1, 0, 0, 0], [0.; 4]).load().unwrap();
    assert_eq!(geometry_of(&weightless).vertices().weight_sets[0][0], Vec4::X);
    assert!(weightless.warnings()[0].contains("no joint weights"));
}

#[test]
fn broken_skins_are_named() {
    let sound = || skinned([0; 4], [1.; 4]);
    skinned([2, 0, 0, 0], [1.; 4]).assert_refused("nodes[0]: its mesh uses the joint 2");
    skinned([0; 4], [-1.; 4]).assert_refused("meshes[0]: a joint weight of vertex 0");
    sound().with("/nodes/0/skin", json!(1)).assert_refused("nodes[0]: skins[1] does not exist");
    let outside = || sound().with("/skins/0/joints/1", json!(1));
    outside().assert_refused("skins[0]: nodes[1] does not exist");
    outside().with("/nodes/1/children", json!([1])).assert_refused("nodes[1] is its own ancestor");
    let one_matrix = sound().with_floats("/skins/0/inverseBindMatrices", &[[0.; 16]]);
    one_matrix.assert_refused("skins[0]: it has 2 joints but 1 inverse bind matrices");
    let unpaired = sound().with_floats(&attribute("WEIGHTS_1"), &[[0.; 4]; 4]);
    unpaired.assert_refused("1 sets of joints but 2 of weights");
}

#[test]
fn morph_weights_come_from_the_node_then_the_mesh() {
    let target = |name: &str| format!("/meshes/0/primitives/0/targets/0/{name}");
    let plain = Fixture::square().with_floats(&target("POSITION"), &[[0., 0., 1.]; 4]);
    let on_mesh = plain.clone().with("/meshes/0/weights", json!([0.5]));
    let on_node = on_mesh.clone().with("/nodes/0/weights", json!([2]));
    for (fixture, weight) in [(plain.clone(), 0.0), (on_mesh, 0.5), (on_node, 2.0)] {
        assert_eq!(fixture.load().unwrap().nodes()[0].morph_weights, [weight]);
    }
    let short = plain.with_floats(&target("POSITION"), &[[0.; 3]; 3]);
    assert!(short.load().unwrap().warnings()[0].contains("POSITION has fewer values"));
}
