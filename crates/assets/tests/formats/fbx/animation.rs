//! Takes, skins and blend shapes.

use super::{Document, Posed};
use crate::support::*;

fn shifted(x: f32) -> [[f32; 3]; 3] {
    [[x + 1.0, 0.0, 0.0], [x, 1.0, 0.0], [x, 0.0, 1.0]]
}

#[test]
fn a_clip_starts_with_its_take_and_ends_with_it() {
    let keys = [(0.0, 0.0), (10.0, 10.0)];
    let model =
        Document::triangle("").take(4.0, 6.0).keys(1, ["Lcl Translation", "X"], &keys).load();
    assert_eq!(
        (model.animations()[0].name(), model.animations()[0].duration()),
        (Some("n900"), 2.0)
    );
    for (seconds, x) in [(0.0, 4.0), (1.5, 5.5), (9.0, 6.0)] {
        Posed::new(&model, Some((0, seconds))).assert_points(&shifted(x));
    }
}

#[test]
fn a_whole_turn_between_two_keys_goes_round_its_pivot() {
    let document = Document::triangle("RotationPivot=1,0,0").take(0.0, 4.0);
    let model = document.keys(1, ["Lcl Rotation", "Z"], &[(0.0, 0.0), (4.0, 360.0)]).load();
    let turned = [[1.0, 0.0, 0.0], [2.0, -1.0, 0.0], [2.0, 0.0, 1.0]];
    Posed::new(&model, Some((0, 2.0))).assert_points(&turned);
}

#[test]
fn a_take_shows_and_hides_a_node() {
    let keys = [(0.0, 0.0), (1.0, 0.0), (1.01, 1.0)];
    let document = Document::triangle("Visibility=0").take(0.0, 2.0);
    let model = document.keys(1, ["Visibility", "Visibility"], &keys).load();
    let count = |seconds| Posed::new(&model, Some((0, seconds))).points().len();
    assert_eq!([count(0.5), count(1.5)], [0, 3]);
}

#[test]
fn a_file_of_animation_alone_has_its_clip_and_the_usual_warning() {
    let document = Document::default().node(1, 0, "").take(0.0, 1.0);
    let model = document.keys(1, ["Lcl Translation", "X"], &[(0.0, 0.0), (1.0, 1.0)]).load();
    assert_eq!(model.animations().len(), 1);
    assert_warns(&model, &["no geometry"]);
}

/// The triangle, whose first vertex follows joints with these properties in equal shares.
pub fn skinned(method: &str, joints: &[String]) -> Document {
    let identity = "*16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }";
    let cluster = format!(
        "Indexes: *1 {{ a: 0 }}\nWeights: *1 {{ a: 0.5 }}\nTransform: {identity}\nTransformLink: {identity}"
    );
    let skin = Document::triangle("Lcl Translation=0,0,5")
        .object(40, ["Deformer", "Skin"], "", &format!("SkinningType: \"{method}\""))
        .link(40, 10);
    (100..).zip(joints).fold(skin, |document, (id, list)| {
        let document =
            document.node(id, 0, list).object(id + 100, ["Deformer", "Cluster"], "", &cluster);
        document.link(id + 100, 40).link(id, id + 100)
    })
}

#[test]
fn a_vertex_follows_any_number_of_joints_or_else_its_node() {
    let joints = Vec::from_iter((1..=9).map(|x| format!("Lcl Translation={x},0,0")));
    let model = skinned("Linear", &joints).load();
    Posed::new(&model, None).assert_points(&[[6.0, 0.0, 0.0], [0.0, 1.0, 5.0], [0.0, 0.0, 6.0]]);
    assert_warns(&model, &[]);
}

#[test]
fn dual_quaternions_keep_a_twisted_vertex_at_its_radius() {
    let document = skinned("DualQuaternion", &[String::new(), "Lcl Rotation=0,0,60".into()]);
    let model =
        document.take(0.0, 1.0).keys(101, ["Lcl Rotation", "Z"], &[(0., 0.), (1., 160.)]).load();
    for (moment, degrees) in [(None, 30.0_f32), (Some((0, 0.75)), 60.0)] {
        let (sin, cos) = degrees.to_radians().sin_cos();
        Posed::new(&model, moment).assert_points(&[[cos, sin, 0.], [0., 1., 5.], [0., 0., 6.]]);
    }
    assert_warns(&model, &[]);
}

#[test]
fn a_blend_shape_passes_through_its_in_between() {
    let shape = |offset| format!("Indexes: *1 {{ a: 0 }}\nVertices: *3 {{ a: {offset} }}");
    let model = Document::triangle("")
        .object(40, ["Deformer", "BlendShape"], "", "")
        .object(
            41,
            ["Deformer", "BlendShapeChannel"],
            "DeformPercent=25",
            "FullWeights: *2 { a: 50,100 }",
        )
        .object(42, ["Geometry", "Shape"], "", &shape("0,2,0"))
        .object(43, ["Geometry", "Shape"], "", &shape("4,0,0"))
        .link(40, 10)
        .link(41, 40)
        .link(42, 41)
        .link(43, 41)
        .take(0.0, 1.0)
        .keys(41, ["DeformPercent", "DeformPercent"], &[(0.0, 0.0), (1.0, 100.0)])
        .load();
    for (moment, moved) in [(None, [1.0, 1.0, 0.0]), (Some((0, 0.75)), [3.0, 1.0, 0.0])] {
        Posed::new(&model, moment).assert_points(&[moved, [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    }
}
