//! Numbered frames, camera lists and motion.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_nerf_camera_looks_along_minus_z_and_counts_pixels_from_the_corner() {
    let folder = Folder::new();
    let at = |z: f32| json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, z], [0, 0, 0, 1]]);
    let frames =
        json!([{"transform_matrix": at(2.0)}, {"transform_matrix": at(4.0), "cx": 4, "fl_x": 40}]);
    let angle = 2.0 * 0.5f32.atan();
    folder.write(
        "transforms.json",
        json!({"camera_angle_x": angle, "w": 40.0, "h": 60, "frames": frames}).to_string(),
    );
    folder
        .run(&format!("render model.gltf -o x.png --cameras transforms.json --aov id {QUICK}"))
        .exits(0, "");
    // The first triangle has its right angle on the axis, and sides of 1.
    let [near, far] = ["x_000.meta.json", "x_001.meta.json"].map(|name| folder.json(name));
    for (meta, [left, side]) in [(&near, [20, 20]), (&far, [4, 10])] {
        let [x, y, width, height] =
            [0, 1, 2, 3].map(|i| meta["ids"]["1"]["box"][i].as_u64().unwrap());
        assert!(x == left && y + height == 30 && side - width <= 1, "{meta}");
    }
    assert_eq!(
        far["world_from_camera"],
        json!([
            [1.0, 0.0, 0.0, 0.0],
            [0.0, -1.0, 0.0, 0.0],
            [0.0, 0.0, -1.0, 4.0],
            [0.0, 0.0, 0.0, 1.0]
        ])
    );
    assert_eq!((&near["ids"]["2"]["pixels"], &near["ids"]["2"]["box"]), (&json!(0), &Value::Null));

    let frames = json!([{"transform_matrix": at(2.0), "camera_angle_x": angle}]);
    folder.write("own.json", json!({"fl_x": 9, "w": 40, "h": 8, "frames": frames}).to_string());
    folder.run(&format!("render model.gltf -o z.png --cameras own.json --aov id {QUICK}"));
    let focal = folder.json("z_000.meta.json")["K"][0][0].as_f64().unwrap();
    assert!((focal - 40.0).abs() < 1e-3, "{focal}");

    for (frame, saying) in [
        (
            json!({"transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, 0]]}),
            "frame 0 is mirrored",
        ),
        (
            json!({"transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 2, 3, 1]]}),
            "row by row",
        ),
        (json!({"transform_matrix": at(1.0), "camera_model": "OPENCV_FISHEYE"}), "Only pinholes"),
        (json!({"transform_matrix": at(1.0), "fl_x": -3}), "focal length"),
    ] {
        folder.write("bad.json", json!({"frames": [frame]}).to_string());
        folder.run("render model.gltf -o y.png --cameras bad.json").exits(1, saying);
    }
    folder.run("render model.gltf -o x.png --cameras x.transforms.json").exits(2, "overwrite");
}

/// A folder whose model's first triangle moves by one unit to the left in a second.
fn with_animation() -> Folder {
    let folder = Folder::new();
    let mut model = folder.json("model.gltf");
    let keys = [0f32, 1.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0];
    folder.write("keys.bin", keys.map(f32::to_le_bytes).as_flattened());
    let mut push = |list: &str, value| model[list].as_array_mut().unwrap().push(value);
    push("buffers", json!({"byteLength": 32, "uri": "keys.bin"}));
    push("bufferViews", json!({"buffer": 1, "byteLength": 32}));
    push(
        "accessors",
        json!({"bufferView": 1, "componentType": 5126, "count": 2, "type": "SCALAR"}),
    );
    push(
        "accessors",
        json!({"bufferView": 1, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3"}),
    );
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    model["animations"] = json!([{"channels": [channel], "samplers": [{"input": 1, "output": 2}]}]);
    folder.write("model.gltf", model.to_string());
    folder
}

#[test]
fn an_animation_is_numbered_frames_whose_motion_leads_to_the_next() {
    let folder = with_animation();
    let view = format!(
        "--eye 0,0,2 --target 0,0,0 --size 32x32 --intrinsics 32,32,15.5,15.5 --aov motion {QUICK}"
    );
    let assert_moves = |name: &str, expected: [f32; 2]| {
        let flows = folder.array::<f32>(name);
        let moving: Vec<_> =
            flows.as_chunks::<2>().0.iter().filter(|flow| **flow != [0.0; 2]).collect();
        assert!(
            moving.len() > 100
                && moving
                    .iter()
                    .all(|flow| (flow[0] - expected[0]).hypot(flow[1] - expected[1]) < 1e-3),
            "{name}"
        );
    };
    folder.run(&format!("render model.gltf -o x.png --fps 4 {view}")).exits(0, "");
    assert!(folder.path("x_003.png").exists() && !folder.path("x_004.png").exists());
    for frame in 0..4 {
        assert_moves(&format!("x_00{frame}.motion.npy"), [-4.0, 0.0]);
        let meta = folder.json(&format!("x_00{frame}.meta.json"));
        assert_eq!(
            (&meta["time"], &meta["ids"]["1"]["box"][0]),
            (&json!(frame as f32 / 4.0), &json!(16 - 4 * frame))
        );
    }
    folder
        .run(&format!(
            "render model.gltf -o y.png --next-time 0.5 --next-eye 0,1,2 --next-target 0,1,0 {view}"
        ))
        .exits(0, "");
    assert_moves("y.motion.npy", [-8.0, 16.0]);

    let small = format!("--size 16x16 --aov motion {QUICK}");
    folder.run(&format!("render model.gltf -o z.png --views 2 --next-time 0 {small}")).exits(0, "");
    assert!(folder.array::<f32>("z_000.motion.npy").iter().all(|flow| flow.abs() < 1e-3));

    let mut model = folder.json("model.gltf");
    model["animations"][0]["channels"][0]["target"]["node"] = json!(2);
    folder.write("model.gltf", model.to_string());
    let keys = [0f32, 1.0, 0.0, 0.0, 2.0, -1.0, 0.0, 2.0];
    folder.write("keys.bin", keys.map(f32::to_le_bytes).as_flattened());
    folder.run(&format!("batch model.gltf -o out --camera 0 --fps 2 {small}")).exits(0, "");
    let meta = folder.json("out/model.gltf/001.meta.json");
    assert_eq!(meta["world_from_camera"][0][3], -0.5);
}

#[test]
fn a_sequence_starts_at_the_time_that_its_scene_was_saved_at() {
    let folder = with_animation();
    folder.run("convert model.gltf --time 0.25 -o scene.json").exits(0, "");
    let view =
        format!("--eye 0,0,2 --target 0,0,0 --size 32x32 --intrinsics 32,32,15.5,15.5 {QUICK}");
    folder.run(&format!("render scene.json -o x.png --fps 4 --aov id {view}")).exits(0, "");
    folder
        .run(&format!("render scene.json -o y.png --next-time 1 --aov motion {view}"))
        .exits(0, "");
    for (name, time, left) in [("x_000", 0.25, 12), ("x_002", 0.75, 4), ("y", 0.25, 12)] {
        let meta = folder.json(&format!("{name}.meta.json"));
        assert_eq!((&meta["time"], &meta["ids"]["1"]["box"][0]), (&json!(time), &json!(left)));
    }
    assert!(!folder.path("x_003.png").exists());
    let farthest = folder.array::<f32>("y.motion.npy").into_iter().fold(0.0, f32::min);
    assert!((farthest + 12.0).abs() < 1e-3, "{farthest}");
}

#[test]
fn each_listed_camera_has_its_own_size_and_lens() {
    let folder = Folder::new();
    let pose = json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 2], [0, 0, 0, 1]]);
    let sizes = [[48, 24], [24, 40]];
    let frames = sizes.map(|[w, h]| json!({"transform_matrix": pose, "w": w, "h": h, "fl_x": 20}));
    folder.write("cameras.json", json!({"frames": frames}).to_string());
    let call = format!("render model.gltf -o x.png --cameras cameras.json --aov id {QUICK}");
    folder.run(&format!("{call} --fov 30")).exits(2, "--fov");
    folder.run(&format!("{call} --size 96x48")).exits(2, "frame 1");
    folder.run(&call).exits(0, "");
    for (index, [width, height]) in sizes.into_iter().enumerate() {
        let picture = pyrolith::Image::load(folder.path(&format!("x_00{index}.png"))).unwrap();
        assert_eq!(picture.size(), [width, height]);
        // The triangle's sides of 1 are 10 pixels long. The last pixel's centre lies on its edge.
        let seen = &folder.json(&format!("x_00{index}.meta.json"))["ids"]["1"]["box"];
        assert!(
            seen[0] == width / 2 && seen[2] == seen[3] && (seen[2] == 9 || seen[2] == 10),
            "{seen}"
        );
    }
    assert_eq!(folder.json("x.transforms.json")["frames"][1]["h"], 40.0);
}

#[test]
fn frames_that_are_left_from_a_longer_sequence_get_a_warning() {
    let folder = Folder::new();
    let render = |views: u32| {
        folder.run(&format!("render model.gltf -o x.png --views {views} --size 8x8 {QUICK}"))
    };
    assert!(!render(4).exits(0, "").stderr.contains("earlier sequence"));
    render(2).exits(0, "this one: 2 from \"x_002.png\" on");
    assert!(folder.path("x_003.png").exists());
}
