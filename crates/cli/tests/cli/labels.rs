//! Ground truth describes what the files say, or there is none.

use serde_json::{Value, json};

use crate::support::*;

/// The id and the class of each mesh, by its name.
fn labels(folder: &Folder, file: &str) -> (Value, String) {
    let outcome =
        folder.run(&format!("render {file} -o x.png --size 8x8 --aov id {QUICK}")).exits(0, "");
    let meta = folder.json("x.meta.json");
    let ids = meta["ids"].as_object().unwrap().iter();
    let label = |(id, own): (&String, &Value)| {
        (own["name"].as_str().unwrap().into(), json!([id, own["class"]]))
    };
    (Value::Object(ids.map(label).collect()), outcome.stderr)
}

#[test]
fn classes_and_ids_follow_their_parts_when_a_model_is_exported_again() {
    let folder = Folder::new();
    let export = |parts: &[&str]| {
        let part =
            |name: &&str| format!("o {name}\nv 0 0 0\nv 1 0 0\nv 0 {} 0\nf -3 -2 -1\n", name.len());
        folder.write("chair.obj", parts.iter().map(part).collect::<String>());
    };
    export(&["leg", "seat", "backrest"]);
    folder.run("convert chair.obj -o scene.json").exits(0, "");
    let mut scene = folder.json("scene.json");
    let overrides = [json!({"id": "1/0", "class": 10}), json!({"id": "1/1", "class": 20})];
    scene["entities"].as_array_mut().unwrap().extend(overrides);
    folder.write("draft.json", scene.to_string());
    folder.run("convert draft.json -o labelled.json").exits(0, "");
    let expected = json!({"leg": ["1", 10], "seat": ["2", 20], "backrest": ["3", 0]});
    assert_eq!(labels(&folder, "labelled.json").0, expected);

    export(&["backrest", "leg", "seat"]);
    assert_eq!(labels(&folder, "labelled.json").0, expected);

    export(&["cushion", "seat", "backrest"]);
    let (now, said) = labels(&folder, "labelled.json");
    assert_eq!(now, json!({"cushion": ["4", 0], "seat": ["2", 20], "backrest": ["3", 0]}));
    assert!(said.contains("\"leg\""), "{said}");
    folder.run("convert labelled.json -o saved-meanwhile.json").exits(0, "");
    export(&["seat", "backrest", "leg"]);
    assert_eq!(labels(&folder, "saved-meanwhile.json").0, expected);
}

#[test]
fn a_scene_that_lacks_an_asset_is_not_rendered_and_keeps_its_reference() {
    let folder = Folder::new();
    let part = json!({"geometry": {"own": "b.assets/gone.glb"}, "material": {"key": "m"}});
    for (name, entity) in [
        ("a.json", json!({"id": "1", "class": 3, "model": {"path": "gone.glb"}})),
        ("b.json", json!({"id": "1", "class": 3, "mesh": [part]})),
    ] {
        folder.write(
            name,
            json!({"version": 1, "entities": [entity], "materials": {"m": {}}}).to_string(),
        );
        folder.run(&format!("render {name} -o x.png --size 8x8")).exits(1, "gone.glb");
        folder.run(&format!("convert {name} -o again.json --force")).exits(0, "");
        assert!(!folder.path("x.png").exists() && folder.text("again.json").contains("gone.glb"));
    }
    folder.batch("a.json b.json -o out").exits(1, "2 of 2 inputs failed");
}

#[test]
fn depth_is_exact_in_survey_coordinates() {
    const FAR: f64 = 5_400_000.2;
    let folder = Folder::new();
    folder.write("far.obj", format!("v 0 0 {FAR}\nv 1 0 {FAR}\nv 0 1 {FAR}\nf 1 2 3\n"));
    let mut model = folder.json("model.gltf");
    model["nodes"] = json!([{"translation": [0, 0, FAR], "children": [1]}, {"mesh": 0}]);
    // The first corner is at zero, and serves as the time and the value of one key.
    let key =
        |kind: &str| json!({"bufferView": 0, "componentType": 5126, "count": 1, "type": kind});
    model["accessors"].as_array_mut().unwrap().extend([key("SCALAR"), key("VEC3")]);
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
    model["animations"] = json!([{"channels": [channel], "samplers": [{"input": 1, "output": 2}]}]);
    folder.write("animated.gltf", model.to_string());
    let scene = |entity: Value| json!({"version": 1, "entities": [entity]}).to_string();
    folder.write("typed.json", scene(json!({"id": "1", "model": {"path": "far.obj"}})));
    let placed = json!({"id": "1", "model": {"path": "model.gltf"}, "transform": {"translation": [0, 0, FAR]}});
    folder.write("placed.json", scene(placed));
    folder.run("convert far.obj -o converted.json").exits(0, "");

    let view = format!(
        "--eye 0.2,0.2,5400002 --target 0.2,0.2,{FAR} --fov 5 --size 4x4 --aov depth {QUICK}"
    );
    for file in ["far.obj", "animated.gltf --time 0", "typed.json", "placed.json", "converted.json"]
    {
        folder.run(&format!("render {file} -o x.png {view}")).exits(0, "");
        let depths = folder.array::<f32>("x.depth.npy");
        assert!(depths.iter().all(|depth| (depth - 1.8).abs() < 1e-4), "{file}: {depths:?}");
    }
}

#[test]
#[cfg(unix)]
fn two_links_to_one_model_keep_their_own_materials_and_paths() {
    let folder = Folder::new();
    folder.write("store/m.obj", TRIANGLE);
    for (place, color) in [("red", "1 0 0"), ("blue", "0 0 1")] {
        folder.write(&format!("{place}/m.mtl"), format!("newmtl m\nKd {color}\n"));
        std::os::unix::fs::symlink("../store/m.obj", folder.path(&format!("{place}/m.obj")))
            .unwrap();
    }
    let entities = json!([
        {"id": "1", "model": {"path": "red/m.obj"}},
        {"id": "2", "model": {"path": "blue/m.obj"}, "transform": {"translation": [1, 0, 0]}},
    ]);
    folder.write("scene.json", json!({"version": 1, "entities": entities}).to_string());
    folder.run("convert scene.json -o saved.json").exits(0, "");
    assert_eq!(folder.json("saved.json")["entities"][1]["model"]["path"], "blue/m.obj");
    folder
        .run(&format!("render scene.json -o x.png --size 24x24 --aov base_color {QUICK}"))
        .exits(0, "");
    let colors = folder.array::<[f32; 3]>("x.base_color.npy");
    assert!(colors.contains(&[1.0, 0.0, 0.0]) && colors.contains(&[0.0, 0.0, 1.0]));
}

#[test]
fn a_camera_sees_its_own_model_however_that_is_scaled() {
    let folder = Folder::new();
    let mut model = folder.json("model.gltf");
    model["cameras"][0]["perspective"]["znear"] = json!(0.5);
    folder.write("model.gltf", model.to_string());
    let prop = json!({"id": "1", "model": {"path": "model.gltf"}, "transform": {"scale": [0.1, 0.1, 0.1]}});
    folder.write("scene.json", json!({"version": 1, "entities": [prop]}).to_string());
    folder
        .run(&format!("render scene.json -o x.png --camera 0 --size 4x4 --aov depth {QUICK}"))
        .exits(0, "");
    let depths = folder.array::<f32>("x.depth.npy");
    assert!(depths.iter().all(|depth| (depth - 0.1).abs() < 1e-5), "{depths:?}");
}
