//! glTF's compression, instancing and scenes, each against its plain twin.

mod common;

use base64::prelude::*;
use common::Fixture;
use glam::{DVec3, Vec3};
use pyrolith_assets::*;
use serde_json::{Value, json};

const POSITION: &str = "/meshes/0/primitives/0/attributes/POSITION";
const CORNERS: [[f32; 3]; 4] = [[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]];

fn triangles(model: &Model) -> Vec<[Vec3; 3]> {
    let geometry = model.nodes()[0].mesh.as_ref().unwrap().primitives()[0].geometry.get();
    geometry.triangles().map(|corners| corners.map(|i| geometry.vertices().positions[i])).collect()
}

fn square() -> Vec<[Vec3; 3]> {
    triangles(&Fixture::square().load().unwrap())
}

/// The square, with one of its views in a compressed second buffer.
fn compressed(
    fixture: Fixture,
    view: usize,
    extension: &str,
    bytes: &[u8],
    mut json: Value,
) -> Fixture {
    let uri = format!("data:;base64,{}", BASE64_STANDARD.encode(bytes));
    (json["buffer"], json["byteLength"]) = (json!(1), json!(bytes.len()));
    fixture
        .with("/extensionsRequired/0", json!(extension))
        .with("/buffers/1", json!({"uri": uri, "byteLength": bytes.len()}))
        .with(
            "/buffers/2",
            json!({"byteLength": 999, "extensions": {extension: {"fallback": true}}}),
        )
        .with(&format!("/bufferViews/{view}/buffer"), json!(2))
        .with(&format!("/bufferViews/{view}/extensions/{extension}"), json)
}

#[test]
fn meshopt_vertices_match_plain_ones_in_both_versions_and_through_a_filter() {
    let exponential = meshopt::encode_filter_exp(&CORNERS, 20, meshopt::EncodeExpMode::Separate);
    let plain = CORNERS.map(|corner| corner.map(f32::to_bits)).to_vec();
    for (extension, version, filter, vertices) in [
        ("EXT_meshopt_compression", 0, "NONE", plain),
        ("KHR_meshopt_compression", 1, "EXPONENTIAL", exponential),
    ] {
        let bytes = meshopt::encode_vertex_buffer_level(&vertices, 2, Some(version)).unwrap();
        let json = json!({"mode": "ATTRIBUTES", "filter": filter, "count": 4, "byteStride": 12});
        let fixture = compressed(Fixture::square(), 0, extension, &bytes, json);
        assert_eq!(triangles(&fixture.clone().load().unwrap()), square());

        let field = |name| format!("/bufferViews/0/extensions/{extension}/{name}");
        for (name, value, expected) in [
            ("count", json!(1u64 << 40), "cannot hold"),
            ("byteStride", json!(13), "cannot have 4 elements of 13 bytes"),
            ("mode", json!("TRIANGLES"), "cannot have 4 elements"),
            ("filter", json!("QUATERNION"), "cannot take elements of 12 bytes"),
            ("byteLength", json!(9), "bufferViews[0]: its meshopt data is damaged"),
        ] {
            fixture.clone().with(&field(name), value).assert_refused(expected);
        }
    }
}

#[test]
fn meshopt_indices_match_plain_ones() {
    let bytes = meshopt::encode_index_sequence(&[0, 1, 2, 3], 4).unwrap();
    let fixture =
        Fixture::square().with_accessor("/meshes/0/primitives/0/indices", 5123, &[[9u16]; 4]);
    let json = json!({"mode": "INDICES", "count": 4, "byteStride": 2});
    let model = compressed(fixture, 1, "KHR_meshopt_compression", &bytes, json).load().unwrap();
    assert_eq!(triangles(&model), square());
}

#[test]
fn quantized_and_partly_used_accessors_match_plain_ones() {
    let shorts = CORNERS.map(|corner| corner.map(|c| c as i16 * i16::MAX));
    let quantized = Fixture::square().with_accessor(POSITION, 5122, &shorts);
    assert_eq!(
        triangles(&quantized.with("/accessors/1/normalized", json!(true)).load().unwrap()),
        square()
    );

    let among_others = [&[[f32::NAN; 3]; 2][..], &CORNERS, &[[9.0; 3]]].concat();
    let shared = (Fixture::square().with_floats(POSITION, &among_others)).with_accessor(
        "/meshes/0/primitives/0/indices",
        5125,
        &[[2u32], [3], [4], [5]],
    );
    assert_eq!(triangles(&shared.load().unwrap()), square());
}

#[test]
fn damaged_draco_data_is_refused() {
    let draco = json!({"bufferView": 0, "attributes": {"POSITION": 0}});
    (Fixture::square().with("/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression", draco))
        .assert_refused("meshes[0]: its Draco data cannot be decoded");
}

