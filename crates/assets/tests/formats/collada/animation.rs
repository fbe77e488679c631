use glam::Vec3;
use pyrolith_assets::Model;

use super::*;
use crate::support::*;

pub const SKINNED: &str = r##"<node><translate>9 9 9</translate>
    <instance_controller url="#skin"><skeleton>#root</skeleton></instance_controller></node>
    <node id="root" sid="a"><node id="tip" sid="b"><translate>1 0 0</translate>
    <rotate sid="r">0 0 1 0</rotate></node></node>"##;

/// An animation of one channel. `curve` has the interpolation, and any tangents in and out.
pub fn channel(id: &str, target: &str, times: &str, values: String, curve: &[&str]) -> String {
    let mut sources = source("t", "T", times) + &values;
    let mut inputs = String::new();
    for (semantic, text) in ["INTERPOLATION", "IN_TANGENT", "OUT_TANGENT"].iter().zip(curve) {
        sources += &if *semantic == "INTERPOLATION" {
            names(semantic, text)
        } else {
            source(semantic, "XY", text)
        };
        inputs += &format!(r##"<input semantic="{semantic}" source="#{semantic}"/>"##);
    }
    format!(
        r##"<library_animations><animation id="{id}"><animation>{sources}<sampler id="k">{inputs}
        <input semantic="INPUT" source="#t"/><input semantic="OUTPUT" source="#o"/></sampler>
        <channel source="#k" target="{target}"/></animation></animation></library_animations>"##
    )
}

pub fn scalars(numbers: &str) -> String {
    source("o", "V", numbers)
}

/// The first corner follows no joint, the second the tip, and the third both joints. The bind shape
/// doubles the triangle.
pub fn skin(base: &str, joints: &str) -> String {
    format!(
        r##"<library_controllers><controller id="skin"><skin source="#{base}">
        <bind_shape_matrix>2 0 0 0 0 2 0 0 0 0 2 0 0 0 0 1</bind_shape_matrix>{}{}{}
        <joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#b"/></joints>
        <vertex_weights><input semantic="JOINT" source="#j" offset="0"/>
        <input semantic="WEIGHT" source="#w" offset="1"/><vcount>1 1 2</vcount><v>-1 0 1 0 0 1 1 1</v>
        </vertex_weights></skin></controller></library_controllers>"##,
        names("j", joints),
        matrices("b", &format!("{IDENTITY} 1 0 0 -1 0 1 0 0 0 0 1 0 0 0 0 1")),
        source("w", "W", "1 0.5")
    )
}

pub fn morph(method: &str) -> String {
    format!(
        r##"{}<library_controllers><controller id="morph"><morph source="#g" method="{method}">{}{}
        <targets><input semantic="MORPH_TARGET" source="#ids"/><input semantic="MORPH_WEIGHT" source="#mw"/>
        </targets></morph></controller></library_controllers>"##,
        mesh("h", "0 0 0 1 0 4 0 1 0", ""),
        names("ids", "h").replace("Name_array", "IDREF_array"),
        source("mw", "W", "0.25")
    )
}

/// Where the triangle's corner at (1, 0, 0) is.
fn corner(model: &Model, clip: usize, seconds: f32) -> Vec3 {
    let positions = triangles(&geometry(model)).next().unwrap();
    posed(model, Some((clip, seconds)))[0][positions.iter().position(|&p| p == Vec3::X).unwrap()]
}

fn animated(stack: &str, animation: &str) -> Model {
    let model = drawn(&(triangle() + animation), stack).load();
    assert_warns(&model, &[]);
    model
}

#[test]
fn a_skin_follows_its_joints_by_sid_or_by_id() {
    let bend = channel("bend", "tip/r.ANGLE", "0 1", scalars("0 90"), &[]);
    for joints in ["a b", "root tip"] {
        let model = dae(&(triangle() + &skin("g", joints) + &bend), SKINNED).load();
        assert_warns(&model, &[]);
        assert_corners(&posed(&model, None), &[[0.0; 3], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0]], 1e-5);
        let bent = [[0.0; 3], [1.0, 1.0, 0.0], [-0.5, 0.5, 0.0]];
        assert_corners(&posed(&model, Some((0, 1.0))), &bent, 1e-5);
    }
}

