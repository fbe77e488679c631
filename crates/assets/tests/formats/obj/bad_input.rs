//! Broken files, and limits.

use pyrolith_assets::{Error, Limit, LoadOptions};

use crate::support::*;

#[test]
fn a_bad_position_index_or_number_is_refused_with_its_line() {
    for (statement, cause) in [
        ("f 1 2 5", "the index 5 is none of the 4 vertices"),
        ("f 0 1 2", "the index 0"),
        ("f 1 2 -5\nv 0 0 0", "the index -5 is none of the 4 vertices"),
        ("l 1 4294967297", "the index 4294967297"),
        ("p 99999999999999999999999", "\"99999999999999999999999\" is not an index"),
        ("f 1 2 3.5", "\"3.5\" is not an index"),
        ("f 1 2 /3", "\"/3\" is not an index"),
        ("f 1 \\\n2 3/x", "\"3/x\" is not an index"),
        ("v 1 2", "a number is missing"),
        ("v 1 2 3e", "\"3e\" is not a number"),
        ("v 1.2.3 0 0", "\"1.2.3\""),
        ("v 0,5,0", "\"0,5,0\" is not a number: separate numbers with spaces"),
        ("s nan", "\"nan\" is not a finite number"),
        ("\0\0\0\0", "it has a NUL byte"),
    ] {
        square(statement).assert_refused(&format!("line 9: {cause}"));
    }
}

#[test]
fn a_bad_number_in_a_library_is_refused_with_its_file_and_line() {
    for statement in ["Kd 1 x 1", "Kd 1 1", "Ns none", "d 0,5,0", "bump -bm x a.png"] {
        Folder::with_material(statement).assert_refused("a.mtl\": line 2: ");
    }
}

#[test]
fn a_truncated_file_or_one_of_another_kind_is_refused() {
    obj(format!("{SQUARE}f 1 2 3\nf 1 3")).assert_refused("line 6: it is truncated");
    obj(format!("{SQUARE}v 1 1")).assert_refused("line 5: a number is missing");
    obj("<!DOCTYPE html>\n<p>Not found").assert_refused("is not a statement of OBJ");
    obj(b"\x64\x86\x03\0\0\0").assert_refused("not text");
}

#[test]
fn each_limit_refuses_a_file_until_it_is_raised() {
    let textured = |statement| Folder::with_material(statement).with_image("a.png", &[RED; 50]);
    for (folder, limit, needed) in [
        (obj(SQUARE), Limit::FileBytes, 32),
        (Folder::with_material(&"#".repeat(990)), Limit::FileBytes, 1000),
        (textured("map_Kd a.png"), Limit::ImagePixels, 50),
        (textured("map_Kd a.png"), Limit::DecodedBytes, 200),
        (textured("map_d a.png"), Limit::DecodedBytes, 400),
        (square("f 1 2 3 4"), Limit::PolygonCorners, 4),
    ] {
        let load = |value| folder.load_with(&LoadOptions::default().limit(limit, value));
        let error = load(needed - 1).unwrap_err();
        assert!(matches!(error, Error::TooLarge { limit: l, .. } if l == limit), "{error}");
        load(needed).unwrap();
    }
}

#[test]
fn huge_polygons_and_declared_images_are_refused_by_default() {
    let polygon = square(&format!("f{}", " 1 2 3".repeat(40_000)));
    polygon.assert_refused("line 9: a polygon has 120000 corners");
    polygon.load_with(&LoadOptions::default().limit(Limit::PolygonCorners, 120_000)).unwrap();
    let tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 24, 0];
    Folder::with_material("map_Kd a.tga").with("a.tga", tga).assert_refused("65535x65535");
}
