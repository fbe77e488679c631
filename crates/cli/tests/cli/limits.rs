//! Small, valid files that expand hugely are read or refused, in little memory.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

fn many(count: usize, item: Value) -> Value {
    vec![item; count].into()
}

/// Changes the folder's model, and runs `info` on it with 2 GB of address space.
#[track_caller]
fn assert_bounded(folder: &Folder, change: impl FnOnce(&mut Value)) {
    let mut model = folder.json("model.gltf");
    change(&mut model);
    folder.write("grown.gltf", model.to_string());
    let mut capped = Command::new("sh");
    capped.args([
        "-c",
        "ulimit -v 2000000 && exec \"$0\" info grown.gltf",
        env!("CARGO_BIN_EXE_pyrolith"),
    ]);
    // Each thread's heap counts against the cap, however little of it is used.
    let outcome = run(capped.current_dir(folder.path("")).env("RAYON_NUM_THREADS", "2"));
    if outcome.code != Some(0) {
        outcome.exits(1, "raise the limit expansion");
    }
}

/// Adds a buffer and an accessor that covers it, and returns the accessor.
fn add_accessor(folder: &Folder, model: &mut Value, bytes: &[u8], mut accessor: Value) -> usize {
    let index = model["accessors"].as_array().unwrap().len();
    let uri = format!("{index}.bin");
    folder.write(&uri, bytes);
    accessor["bufferView"] = json!(index);
    let mut push = |list: &str, value| model[list].as_array_mut().unwrap().push(value);
    push("buffers", json!({"byteLength": bytes.len(), "uri": uri}));
    push("bufferViews", json!({"buffer": index, "byteLength": bytes.len()}));
    push("accessors", accessor);
    index
}

#[test]
fn many_images_of_one_flat_picture() {
    let (folder, count) = (Folder::new(), 400);
    folder.write("flat.png", pyrolith::Image::from_fn([2048; 2], |_, _| [0; 4]).to_png());
    assert_bounded(&folder, |model| {
        let bytes = std::fs::read(folder.path("flat.png")).unwrap();
        let view = add_accessor(
            &folder,
            model,
            &bytes,
            json!({"componentType": 5121, "count": 1, "type": "SCALAR"}),
        );
        model["images"] = many(count, json!({"bufferView": view, "mimeType": "image/png"}));
        model["textures"] = (0..count).map(|index| json!({"source": index})).collect();
        model["materials"] =
            (0..count).map(|index| json!({"emissiveTexture": {"index": index}})).collect();
        model["meshes"][0]["primitives"] = (0..count)
            .map(|index| json!({"attributes": {"POSITION": 0}, "material": index}))
            .collect();
    });
}

#[test]
fn many_nodes_with_a_skin_of_many_joints() {
    let (folder, count) = (Folder::new(), 12_000);
    assert_bounded(&folder, |model| {
        let four = |kind: u32| json!({"componentType": kind, "count": 3, "type": "VEC4"});
        let joints = add_accessor(&folder, model, &[0; 12], four(5121));
        let weights = add_accessor(
            &folder,
            model,
            bytemuck::bytes_of(&[[1f32, 0.0, 0.0, 0.0]; 3]),
            four(5126),
        );
        model["meshes"][0]["primitives"][0]["attributes"] =
            json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
        model["nodes"] =
            [vec![json!({"mesh": 0, "skin": 0}); count], vec![json!({}); count]].concat().into();
        model["skins"] = json!([{"joints": Vec::from_iter(count..2 * count)}]);
    });
}

#[test]
fn many_nodes_with_a_mesh_of_many_morph_targets() {
    assert_bounded(&Folder::new(), |model| {
        model["meshes"][0]["primitives"][0]["targets"] = many(25_000, json!({"POSITION": 0}));
        model["nodes"] = many(25_000, json!({"mesh": 0}));
    });
}

#[test]
fn many_nodes_with_a_mesh_of_many_primitives() {
    assert_bounded(&Folder::new(), |model| {
        model["meshes"][0]["primitives"] = many(20_000, json!({"attributes": {"POSITION": 0}}));
        model["nodes"] = many(20_000, json!({"mesh": 0}));
    });
}

#[test]
fn many_primitives_with_one_long_strip() {
    let (folder, count) = (Folder::new(), 20_000);
    assert_bounded(&folder, |model| {
        let indices: Vec<u8> = (0..30_000).map(|index| (index % 3) as u8).collect();
        let accessor = json!({"componentType": 5121, "count": indices.len(), "type": "SCALAR"});
        let first = add_accessor(&folder, model, &indices, accessor);
        let copies = vec![model["accessors"][first].clone(); count];
        model["accessors"].as_array_mut().unwrap().extend(copies);
        let strip =
            |index| json!({"attributes": {"POSITION": 0}, "indices": first + index, "mode": 5});
        model["meshes"][0]["primitives"] = (0..count).map(strip).collect();
    });
}