#[test]
fn each_copy_of_a_character_has_its_own_joints() {
    let library = format!(r#"<library_nodes><node id="c">{SKINNED}</node></library_nodes>"#);
    let copy =
        |z| format!(r##"<node><translate>0 0 {z}</translate><instance_node url="#c"/></node>"##);
    let rigged = skin("g", "a b").replace("<v>-1", "<v>0");
    let model = dae(&(triangle() + &rigged + &library), &(copy(1) + &copy(2))).load();
    let expected = [1.0, 2.0].map(|z| CORNERS.map(|[x, y, _]| [2.0 * x, 2.0 * y, z]));
    assert_corners(&posed(&model, None), expected.as_flattened(), 1e-5);
}

#[test]
fn a_morph_blends_or_adds_its_targets() {
    let grow = channel("grow", "mw(0)", "0 1", scalars("0 1"), &[]);
    let node = r##"<node><instance_controller url="#morph"/></node>"##;
    for (method, expected) in [("NORMALIZED", [1.0, 0.0, 2.0]), ("RELATIVE", [1.5, 0.0, 2.0])] {
        let model = dae(&(triangle() + &morph(method) + &grow), node).load();
        assert_eq!(model.nodes()[1].morph_weights, [0.25]);
        assert_eq!(corner(&model, 0, 0.5).to_array(), expected);
    }
    let below_skin =
        dae(&(triangle() + &morph("NORMALIZED") + &skin("morph", "a b")), SKINNED).load();
    assert_corners(&posed(&below_skin, None), &[[0.0; 3], [2.0, 0.0, 2.0], [0.0, 2.0, 0.0]], 1e-5);
    let shape_keys =
        drawn(&(exported_by("Blender 2.93") + &triangle() + &morph("NORMALIZED")), "").load();
    assert_corners(&posed(&shape_keys, None), &[[0.0; 3], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]], 1e-5);
}

#[test]
fn a_channel_drives_a_whole_transform_or_one_member() {
    let matrix = format!(r#"<matrix sid="x">{IDENTITY}</matrix>"#);
    let translate = r#"<translate sid="x">0 0 0</translate>"#;
    for (stack, target, values) in [
        (&*matrix, "n/x", matrices("o", &format!("{IDENTITY} 1 0 0 0 0 1 0 4 0 0 1 0 0 0 0 1"))),
        (&matrix, "n/x(3)(1)", scalars("0 4")),
        (translate, "n/x", source("o", "XYZ", "0 0 0 0 4 0")),
        (translate, "n/x.Y", scalars("0 4")),
        (translate, "n/x(1)", scalars("0 4")),
    ] {
        let model = animated(stack, &channel("a", target, "0 2", values, &[]));
        assert_eq!(corner(&model, 0, 0.5), Vec3::new(1.0, 1.0, 0.0), "{target}");
    }
}

#[test]
fn an_angle_may_turn_several_times_between_keys() {
    let spin = channel("a", "n/r.ANGLE", "0 1", scalars("0 720"), &["LINEAR LINEAR"]);
    let model = animated(r#"<rotate sid="r">0 0 1 0</rotate>"#, &spin);
    for seconds in [0.1_f32, 0.37, 0.8] {
        let (sin, cos) = (720.0 * seconds).to_radians().sin_cos();
        assert!(corner(&model, 0, seconds).distance(Vec3::new(cos, sin, 0.0)) < 1e-3);
    }
}

#[test]
fn steps_hold_and_curves_follow_their_control_points() {
    let lift = |curve| channel("a", "n/x.Y", "0 1", scalars("0 1"), curve);
    let stack = r#"<translate sid="x">0 0 0</translate>"#;
    let step = animated(stack, &lift(&["STEP STEP"]));
    assert_eq!([0.999, 1.0].map(|seconds| corner(&step, 0, seconds).y), [0.0, 1.0]);

    let bezier = animated(stack, &lift(&["BEZIER BEZIER", "0 0 0.9 1", "0.6 0 1 1"]));
    for s in [0.2_f32, 0.5, 0.7] {
        let [near, far] = [3.0 * s * (1.0 - s) * (1.0 - s), 3.0 * s * s * (1.0 - s)];
        let [seconds, height] = [0.6 * near + 0.9 * far + s.powi(3), far + s.powi(3)];
        assert!((corner(&bezier, 0, seconds).y - height).abs() < 1e-3);
    }
}

#[test]
fn a_clip_has_its_own_channels_and_starts_at_zero() {
    let libraries = channel("up", "n/x.Y", "0 4", scalars("0 8"), &[])
        + &channel("out", "n/x.Z", "0 1", scalars("0 1"), &[])
        + r##"<library_animation_clips><animation_clip name="rise" start="1" end="3">
        <instance_animation url="#up"/></animation_clip></library_animation_clips>"##;
    let model = animated(r#"<translate sid="x">0 0 0</translate>"#, &libraries);
    let clips = model.animations().iter().map(|clip| (clip.name(), clip.duration()));
    assert_eq!(Vec::from_iter(clips), [(Some("rise"), 2.0), (None, 1.0)]);
    assert_eq!(corner(&model, 0, 0.5), Vec3::new(1.0, 3.0, 0.0));
    assert_eq!(corner(&model, 1, 0.5), Vec3::new(1.0, 0.0, 0.5));
}
