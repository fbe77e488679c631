//! Spellings that have one plausible meaning, and those that have several.

use serde_json::json;

use super::support::*;

#[test]
fn a_bad_animation_is_a_warning_and_cesium_rtc_is_an_origin() {
    picture("gltf-refusals/interpolation-0.glb", "").covers(BALL).warns(&["interpolation"]);
    picture("gltf-refusals/cesium-rtc.glb", "").covers(BALL).warns(&[]);

    let (folder, cube) = (Folder::new(), Polygons::cube().gltf());
    let dangling = json!({"channels": [{"sampler": 3, "target": {"node": 0, "path": "scale"}}]});
    let animated = cube.clone().with("/animations", json!([{"channels": 1}, dangling]));
    folder
        .picture_of_gltf(&animated, "--animation 1")
        .covers(CUBE)
        .warns(&["animations[0]", "samplers[3]"]);
    let placed = cube.with("/extensionsRequired/0", "CESIUM_RTC".into());
    let placed = placed.with("/extensions/CESIUM_RTC/center", json!([6e6, 0, 1e6]));
    folder.picture_of_gltf(&placed, "").covers(CUBE);
    assert_eq!(
        folder.run("info own.gltf --json").json()["bounds"]["max"],
        json!([6_000_000.5, 0.5, 1_000_000.5])
    );
}

#[test]
fn a_bare_nan_in_json_matters_only_where_drawing_needs_the_value() {
    picture("json-nan/bounds.glb", "").covers(CUBE).warns(&["not finite"]);

    let folder = Folder::new();
    let write = |pointer: &str| {
        Polygons::cube()
            .gltf()
            .with(pointer, json!(["bare", 0, 0]))
            .write(&folder.path("own.gltf"));
        folder.write("own.gltf", folder.text("own.gltf").replace("\"bare\"", "-Infinity"));
    };
    write("/nodes/0/extras");
    folder.picture("own.gltf", "").covers(CUBE).warns(&["not finite"]);
    for unneeded in ["/nodes/1/translation", "/materials/0/emissiveFactor"] {
        write(unneeded);
        folder.picture("own.gltf", "").covers(CUBE).warns(&["not finite"]);
    }
    write("/nodes/0/translation");
    folder.try_picture("own.gltf", "").exits(1, "nodes[0]: its transform is not finite");
}

#[test]
fn the_rows_of_a_text_ply_may_wrap_but_may_not_lack_a_value() {
    picture("ply-wrapped-rows/mesh.ply", "").covers(CUBE).has_color(BRICK).warns(&[]);

    let (folder, colors) = (Folder::new(), ["uchar red", "uchar green", "uchar blue"]);
    let ply = Polygons::cube().ply(&colors, |_| "200 60 30".into());
    let (header, body) = ply.split_once("end_header\n").unwrap();
    for body in [body.replace(' ', "\r\n"), body.replace('\n', " ")] {
        folder
            .picture_of("own.ply", format!("{header}end_header\n{body}"))
            .covers(CUBE)
            .has_color(BRICK);
    }
    folder.write("own.ply", ply.replacen("200 60 30", "200 60", 1));
    folder.try_picture("own.ply", "").exits(1, "vertex 0: a number is missing");
    let ragged = ply.replacen(" 200 60 30", "", 1).replacen("200 60 30", "200 60 30 1 1 1", 1);
    folder.write("own.ply", ragged);
    folder.try_picture("own.ply", "").exits(1, "vertex 0: a number is missing");
    folder.write(
        "own.ply",
        format!("{header}end_header\n{}", &body.replace(' ', "\n")[..body.len() - 6]),
    );
    folder.try_picture("own.ply", "").exits(1, "face 5: it is truncated");
}

#[test]
fn the_keywords_of_stl_may_be_in_two_words() {
    picture("stl-keywords/end-loop.stl", "").covers(CUBE).warns(&[]);
    let parted = Polygons::cube().text_stl().replace("end", "end  ").to_uppercase();
    Folder::new().picture_of("own.stl", parted).covers(CUBE).warns(&[]);
}

#[test]
fn a_comma_is_a_decimal_point_wherever_it_can_be_nothing_else() {
    const COMMAS: &str = "taken for decimal points";
    picture("decimal-comma/cube.stl", "").covers(CUBE).warns(&[COMMAS]);

    let (folder, cube) = (Folder::new(), Polygons::cube());
    folder.write("own.mtl", "newmtl m\nKd 0,800 0,050 1,000\n");
    let obj = format!("mtllib own.mtl\nusemtl m\n{}", cube.obj().replace('.', ","));
    folder.picture_of("own.obj", obj).covers(CUBE).has_color([0.8, 0.05, 1.0]).warns(&[COMMAS]);
    let ply = cube.ply(&[], |_| String::new()).replace("0.5", "0,5");
    folder.picture_of("own.ply", ply).covers(CUBE).warns(&[COMMAS]);
    for (vertex, cause) in [
        ("1,250 0 0", "line 3: the comma in \"1,250\""),
        ("1,2,3", "with spaces"),
        ("1, 2, 3", "with spaces"),
    ] {
        folder.write("own.obj", format!("v 0 0 0\nv 0 1.5 0\nv {vertex}\nf 1 2 3\n"));
        folder.try_picture("own.obj", "").exits(1, cause);
    }
}

#[test]
fn a_name_that_is_not_utf_8_is_called_so() {
    let plain = picture("legacy-encoding/model.obj", "").warns(&["is not UTF-8 (convert"]);
    plain.covers(CUBE).has_color([0.5; 3]);

    let folder = Folder::new();
    folder.write_image("木目.png", BRICK_CODES);
    write_square(&folder, "", "");
    folder.write("own.mtl", b"newmtl m\nmap_Kd \x96\xd8\x96\xda.png\n");
    folder.picture("own.obj", "").warns(&["is not UTF-8 (convert"]).has_color([0.8; 3]);
}

#[test]
fn what_is_valid_but_not_supported_is_not_called_broken() {
    let folder = Folder::new();
    folder.write("scan.sog", b"PK");
    let outcome = folder.try_picture("scan.sog", "").exits(1, "is not supported");
    assert!(outcome.stderr.contains("splat-transform") && !outcome.stderr.contains("broken"));
}
