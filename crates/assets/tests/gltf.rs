//! Reading glTF: small files of our own, each against its clean twin or its expected message.

use std::path::Path;

use base64::prelude::*;
use glam::Vec3;
use pyrolith_assets::*;
use serde_json::{Value, json};

const POSITIONS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

fn binary() -> Vec<u8> {
    [bytemuck::cast_slice(&POSITIONS), &[0u8, 1, 2, 7][..]].concat()
}

fn triangle() -> Value {
    let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(binary()));
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1], "translation": [1, 2, 3]}, {"mesh": 0, "name": "é"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
        "materials": [{}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5121, "count": 3, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 36}, {"buffer": 0, "byteOffset": 36, "byteLength": 4}],
        "buffers": [{"byteLength": 40, "uri": uri}],
    })
}

fn with(mut document: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    document.pointer_mut(parent).unwrap()[key] = value;
    document
}

fn glb() -> Vec<u8> {
    let chunk = |tag: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), tag, data].concat();
    let json = with(triangle(), "/buffers/0/uri", Value::Null).to_string();
    let body = [chunk(b"JSON", json.as_bytes()), chunk(b"BIN\0", &binary())].concat();
    [&b"glTF\x02\0\0\0"[..], &(12 + body.len() as u32).to_le_bytes(), &body].concat()
}

fn load_in(folder: &Path, bytes: impl AsRef<[u8]>) -> Result<Model> {
    std::fs::write(folder.join("model.gltf"), bytes).unwrap();
    Model::load(folder.join("model.gltf"))
}

fn load(bytes: impl AsRef<[u8]>) -> Result<Model> {
    load_in(tempfile::tempdir().unwrap().path(), bytes)
}

fn primitive(model: &Model) -> &Primitive {
    &model.nodes()[1].mesh.as_ref().unwrap().primitives()[0]
}

#[test]
fn every_container_gives_the_same_model() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("my dätä.bin"), binary()).unwrap();
    let external = with(triangle(), "/buffers/0/uri", json!("my%20d%C3%A4tä.bin"));
    let from_windows = format!("\u{FEFF}{:#}", triangle()).replace('\n', "\r\n");
    for bytes in
        [triangle().to_string().into(), external.to_string().into(), from_windows.into(), glb()]
    {
        let model = load_in(folder.path(), bytes).unwrap();
        assert_eq!(model.nodes()[0].transform, Transform::at([1.0, 2.0, 3.0]));
        assert_eq!(
            (model.nodes()[1].parent, model.nodes()[1].name.as_deref()),
            (Some(0), Some("é"))
        );
        assert_eq!(primitive(&model).geometry.get().bounds().max, Vec3::new(1.0, 2.0, 0.0));
        assert_eq!((model.triangle_count(), model.warnings().len()), (1, 0));
    }
}

#[test]
fn sparse_values_replace_those_that_they_name() {
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": 1, "byteOffset": 1, "componentType": 5121},
        "values": {"bufferView": 0, "byteOffset": 16},
    });
    let model = load(with(triangle(), "/accessors/0/sparse", sparse).to_string()).unwrap();
    assert_eq!(primitive(&model).geometry.get().bounds().max, Vec3::new(0.0, 2.0, 0.0));
}

#[test]
fn a_missing_texture_gets_a_fallback_and_a_warning() {
    let mut document = with(triangle(), "/materials/0/emissiveTexture", json!({"index": 0}));
    (document["textures"], document["images"]) =
        (json!([{"source": 0}]), json!([{"uri": "gone.png"}]));
    let model = load(document.to_string()).unwrap();
    assert!(model.warnings().concat().contains("gone.png"), "{:?}", model.warnings());
    assert_eq!(
        primitive(&model).material.get().textures[&Slot::Emissive].image.get().pixels(),
        [[0, 0, 0, 255]]
    );
}

#[test]
fn each_fault_is_named_with_its_file_and_place() {
    let faults = [
        ("/accessors/1/byteOffset", json!(1), "meshes[0]: the index 7 is beyond the 3 vertices"),
        (
            "/accessors/0/count",
            json!(1u64 << 60),
            "accessors[0]: it has 1152921504606846976 elements",
        ),
        ("/accessors/0/type", json!("VEC2"), "accessors[0]: its elements have 2 components"),
        ("/bufferViews/0/byteLength", json!(99), "bufferViews[0]: it runs past the end"),
        ("/buffers/0/byteLength", json!(99), "buffers[0]: it is truncated"),
        ("/buffers/0/uri", json!("gone.bin"), "gone.bin"),
        ("/buffers/0/uri", json!("."), "not a regular file"),
        ("/nodes/1/children", json!([0]), "nodes[0] is its own ancestor"),
        ("/nodes/1/mesh", json!(4), "nodes[1]: meshes[4] does not exist"),
        ("/nodes/1/mesh", json!("x"), "at line 1 column"),
        ("/extensionsRequired", json!(["EXT_made_up"]), "requires the extension \"EXT_made_up\""),
        ("/asset/version", json!("1.0"), "its glTF version is \"1.0\""),
    ];
    for (pointer, value, expected) in faults {
        let message = load(with(triangle(), pointer, value).to_string()).unwrap_err().to_string();
        assert!(
            message.contains("model.gltf") && message.contains(expected),
            "{pointer}: {message}"
        );
    }
}

#[test]
fn a_truncated_glb_is_refused_and_a_corrupt_one_never_panics() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), glb());
    assert!((0..whole.len()).all(|length| load_in(folder.path(), &whole[..length]).is_err()));
    let mut random = fastrand::Rng::with_seed(11);
    let loaded = (0..2000).filter(|_| {
        let mut bytes = whole.clone();
        bytes[random.usize(..whole.len())] =
            if random.bool() { random.u8(..) } else { random.u8(b'0'..=b'9') };
        load_in(folder.path(), bytes).is_ok()
    });
    assert!((1..2000).contains(&loaded.count()));
}
