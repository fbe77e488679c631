//! Axes, hierarchies, instances, cameras and lights.

use std::f32::consts::PI;

use glam::{Affine3A, Vec3};
use pyrolith_assets::{Light, LightKind, Model, Projection};

use super::{Document, Posed};
use crate::support::*;

fn axes(up: [i32; 2], front: [i32; 2], right: [i32; 2]) -> String {
    let axes = [("Up", up), ("Front", front), ("Coord", right)];
    axes.map(|(name, [axis, sign])| format!("{name}Axis={axis}; {name}AxisSign={sign};")).concat()
}

#[test]
fn any_axes_and_unit_become_y_up_and_metres() {
    let cases = [
        (axes([2, 1], [1, -1], [0, 1]), [1.0, 3.0, -2.0]),
        (axes([1, 1], [2, -1], [0, 1]), [1.0, 2.0, -3.0]),
        (axes([2, 1], [0, 1], [1, 1]), [2.0, 3.0, 1.0]),
    ];
    for (axes, expected) in cases {
        let mut document =
            Document::triangle("Lcl Translation=10,20,30; Lcl Scaling=1e-4,1e-4,1e-4");
        document.settings = format!("{axes} UnitScaleFactor=10");
        Posed::new(&document.load(), None).assert_points(&[expected]);
    }
}

#[test]
fn children_do_not_inherit_a_geometric_transform() {
    let model = Document::triangle("GeometricTranslation=0,5,0").node(2, 1, "").link(10, 2).load();
    let [a, b, c] = [[1.0, 5.0, 0.0], [0.0, 6.0, 0.0], [0.0, 5.0, 1.0]];
    Posed::new(&model, None).assert_points(&[a, b, c, [1., 0., 0.], [0., 1., 0.], [0., 0., 1.]]);
    assert_warns(&model, &[]);
}

#[test]
fn a_child_that_ignores_its_parents_scale_only_moves_with_it() {
    let document = Document::default()
        .raw(super::TRIANGLE)
        .node(2, 0, "Lcl Scaling=2,3,4")
        .node(1, 2, "InheritType=2; Lcl Translation=1,0,0")
        .link(10, 1);
    let at = |x: f32| [[x + 1.0, 0.0, 0.0], [x, 1.0, 0.0], [x, 0.0, 1.0]];
    Posed::new(&document.load(), None).assert_points(&at(2.0));
    let model = document.take(0.0, 1.0).keys(2, ["Lcl Scaling", "X"], &[(0., 2.), (1., 6.)]).load();
    Posed::new(&model, Some((0, 0.5))).assert_points(&at(4.0));
}

#[test]
fn instances_share_their_geometry_in_their_own_materials() {
    let model = Document::triangle("")
        .node(2, 0, "")
        .link(10, 2)
        .object(20, ["Material", ""], "DiffuseColor=1,0,0", "")
        .object(21, ["Material", ""], "DiffuseColor=0,0,1", "")
        .link(20, 1)
        .link(21, 2)
        .load();
    let [a, b] = &Vec::from_iter(primitives(&model))[..] else { panic!() };
    assert_eq!(a.geometry, b.geometry);
    assert_eq!([a, b].map(|it| it.material.get().base_color.truncate()), [Vec3::X, Vec3::Z]);
}

#[test]
fn a_hidden_node_hides_the_children_that_inherit_visibility() {
    let family = |list| Document::triangle("Visibility=0").node(2, 1, list).link(10, 2);
    let count = |document: Document| Posed::new(&document.load(), None).points().len();
    assert_eq!(count(family("")), 0);
    assert_eq!(count(family("Visibility Inheritance=0")), 3);
    assert_eq!(count(Document { creator: super::BLENDER, ..family("") }), 3);
}

