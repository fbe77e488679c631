//! Files that are odd, damaged or hostile.

use pyrolith_assets::{Limit, LoadOptions};

use super::{Document, Posed, animation, materials};
use crate::mutations::mutated;
use crate::support::*;

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let clean = materials::phong("DiffuseColor=1,0,0");
    let odd = format!("\u{FEFF}{}", clean.text().replace('\n', "\r\n"));
    assert_twins(&Folder::of("A.FBX", odd), &clean.folder(), &[]);
}

#[test]
fn what_is_not_fbx_is_refused() {
    Folder::of("a.fbx", "").assert_refused("empty");
    Folder::of("a.fbx", SQUARE).assert_refused("not valid FBX");
    Folder::of("a.fbx", b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0\xff")
        .assert_refused("ends too early");
}

#[test]
fn an_index_out_of_range_is_refused() {
    let text = Document::triangle("").text().replace("0,1,-3", "0,1,-99");
    Folder::of("a.fbx", text).assert_refused("not valid FBX");
}

#[test]
fn cycles_and_deep_nesting_are_refused() {
    Document::default().node(1, 2, "").node(2, 1, "").folder().assert_refused("not valid FBX");
    let chain = (1..5000).fold(Document::default(), |document, id| document.node(id, id - 1, ""));
    chain.folder().assert_refused("nest");
}

#[test]
fn the_parser_keeps_to_the_memory_limit() {
    let options = LoadOptions::default().limit(Limit::DecodedBytes, 10_000);
    let message = Document::triangle("").folder().load_with(&options).unwrap_err().to_string();
    assert!(message.contains("decoded-bytes"), "{message}");
}

#[test]
fn keys_that_are_years_apart_take_little_memory() {
    let keys = [(0.0, 0.0), (1e8, 1.0)];
    let document = Document::triangle("").take(0.0, 1e8).keys(1, ["Lcl Translation", "X"], &keys);
    let options = LoadOptions::default().limit(Limit::DecodedBytes, 4 << 20);
    let model = document.folder().load_with(&options).unwrap();
    Posed::new(&model, Some((0, 5e7))).assert_points(&[
        [1.5, 0., 0.],
        [0.5, 1., 0.],
        [0.5, 0., 1.],
    ]);
}

#[test]
fn many_long_gaps_between_keys_are_refused() {
    let keys = Vec::from_iter((0..5000).map(|key| (f64::from(key) * 1e3, f64::from(key % 2))));
    let document = Document::triangle("").take(0.0, 5e6).keys(1, ["Lcl Rotation", "X"], &keys);
    document.folder().assert_refused("samples of a take");
}

#[test]
fn a_damaged_file_is_refused_by_name_or_safe_to_draw() {
    let rig = animation::skinned("DualQuaternion", &[String::new(), "InheritType=2".into()])
        .take(0.0, 0.2)
        .keys(101, ["Lcl Rotation", "Z"], &[(0.0, 0.0), (0.2, 90.0)]);
    let textured =
        materials::phong("DiffuseColor=1,0,0; Opacity=0.5").map("Bump", "a.png", "Scaling=2,2,1");
    let mut files = Vec::from([rig, textured].map(|document| document.text().into_bytes()));
    if let Some(samples) = pyrolith_testing::test_asset("fbx") {
        files.push(std::fs::read(samples.join("maya_blend_inbetween_7500_binary.fbx")).unwrap());
    }
    let mut random = fastrand::Rng::with_seed(4);
    let mut folder = Folder::of("a.fbx", "").with_image("a.png", &[RED, BLUE]);
    for clean in files {
        for _ in 0..400 {
            folder = folder.with("a.fbx", mutated(&clean, &mut random));
            match folder.load_with(&LoadOptions::default()) {
                Ok(model) => primitives(&model).for_each(|part| {
                    assert!(triangles(&part.geometry.get()).flatten().all(|p| p.is_finite()));
                }),
                Err(error) => assert!(error.to_string().contains("a.fbx"), "{error}"),
            }
        }
    }
}
