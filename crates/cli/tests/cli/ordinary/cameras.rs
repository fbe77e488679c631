//! The lenses in a `transforms.json`.

use serde_json::{Value, json};

use super::support::*;

fn frames(folder: &Folder, model: &str, output: &str, options: &str) -> Outcome {
    let call = format!("render -o {output}.png --aov depth,id {QUICK} {options}");
    run(folder.command(&call).arg(case("nerf-cameras").join(model)))
}

/// Renders from the list `name` with `changes` to its keys.
fn through(folder: &Folder, name: &str, changes: Value) -> Outcome {
    let mut list = case_json(&format!("nerf-cameras/{name}"));
    list.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    folder.write("list.json", list.to_string().replace("\"bare\"", "NaN"));
    frames(folder, "zoom.gltf", "x", "--cameras list.json")
}

#[test]
fn lenses_that_differ_are_in_their_frames_alone() {
    let folder = Folder::new();
    frames(&folder, "zoom.gltf", "x", "--size 64x48 --fps 1 --frames 2").exits(0, "");
    let list = folder.json("x.transforms.json");
    assert_eq!(Vec::from_iter(list.as_object().unwrap().keys()), ["frames"]);
    for frame in 0..2 {
        assert_eq!(
            list["frames"][frame]["fl_y"],
            folder.json(&format!("x_00{frame}.meta.json"))["K"][1][1]
        );
    }
    assert_ne!(list["frames"][0]["fl_x"], list["frames"][1]["fl_x"]);

    frames(&folder, "zoom.gltf", "y", "--cameras x.transforms.json").exits(0, "");
    assert_eq!(folder.json("y.transforms.json")["frames"][1]["fl_x"], list["frames"][1]["fl_x"]);
    frames(&folder, "zoom.gltf", "z", "--size 64x48 --views 2").exits(0, "");
    let shared = folder.json("z.transforms.json");
    assert!(shared["fl_x"].is_number() && shared["frames"][1]["fl_x"].is_null());
}

#[test]
fn an_orthographic_camera_keeps_its_scale_and_is_read_back() {
    let folder = Folder::new();
    frames(&folder, "ortho.gltf", "x", "--size 64x48 --fps 1 --frames 2").exits(0, "");
    let mut list = folder.json("x.transforms.json");
    assert_eq!(
        ["fl_x", "fl_y", "cx", "cy"].map(|key| list[key].as_f64().unwrap()),
        [12.0, 12.0, 32.0, 24.0]
    );
    frames(&folder, "ortho.gltf", "y", "--cameras x.transforms.json").exits(0, "");
    assert_eq!(folder.array::<f32>("x_001.depth.npy"), folder.array::<f32>("y_001.depth.npy"));

    (list["cx"], list["cy"]) = (json!(20), json!(30));
    folder.write("list.json", list.to_string());
    frames(&folder, "ortho.gltf", "y", "--cameras list.json").exits(0, "");
    assert_eq!(folder.json("y_000.meta.json")["ids"]["1"]["box"], json!([8, 18, 24, 24]));
}

#[test]
fn a_field_of_view_may_be_in_degrees() {
    let folder = Folder::new();
    for changes in [
        json!({}),
        json!({"x_fov": null, "y_fov": 90, "sharpness": "bare", "k1": 0, "is_fisheye": false}),
    ] {
        through(&folder, "xfov.json", changes).exits(0, "");
        assert!((folder.json("x.transforms.json")["fl_x"].as_f64().unwrap() - 32.0).abs() < 1e-4);
    }
}

#[test]
fn a_lens_that_cannot_be_rendered_is_refused_by_its_key() {
    let folder = Folder::new();
    through(&folder, "latlong.json", json!({})).exits(1, "\"latlong\"");
    through(&folder, "dist.json", json!({})).exits(1, "\"distortion_params\"");
    for (key, value) in [("k1", json!(0.1)), ("is_fisheye", json!(true)), ("ftheta_p1", json!(1))] {
        through(&folder, "xfov.json", json!({key: value})).exits(1, key);
    }
}

#[test]
fn a_number_of_the_lens_may_not_be_nan_or_missing() {
    let (folder, text) = (Folder::new(), case_text("nerf-cameras/xfov.json"));
    let render = |members: &str| {
        folder.write("own.json", text.replacen('{', &format!("{{{members},"), 1));
        folder.run(&format!("render model.gltf -o x.png --cameras own.json {QUICK}"))
    };
    render(r#""sharpness": NaN"#).exits(0, "");
    render(r#""fl_x": NaN"#).exits(1, "NaN");
    through(&folder, "xfov.json", json!({"w": null})).exits(1, "only one of w and h");
}