#[test]
fn each_instance_becomes_a_node_below_the_one_that_it_repeats() {
    let attribute = |name| format!("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/{name}");
    let fixture = (Fixture::square()
        .with_floats(&attribute("TRANSLATION"), &[[1., 0., 0.], [0., 2., 0.]]))
    .with_floats(&attribute("SCALE"), &[[1.; 3], [3.; 3]]);
    let model = fixture.clone().load().unwrap();
    assert_eq!((model.triangle_count(), model.nodes()[0].mesh.is_some()), (4, false));
    let second = Transform::at([0., 2., 0.]).with_scale([3.; 3]);
    assert_eq!((model.nodes()[2].parent, model.nodes()[2].transform), (Some(0), second));
    let custom = fixture.clone().with_floats(&attribute("_SHEAR"), &[[0.; 4]; 2]);
    let custom = custom.with("/accessors/3/type", json!("MAT2")).load().unwrap();
    assert!(custom.triangle_count() == 4 && custom.warnings()[0].contains("_SHEAR"));
    fixture
        .with_floats(&attribute("ROTATION"), &[[0., 0., 0., 1.]])
        .assert_refused("differ in length");
}

#[test]
fn a_scene_is_chosen_by_name_or_index() {
    let fixture = (Fixture::square().with("/nodes/1", json!({"name": "other"})))
        .with("/scenes/1", json!({"name": "bare", "nodes": [1]}));
    let load = |scene: &str| {
        fixture.clone().load_by(|path| Model::load(Source::from(path).with_scene(scene)))
    };
    for model in ["bare", "1"].map(|scene| load(scene).unwrap()) {
        assert_eq!(model.nodes()[0].name.as_deref(), Some("other"));
        assert_eq!(model.warnings(), ["it has no geometry to draw"]);
    }
    assert!(
        load("2").unwrap_err().to_string().ends_with("has no scene \"2\". It has: 0, 1 \"bare\"")
    );
}

#[test]
fn nodes_in_survey_coordinates_are_measured_from_an_origin() {
    let model = Fixture::square()
        .with("/nodes/1", json!({"children": [0], "translation": [4e6, 0, 0], "scale": [2, 2, 2]}))
        .with("/nodes/0/translation", json!([0.0625, 1_500_000.031_25, 0]))
        .with("/scenes/0/nodes", json!([1]))
        .load()
        .unwrap();
    let world = model.nodes()[0].transform.matrix() * model.nodes()[1].transform.matrix();
    assert!(world.translation.length() < 10.0);
    assert_eq!(
        model.origin() + world.translation.as_dvec3(),
        DVec3::new(4_000_000.125, 3_000_000.062_5, 0.0)
    );
}

#[test]
fn a_position_that_is_not_finite_takes_its_triangles_away_and_other_numbers_are_cleared() {
    let mut corners = CORNERS;
    corners[1][0] = f32::NAN;
    assert_eq!(
        Fixture::square().with_floats(POSITION, &corners).load().unwrap().triangle_count(),
        1
    );
    corners[2][0] = f32::INFINITY;
    Fixture::square()
        .with_floats(POSITION, &corners)
        .assert_refused("a position that is not finite");
    let model =
        Fixture::square().with_floats("/meshes/0/primitives/0/attributes/NORMAL", &corners).load();
    assert!(model.unwrap().warnings().concat().contains("are not finite"));
}

#[test]
fn counts_and_cycles_that_the_file_cannot_back_are_refused() {
    let implicit = json!({"componentType": 5126, "count": 10_000_000, "type": "VEC3"});
    Fixture::square()
        .with("/accessors/0", implicit)
        .assert_refused("10000000 elements and no data");
    (Fixture::square().with("/scenes", json!([])).with("/nodes/0/children", json!([0])))
        .assert_refused("nodes[0] is its own ancestor");
    let error = Fixture::square().load_with(&LoadOptions::default().limit(Limit::DecodedBytes, 60));
    assert!(matches!(error, Err(Error::TooLarge { limit: Limit::DecodedBytes, .. })));
}

#[test]
fn an_integer_may_be_written_with_a_fraction_of_zero() {
    let model = Fixture::square().with("/nodes/0/mesh", json!(0.0)).load().unwrap();
    assert_eq!(model.triangle_count(), 2);
}

#[test]
fn a_texture_falls_back_to_its_plain_source() {
    let model = (Fixture::square().with("/images/1", json!({"uri": "gone.webp"})))
        .with("/textures/0/extensions/EXT_texture_webp/source", json!(1))
        .with("/materials/0/normalTexture/index", json!(0))
        .load()
        .unwrap();
    let material = model.nodes()[0].mesh.as_ref().unwrap().primitives()[0].material.get();
    assert_eq!(material.textures[&Slot::Normal].image.get().pixels(), [[255; 4]]);
    assert!(model.warnings().iter().any(|warning| warning.contains("gone.webp")));
}
