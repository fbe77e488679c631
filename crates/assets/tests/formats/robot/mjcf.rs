//! What MJCF files show, and the files that they name.

use pyrolith_assets::internal::is_model;
use pyrolith_assets::{LightKind, Projection, Slot};

use super::*;
use crate::support::*;

#[test]
fn hidden_groups_and_clear_geoms_are_left_out_in_silence() {
    let model = mjcf(
        r#"<asset><mesh file="absent.stl"/></asset><worldbody>
        <geom type="box" size="1 2 3" group="2"/><geom type="mesh" mesh="absent" group="3"/>
        <geom size="9" rgba="1 1 1 0"/><site group="4"/></worldbody>"#,
    );
    assert_size(&model.load(), [2.0, 4.0, 6.0]);
    assert_warns(&model.load(), &[]);
    let seen = mjcf(r#"<worldbody><geom size="1"/><site/><flexcomp/></worldbody>"#);
    assert_warns(&seen.load(), &["flexes (1), sites (1)"]);
}

#[test]
fn files_are_found_by_the_compilers_folders_or_beside_their_include() {
    let world = r#"<worldbody><geom type="mesh" mesh="t"/></worldbody>"#;
    let cases = [
        (r#"<compiler meshdir="m" assetdir="x"/><asset><mesh file="t.obj"/></asset>"#, "m/t.obj"),
        (r#"<compiler strippath="true"/><asset><mesh file="C:\x\t.obj"/></asset>"#, "t.obj"),
        (r#"<include file="parts/assets.xml"/>"#, "parts/t.obj"),
    ];
    for (assets, file) in cases {
        let model = mjcf(&format!("{assets}{world}"))
            .with("parts/assets.xml", r#"<mujoco><asset><mesh file="t.obj"/></asset></mujoco>"#)
            .with(file, TRIANGLE)
            .load();
        assert_eq!((model.triangle_count(), model.warnings()), (1, &[][..]), "{assets}");
    }
}

#[test]
fn a_msh_file_and_bare_vertices_are_meshes() {
    let positions = [0.0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 3.0].map(f32::to_bits);
    let words = [&[3, 0, 0, 1], &positions[..], &[0, 1, 2]].concat();
    let msh: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    for (name, bytes, triangles) in
        [("t.msh", msh, 1), ("t.obj", "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3".into(), 4)]
    {
        let text = format!(
            r#"<asset><mesh file="{name}"/></asset><worldbody><geom type="mesh" mesh="t"/></worldbody>"#
        );
        let model = mjcf(&text).with(name, bytes).load();
        assert_size(&model, [1.0, 2.0, 3.0]);
        assert_eq!(model.triangle_count(), triangles);
    }
}

#[test]
fn layers_fill_their_slots_and_a_geoms_colour_wins() {
    let model = mjcf(
        r#"<asset><texture type="2d" file="a.png"/><texture type="2d" file="absent.png"/>
        <material name="m" rgba="0 1 0 1" metallic="0.5"><layer role="rgb" texture="a"/>
        <layer role="roughness" texture="a"/><layer role="normal" texture="absent"/></material>
        </asset><worldbody><geom size="1" material="m" rgba="1 0 0 1"/></worldbody>"#,
    );
    let model = model.with_image("a.png", &[RED, BLUE]).load();
    assert_warns(&model, &["absent.png"]);
    let material = material(&model);
    assert_eq!((material.base_color.truncate(), material.metallic), (Vec3::X, 0.5));
    assert_eq!(pixels(&model, Slot::BaseColor), Some(vec![RED, BLUE]));
    assert_eq!(pixels(&model, Slot::MetallicRoughness), Some(vec![[255; 4], [255, 0, 255, 255]]));
}

#[test]
fn cameras_and_lights_face_their_targets() {
    let model = mjcf(
        r#"<worldbody><body name="b" pos="0 3 0"><geom size="1" pos="0 0 3"/></body>
        <camera name="c" mode="targetbody" target="b" fovy="90"/>
        <light name="l" mode="targetbodycom" target="b" directional="true"/></worldbody>"#,
    )
    .load();
    let node = |name| model.nodes().iter().find(|it| it.name.as_deref() == Some(name)).unwrap();
    let turned = |name, axis| node(name).transform.rotation * axis;
    assert!(turned("c", Vec3::NEG_Z).abs_diff_eq(Vec3::Y, 1e-5));
    assert!(turned("c", Vec3::Y).abs_diff_eq(Vec3::Z, 1e-5));
    assert!(turned("l", Vec3::NEG_Z).abs_diff_eq((Vec3::Y + Vec3::Z).normalize(), 1e-5));
    assert_eq!(node("l").light.unwrap().kind, LightKind::Directional);
    let projection = model.cameras()[0].lens.projection;
    assert!(
        matches!(projection, Projection::Perspective { fov_y, .. } if fov_y == 90f32.to_radians())
    );
}

#[test]
fn a_search_takes_only_the_xml_files_that_are_robots() {
    let cases = [
        ("<?xml version='1.0'?><!-- <a> --><!DOCTYPE m><mujoco/>", true),
        ("\u{feff}<robot\nname='r'>", true),
        ("<mujocoinclude/>", false),
        ("<!-- <robot> --><package/>", false),
    ];
    for (text, is_robot) in cases {
        assert_eq!(is_model(&Folder::of("a.xml", text).path("a.xml")), is_robot, "{text}");
    }
}
