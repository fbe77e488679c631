//! The formats that declare their axes and units, through each command.

use serde_json::json;

use crate::support::*;

const VIEW: &str = "--size 64x64 --samples 1 --background transparent --aov depth";
const EYE: &str = "--eye 3,2.5,4 --target 0,0.5,0";
/// A wedge that is 1 m wide, 2 m high and 0.5 m deep, with +Z up.
const CORNERS: [[f64; 3]; 4] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 2.0], [0.0, -0.5, 0.0]];
const FACES: [[i32; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

fn listed<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}

fn obj(place: impl Fn([f64; 3]) -> [f64; 3]) -> String {
    let vertices = CORNERS.map(|corner| format!("v {}\n", listed(place(corner), " "))).concat();
    vertices + &FACES.map(|face| format!("f {}\n", listed(face.map(|i| i + 1), " "))).concat()
}

/// The wedge in each format, in centimetres where the format has a choice.
fn wedges() -> (Folder, [&'static str; 5]) {
    let centimetres = CORNERS.map(|corner| corner.map(|metres| 100.0 * metres));
    let numbers = |separator| listed(centimetres.as_flattened(), separator);
    let indices = |separator| listed(FACES.as_flattened(), separator);
    let points = listed(centimetres.map(|point| format!("({})", listed(point, ", "))), ", ");
    let usda = format!(
        r#"#usda 1.0
        (
            upAxis = "Z"
            metersPerUnit = 0.01
        )
        def Mesh "wedge" {{
            point3f[] points = [{points}]
            int[] faceVertexCounts = [3, 3, 3, 3]
            int[] faceVertexIndices = [{}]
        }}"#,
        indices(", ")
    );
    let dae = format!(
        r##"<COLLADA><asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
        <library_geometries><geometry id="g"><mesh>
        <source id="p"><float_array id="a" count="12">{}</float_array><technique_common>
        <accessor source="#a" count="4" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
        </technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <triangles count="4"><input semantic="VERTEX" source="#v" offset="0"/><p>{}</p></triangles>
        </mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
        <node><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>"##,
        numbers(" "),
        indices(" ")
    );
    let fbx = format!(
        r#"; FBX 7.4.0 project file
        FBXHeaderExtension: {{
            FBXVersion: 7400
        }}
        GlobalSettings: {{
            Properties70: {{
                P: "UpAxis", "int", "Integer", "",2
                P: "FrontAxis", "int", "Integer", "",1
                P: "FrontAxisSign", "int", "Integer", "",-1
                P: "CoordAxis", "int", "Integer", "",0
                P: "UnitScaleFactor", "double", "Number", "",1
            }}
        }}
        Objects: {{
            Geometry: 1, "Geometry::wedge", "Mesh" {{
                Vertices: *12 {{ a: {} }}
                PolygonVertexIndex: *12 {{ a: {} }}
            }}
            Model: 2, "Model::wedge", "Mesh" {{
            }}
        }}
        Connections: {{
            C: "OO",1,2
            C: "OO",2,0
        }}
        "#,
        numbers(","),
        listed(FACES.map(|[a, b, c]| [a, b, !c]).as_flattened(), ",")
    );
    let urdf = r#"<robot name="r"><link name="wedge"><visual>
        <geometry><mesh filename="../meshes/z.obj"/></geometry></visual></link></robot>"#;
    let mjcf = r#"<mujoco><asset><mesh name="m" file="../meshes/z.obj"/></asset>
        <worldbody><geom type="mesh" mesh="m"/></worldbody></mujoco>"#;
    let folder = Folder::new();
    folder.write("y.obj", obj(|[x, y, z]| [x, z, -y]));
    folder.write("meshes/z.obj", obj(|corner| corner));
    let files = ["in/a.dae", "in/a.fbx", "in/a.urdf", "in/a.usda", "in/a.xml"];
    for (name, text) in files.into_iter().zip([&dae, &fbx, urdf, &usda, mjcf]) {
        folder.write(name, text);
    }
    (folder, files)
}

fn depths(folder: &Folder, file: &str, options: &str) -> Vec<f32> {
    folder.run(&format!("render {file} -o x.png {VIEW} {options} --validate")).exits(0, "");
    folder.array("x.depth.npy")
}

fn assert_same_depths(a: &[f32], b: &[f32], what: &str) {
    assert!(a.iter().filter(|&&depth| depth > 0.0).count() > 50, "{what}");
    let differences = a.iter().zip(b).filter(|(a, b)| (*a - *b).abs() > 1e-4).count();
    assert!(differences <= 2, "{what}: {differences} depths differ");
}

#[test]
fn each_format_stands_upright_in_metres_and_keeps_that_in_a_scene_file() {
    let (folder, files) = wedges();
    let expected = depths(&folder, "y.obj", EYE);
    for file in files {
        let info = folder.run(&format!("info {file} --json")).exits(0, "").json();
        assert_eq!((&info["triangles"], &info["warnings"]), (&json!(4), &json!([])), "{file}");
        for (axis, size) in [1.0, 2.0, 0.5].into_iter().enumerate() {
            assert!((info["bounds"]["max"][axis].as_f64().unwrap() - size).abs() < 1e-5, "{info}");
        }
        assert_same_depths(&depths(&folder, file, EYE), &expected, file);
        let in_file_axes = "--up-axis z --eye 3,-4,2.5 --target 0,0,0.5";
        assert_same_depths(&depths(&folder, file, in_file_axes), &expected, file);
        folder.run(&format!("convert {file} -o scene.json --force")).exits(0, "");
        assert_same_depths(&depths(&folder, "scene.json", EYE), &expected, file);
    }
}

#[test]
fn a_batch_finds_each_format_and_no_other_xml() {
    let (folder, files) = wedges();
    folder.write("in/package.xml", "<package><name>in</name></package>");
    folder.batch("in -o out").exits(0, "");
    let mut lines = folder.json_lines("out/manifest.jsonl");
    lines.sort_by_key(|line| line["input"].to_string());
    assert_eq!(lines.len(), files.len());
    for (line, file) in lines.iter().zip(files) {
        assert_eq!((&line["input"], &line["status"]), (&json!(file[3..]), &json!("ok")));
    }
    // A robot's mesh is one of its sources.
    folder.write("meshes/z.obj", obj(|corner| corner.map(|metres| 2.0 * metres)));
    folder.batch("in -o out").skips(3);
}

fn extent(folder: &Folder, options: &str) -> [f64; 3] {
    folder.run(&format!("convert {options} -o scene.json --force")).exits(0, "");
    let bounds = &folder.run("info scene.json --json").exits(0, "").json()["bounds"];
    [0, 1, 2].map(|axis| (bounds["max"][axis].as_f64().unwrap() * 1e3).round() / 1e3)
}

#[test]
fn usd_variants_are_chosen_by_name_and_saved() {
    let folder = Folder::new();
    folder.write(
        "a.usda",
        r#"#usda 1.0
        (
            metersPerUnit = 1
        )
        def Cube "box" (
            variants = {
                string size = "small"
                string place = "low"
            }
            prepend variantSets = ["size", "place"]
        ) {
            variantSet "size" = {
                "small" {
                    double size = 2
                }
                "large" {
                    double size = 6
                }
            }
            variantSet "place" = {
                "low" {
                }
                "high" {
                    double3 xformOp:translate = (0, 10, 0)
                    uniform token[] xformOpOrder = ["xformOp:translate"]
                }
            }
        }"#,
    );
    assert_eq!(extent(&folder, "a.usda"), [1.0; 3]);
    assert_eq!(extent(&folder, "a.usda --variant large"), [3.0; 3]);
    assert_eq!(extent(&folder, "a.usda --variant size=large,high"), [3.0, 13.0, 3.0]);
    for wrong in ["huge", "size=huge"] {
        folder.run(&format!("convert a.usda --variant {wrong} -o b.json")).exits(1, "size=large");
    }
}

#[test]
fn joints_are_set_by_name_on_top_of_a_keyframe() {
    let folder = Folder::new();
    folder.write(
        "a.xml",
        r#"<mujoco><worldbody><body>
        <joint name="lift" type="slide" axis="0 0 1"/><joint name="swing" axis="0 0 1"/>
        <geom type="box" size="1 0.1 0.1" pos="1 0 0"/></body></worldbody>
        <keyframe><key name="up" qpos="5 0"/></keyframe></mujoco>"#,
    );
    assert_eq!(extent(&folder, "a.xml"), [2.0, 0.1, 0.1]);
    assert_eq!(extent(&folder, "a.xml --joint lift=2 --joint swing=-1.5708"), [0.1, 2.1, 2.0]);
    assert_eq!(extent(&folder, "a.xml --animation up --joint swing=-1.5708"), [0.1, 5.1, 2.0]);
    folder.run("render a.xml -o x.png --joint elbow=1").exits(1, r#""lift", "swing""#);
    folder.run("render a.xml -o x.png --joint lift").exits(2, "NAME=VALUE");
    folder.run("render model.gltf -o x.png --joint lift=1").exits(1, "no joints");
}

#[test]
fn a_wrist_camera_is_not_the_default_view() {
    let folder = Folder::new();
    let arm = |camera| {
        format!(
            r#"<mujoco><worldbody><body><joint/><geom size="1"/>{camera}</body></worldbody></mujoco>"#
        )
    };
    folder.write("blind.xml", arm(""));
    folder.write("a.xml", arm(r#"<camera pos="0 0 2"/>"#));
    assert_same_depths(&depths(&folder, "a.xml", ""), &depths(&folder, "blind.xml", ""), "orbit");
    assert!((depths(&folder, "a.xml", "--camera 0")[32 * 64 + 32] - 1.0).abs() < 0.01);
}

#[test]
fn a_text_fbx_file_that_is_cut_short_is_refused() {
    let (folder, _) = wedges();
    let text = folder.text("in/a.fbx");
    for end in ["C: ", "Connections:"] {
        folder.write("cut.fbx", &text[..text.rfind(end).unwrap()]);
        folder.run("info cut.fbx").exits(1, "ends too early");
    }
}

#[test]
fn no_output_replaces_a_later_frame_of_a_usd_texture() {
    let folder = Folder::new();
    folder.write_image("later.png", [1, 2, 3]);
    let shader = "asset inputs:file.timeSamples = { 0: @first.png@, 1: @later.png@ }";
    folder.write("a.usda", format!("#usda 1.0\ndef Cube 'a' {{}}\ndef Shader 's' {{ {shader} }}"));
    folder.run("render a.usda -o later.png").exits(2, "later.png");
}
