//! Shapes, materials and joints of URDF files.

use glam::Vec4;
use pyrolith_assets::{AlphaMode, JointKind, Slot, srgb};

use super::*;
use crate::support::*;

const BOX: &str = r#"<geometry><box size="1 2 3"/></geometry>"#;
const GREEN: &str = r#"<material name="green"><color rgba="0 0.5 0 0.25"/></material>"#;

fn urdf(text: &str) -> Folder {
    Folder::of("a.urdf", text).with("t.obj", TRIANGLE)
}

#[test]
fn shapes_have_their_sizes_along_z() {
    let cases = [
        (r#"box size="1 2 3""#, [1.0, 2.0, 3.0]),
        (r#"sphere radius="2""#, [4.0; 3]),
        (r#"cylinder radius="1" length="5""#, [2.0, 2.0, 5.0]),
        (r#"capsule radius="0.5" length="5""#, [1.0, 1.0, 6.0]),
        (r#"mesh filename="t.obj" scale="2 -3 1""#, [2.0, 6.0, 0.0]),
    ];
    for (shape, size) in cases {
        let model = urdf(&one_visual(&format!("<geometry><{shape}/></geometry>"))).load();
        assert_warns(&model, &[]);
        assert_size(&model, size);
    }
}

#[test]
fn a_collada_mesh_keeps_its_unit_and_loses_its_up_axis() {
    for up in ["Y_UP", "Z_UP"] {
        let collada = format!(
            r##"<COLLADA><asset><unit meter="0.5"/><up_axis>{up}</up_axis></asset>
            <library_geometries><geometry id="g"><mesh>
              <source id="p"><float_array id="a" count="9">0 0 0 2 0 0 0 4 6</float_array>
                <technique_common><accessor source="#a" count="3" stride="3"/></technique_common></source>
              <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
              <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
            </mesh></geometry></library_geometries>
            <library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"/></node>
            </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"##
        );
        let model = urdf(&one_visual(&(mesh("m.dae") + GREEN))).with("m.dae", collada).load();
        assert_size(&model, [1.0, 2.0, 3.0]);
        assert_eq!(material(&model).base_color.w, 0.25);
    }
}

#[test]
fn a_material_is_inline_or_named_anywhere() {
    let inline = urdf(&one_visual(&format!("{BOX}{GREEN}")));
    let reference = one_visual(&format!(r#"{BOX}<material name="green"/>"#));
    assert_twins(&urdf(&reference.replace("</robot>", &format!("{GREEN}</robot>"))), &inline, &[]);
    let green = material(&inline.load());
    assert!(green.base_color.abs_diff_eq(Vec4::new(0.0, srgb::decode(0.5), 0.0, 0.25), 1e-3));
    assert_eq!(green.alpha_mode, AlphaMode::Blend);
    let undefined = urdf(&reference).load();
    assert_warns(&undefined, &["\"green\" is not defined"]);
    assert!(undefined.lacks_materials());

    let textured = one_visual(&format!(r#"{BOX}<material><texture filename="a.png"/></material>"#));
    let model = urdf(&textured).with_image("a.png", &[RED, BLUE]).load();
    assert_eq!(pixels(&model, Slot::BaseColor), Some(vec![RED, BLUE]));
    assert_eq!(material(&model).base_color, Vec4::ONE);
}

#[test]
fn a_meshs_own_materials_win_and_its_geometry_is_shared() {
    let visuals = ["t.obj", "./t.obj", "own.obj"].map(|name| mesh(name) + GREEN);
    let model = urdf(&one_visual(&visuals.join("</visual><visual>")))
        .with("own.obj", format!("mtllib own.mtl\nusemtl m\n{TRIANGLE}"))
        .with("own.mtl", "newmtl m\nKd 1 0 0")
        .load();
    let [first, second, own] = primitives(&model).collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(first, second);
    assert_eq!([first, own].map(|it| it.material.get().base_color.x), [0.0, 1.0]);
}

#[test]
fn collision_shapes_show_only_if_there_is_no_visual() {
    let collision = r#"<collision><geometry><box size="9 9 9"/></geometry></collision></link>"#;
    assert_size(&urdf(&one_visual(BOX).replace("</link>", collision)).load(), [1.0, 2.0, 3.0]);
    let model = urdf(&one_visual("").replace("</link>", collision)).load();
    assert_warns(&model, &["collision shapes are shown"]);
    assert_size(&model, [9.0; 3]);
}

#[test]
fn what_tinyxml_and_solidworks_allow_changes_nothing() {
    let clean = one_visual(r#"<geometry><box size="1.5 2 3"/></geometry>"#);
    let odd = clean
        .replace("1.5 2 3", " 1,5 2,\r\n3 ")
        .replace("<link", r#"<drake:x y="a & b < c"/><gazebo><p a="${b}">${c}</p></gazebo><link"#)
        .replace("</visual>", r#"<material name=""><texture filename=""/></material></visual>"#)
        .replace("<robot", r#"<robot xmlns:xacro="http://www.ros.org/wiki/xacro""#);
    let odd = format!("\u{feff}<!-- a -- b -->\r\n<?xml version=\"1.0\"?>{odd}\0");
    assert_twins(&urdf(&odd), &urdf(&clean), &[]);
    assert_size(&urdf(&odd).load(), [1.5, 2.0, 3.0]);
}

#[test]
fn joints_keep_the_files_order_and_mimics_follow_the_head_of_their_chain() {
    let joint = |name: &str, kind: &str, more: &str| {
        format!(
            r#"<link name="{name}"/><joint name="{name}" type="{kind}"><parent link="a"/>
            <child link="{name}"/><limit lower="-1" upper="2"/>{more}</joint>"#
        )
    };
    let joints = [
        joint("last", "prismatic", r#"<mimic joint="middle" multiplier="2" offset="1"/>"#),
        joint("weld", "fixed", ""),
        joint("head", "continuous", ""),
        joint("middle", "revolute", r#"<mimic joint="head" multiplier="3" offset="5"/>"#),
        joint("itself", "revolute", r#"<mimic joint="itself"/>"#),
    ];
    let model = urdf(&one_visual(BOX).replace("</robot>", &(joints.concat() + "</robot>"))).load();
    assert_warns(&model, &["\"itself\" mimics in a cycle"]);
    let [last, head, ..] = model.joints() else { panic!() };
    assert_eq!((head.kind, head.range, last.range), (JointKind::Revolute, None, Some([-1.0, 2.0])));
    let mimic = last.mimic.unwrap();
    assert_eq!((mimic.joint, mimic.multiplier, mimic.offset), (1, 6.0, 11.0));
    assert_eq!(model.nodes()[last.node].transform.translation, 11.0 * Vec3::X);
}