#[test]
fn a_nurbs_surface_is_tessellated_in_its_material() {
    let body = "NurbsSurfaceOrder: 2,2\nDimensions: 2,2\nStep: 4,4\nForm: \"Open\", \"Open\"\n\
        Points: *16 { a: 0,0,0,1, 4,0,0,1, 0,4,0,1, 4,4,0,1 }\n\
        KnotVectorU: *4 { a: 0,0,1,1 }\nKnotVectorV: *4 { a: 0,0,1,1 }";
    let model = Document::default()
        .object(10, ["Geometry", "NurbsSurface"], "", body)
        .object(20, ["Material", ""], "DiffuseColor=1,0,0", "")
        .node(1, 0, "")
        .link(10, 1)
        .link(20, 1)
        .load();
    let grid = Vec::from_iter((0..25).map(|i| [(i % 5) as f32, (i / 5) as f32, 0.0]));
    Posed::new(&model, None).assert_points(&grid);
    assert_eq!(material(&model).base_color.truncate(), Vec3::X);
    assert_warns(&model, &[]);
}

/// The triangle, and the attribute 30 on the node 3.
fn carrying(kind: &str, attribute: &str, node: &str) -> Document {
    let document = Document::triangle("").node(3, 0, node);
    document.object(30, ["NodeAttribute", kind], attribute, "").link(30, 3)
}

/// The world matrix of the last node, which carries a camera or a light.
fn carrier(model: &Model) -> Affine3A {
    Posed::new(model, None).nodes.last().unwrap().1
}

fn light(document: &Document) -> Light {
    document.load().nodes().last().unwrap().light.unwrap()
}

#[test]
fn a_camera_looks_along_x_or_at_its_target_through_its_lens() {
    let lens = "ApertureMode=3; FilmWidth=2; FilmHeight=1; FocalLength=12.7; NearPlane=0.5";
    let document = carrying("Camera", lens, "");
    let model =
        document.clone().take(0., 1.).keys(30, ["FocalLength", "FocalLength"], &[(0., 22.)]).load();
    let degrees = |moment| match Posed::new(&model, moment)
        .nodes
        .last()
        .unwrap()
        .0
        .lens
        .unwrap()
        .projection
    {
        Projection::Perspective { fov_y, .. } => fov_y.to_degrees().round(),
        _ => panic!(),
    };
    assert_eq!([degrees(None), degrees(Some((0, 0.0)))], [90.0, 60.0]);
    assert_eq!(
        (model.cameras()[0].name.as_deref(), model.cameras()[0].lens.near),
        (Some("n3"), 0.5)
    );
    assert!(carrier(&model).transform_vector3(Vec3::NEG_Z).abs_diff_eq(Vec3::X, 1e-6));
    let aimed = document.node(4, 0, "Lcl Translation=0,0,7").drive(4, 3, "LookAtProperty").load();
    assert!(carrier(&aimed).transform_vector3(Vec3::NEG_Z).abs_diff_eq(Vec3::Z, 1e-6));
}

#[test]
fn a_light_of_full_intensity_makes_a_white_surface_white() {
    let sun = carrying("Light", "LightType=1; Intensity=100", "");
    assert_eq!(light(&sun), Light::directional(PI));
    assert!(carrier(&sun.load()).transform_vector3(Vec3::NEG_Z).abs_diff_eq(Vec3::NEG_Y, 1e-6));
    // The lamp is 10 m from the middle of the triangle's box.
    let cone = "LightType=2; Intensity=100; InnerAngle=30; OuterAngle=90";
    let spot = light(&carrying("Light", cone, "Lcl Translation=0.5,10.5,0.5"));
    assert!((spot.intensity / 100.0 - PI).abs() < 1e-4);
    let LightKind::Spot { inner_angle, outer_angle, .. } = spot.kind else { panic!() };
    assert_eq!([inner_angle, outer_angle].map(|it| it.to_degrees().round()), [15.0, 45.0]);
}

#[test]
fn a_lamp_from_blender_spreads_its_watts_over_the_sphere() {
    let lamp = carrying("Light", "LightType=0; Intensity=1000; DecayType=2", "");
    let candela = light(&Document { creator: super::BLENDER, ..lamp }).intensity;
    assert!((4.0 * PI * candela - 10.0).abs() < 1e-4);
}
