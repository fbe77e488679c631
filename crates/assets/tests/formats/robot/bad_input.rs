//! Robots that are broken, hostile, or something else.

use pyrolith_assets::LoadOptions;

use super::*;
use crate::support::*;

fn joint(parent: &str, child: &str) -> String {
    format!(
        r#"<joint name="j" type="fixed"><parent link="{parent}"/><child link="{child}"/></joint>"#
    )
}

fn links(joints: &[String]) -> String {
    format!(r#"<robot><link name="a"/><link name="b"/><link name="c"/>{}</robot>"#, joints.concat())
}

#[test]
fn a_urdf_that_is_no_tree_or_has_macros_is_refused() {
    let cases = [
        (links(&[joint("a", "b"), joint("b", "a")]), "form a cycle"),
        (links(&[joint("a", "c"), joint("b", "c")]), "child of two joints"),
        (links(&[joint("a", "d")]), "no link \"d\""),
        (links(&["<xacro:include/>".into()]), "`xacro FILE"),
        (one_visual(r#"<origin xyz="${x} 0 0"/>"#), "`xacro FILE"),
        (one_visual(r#"<origin rpy="$(optenv RPY 0 0 0)"/>"#), "`xacro FILE"),
        (one_visual("<geometry>\n<box size=\"1 nan 1\"/></geometry>"), "line 2: <box>: size"),
        ("<sdf/>".into(), "SDFormat"),
        ("<mujocoinclude/>".into(), "the file that includes it"),
        ("<package/>".into(), "<package>"),
        (r#"<!DOCTYPE r [<!ENTITY a "b">]><robot name="&a;"/>"#.into(), "entities"),
    ];
    for (text, expected) in cases {
        Folder::of("a.urdf", text).assert_refused(expected);
    }
    let forest = Folder::of("a.urdf", links(&[joint("a", "b")])).load();
    assert_warns(&forest, &["2 links have no parent", "no geometry"]);
}

#[test]
fn a_mjcf_that_refers_to_itself_or_grows_without_bound_is_refused() {
    let nested = |open: &str, close: &str, depth| {
        format!("<worldbody>{}{}</worldbody>", open.repeat(depth), close.repeat(depth))
    };
    let texture = r#"<asset><texture name="t" builtin="flat" width="99999"/>
        <material name="m" texture="t"/></asset><worldbody><geom size="1" material="m"/></worldbody>"#;
    let cases = [
        (r#"<include file="b.xml"/>"#.into(), "in a cycle"),
        (r#"<asset><model file="a.xml"/></asset>"#.into(), "in a cycle"),
        (r#"<include file="../outside.xml"/>"#.into(), "lies outside"),
        (nested(r#"<body name="b"><attach body="b"/>"#, "</body>", 1), "too large"),
        (nested(r#"<replicate count="1000">"#, "</replicate>", 4), "too large"),
        (nested(r#"<replicate count="1e30">"#, "</replicate>", 1), "too large"),
        (nested("<body>", "</body>", 100_000), "nest more than"),
        (texture.into(), "too large"),
        (r#"<worldbody><geom class="c"/></worldbody>"#.into(), "no class \"c\""),
        (r#"<worldbody><geom material="m"/></worldbody>"#.into(), "no material \"m\""),
    ];
    for (text, expected) in cases {
        mjcf(&text)
            .with("b.xml", r#"<mujoco><include file="./a.xml"/></mujoco>"#)
            .with("../outside.xml", "<mujoco/>")
            .assert_refused(expected);
    }
}

const URDF: &str = r#"<robot><material name="m"><color rgba="1 0 0 1"/></material>
<link name="a"><visual><origin xyz="1 2 3" rpy="1 2 3"/><material name="m"/>
<geometry><capsule radius="1" length="2"/></geometry></visual></link><link name="c"/>
<link name="b"><visual><geometry><mesh filename="t.obj" scale="1 2 3"/></geometry></visual></link>
<joint name="j" type="revolute"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/></joint>
<joint name="k" type="prismatic"><parent link="b"/><child link="c"/><origin xyz="1 2 3"/>
<mimic joint="j" multiplier="2" offset="1"/><limit lower="0" upper="1"/></joint></robot>"#;

const MJCF: &str = r#"<mujoco><visual><quality numslices="4" numstacks="2"/></visual>
<default><geom size="1 2 3"/></default><asset>
<texture name="c" file="a.png" gridsize="1 2" gridlayout="RL"/><material name="c" texture="c"/>
<texture name="t" type="2d" builtin="gradient" mark="cross" width="2" height="2"/>
<material name="t" texture="t" texrepeat="2 2" texuniform="true" shininess="1" emission="1"/>
<mesh name="m" vertex="0 0 0 1 0 0 0 1 0 0 0 1" scale="1 2 3" refquat="1 1 0 0"/>
<hfield name="h" nrow="2" ncol="2" size="1 1 1 1" elevation="1 2 3 4"/></asset>
<worldbody><geom type="plane" size="0 1 1" material="t"/><geom type="hfield" hfield="h"/>
<replicate count="2" offset="1 0 0"><body name="b" pos="1 2 3" xyaxes="1 0 0 0 1 0">
<joint axis="0 1 0" ref="1" pos="1 0 0"/><joint type="ball"/><geom type="mesh" mesh="m"/>
<geom type="box" fromto="0 0 0 1 1 1" material="c"/><light dir="0 0 1" cutoff="9" diffuse="1 1 1"/>
<camera fovy="9" mode="targetbodycom" target="b"/></body></replicate></worldbody>
<keyframe><key qpos="1 1 0 0 0"/></keyframe></mujoco>"#;

/// Replaces some numbers or bytes. Most mutations of bytes alone would stop at the XML parser.
fn mutated(clean: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    const NUMBERS: [&str; 9] = ["0", "-1", "1e30", "1e39", "1e300", "1e-44", "nan", "", "1 1"];
    let mut bytes = clean.as_bytes().to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..bytes.len());
        match bytes[start..].iter().position(u8::is_ascii_digit).filter(|_| random.u8(..8) > 0) {
            Some(at) => {
                _ = bytes.splice(start + at..=start + at, random.choice(NUMBERS).unwrap().bytes())
            }
            None => bytes[start] = random.u8(..),
        }
    }
    bytes
}

#[test]
fn a_damaged_robot_is_refused_by_name_or_is_safe_to_draw() {
    let mut random = fastrand::Rng::with_seed(20);
    let mut folder = mjcf("").with("t.obj", TRIANGLE).with_image("a.png", &[RED, BLUE]);
    for clean in [URDF, MJCF] {
        folder = folder.with("a.xml", clean);
        assert_warns(&folder.load(), &[]);
        for _ in 0..400 {
            let bytes = mutated(clean, &mut random);
            folder = folder.with("a.xml", &bytes);
            let model = match folder.load_with(&LoadOptions::default()) {
                Ok(model) => model,
                Err(error) => {
                    assert!(error.to_string().contains("a.xml"), "{error}");
                    continue;
                }
            };
            let is_finite = |part: &pyrolith_assets::Primitive| {
                triangles(&part.geometry.get()).flatten().all(|position| position.is_finite())
            };
            let is_sound = primitives(&model).all(is_finite)
                && model.nodes().iter().all(|node| node.transform.matrix().is_finite())
                && model.joints().iter().all(|joint| joint.accepts(&joint.rest));
            assert!(is_sound, "{}", String::from_utf8_lossy(&bytes));
        }
    }
}
