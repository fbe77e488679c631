//! What a batch says of its pictures.

use pyrolith::Image;
use serde_json::{Value, json};

use super::support::*;

#[test]
fn a_batch_flags_the_pictures_to_doubt_and_fails_a_model_that_shows_in_none() {
    let (folder, cube) = (Folder::new(), Polygons::cube());
    let colored = |statements: &str| format!("newmtl m\n{statements}\nusemtl m\n{}", cube.obj());
    folder.write("in/a-fine.obj", cube.obj());
    folder.write("in/b-black.obj", colored("Kd 0 0 0\nillum 1"));
    folder.write("in/c-white.obj", colored("Ke 9 9 9"));
    folder.write("in/d-texture.obj", colored("map_Kd absent.png"));
    folder.write("in/e-library.obj", format!("mtllib absent.mtl\nusemtl m\n{}", cube.obj()));
    folder.write("in/f-blank.obj", "v 0 0 0\nv 1 1 1\np 1 2\n");
    let facing_down = Polygons {
        positions: vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
        faces: vec![vec![0, 1, 2]],
    };
    facing_down.gltf().write(&folder.path("in/g-unseen.gltf"));
    let options = format!(
        "-j 1 --size 64x64 --views 2 --exposure 0 --aov id --contact-sheet sheet.png {QUICK}"
    );
    let outcome =
        folder.run(&format!("batch in -o out {options}")).exits(1, "shows in none of its views");
    let counts = "5 flagged: 1 blank, 1 white, 1 black, 1 missing_textures, 1 missing_materials";
    assert!(
        outcome.stdout.starts_with("6 rendered, 1 failed") && outcome.stdout.contains(counts),
        "{}",
        outcome.stdout
    );

    let lines = folder.json_lines("out/manifest.jsonl");
    let flags = Value::from_iter(lines.iter().map(|line| line["flags"].clone()));
    assert_eq!(
        flags,
        json!([
            [],
            ["black"],
            ["white"],
            ["missing_textures"],
            ["missing_materials"],
            ["blank"],
            null
        ])
    );
    let ids = ["000", "001"]
        .map(|view| folder.array::<u32>(&format!("out/a-fine.obj/{view}.id.npy")))
        .concat();
    let covered = ids.iter().filter(|&&id| id != 0).count() as f64 / ids.len() as f64;
    assert!((lines[0]["coverage"].as_f64().unwrap() - covered).abs() < 1e-6);

    let sheet = Image::load(folder.path("sheet.png")).unwrap();
    let is_marked = |cell: u32| sheet.pixel(cell % 3 * 64, cell / 3 * 64) == [255, 0, 0, 255];
    assert_eq!([0, 1, 2, 3, 4, 5].map(is_marked), [false, true, true, true, true, true]);
    assert!(folder.run(&format!("batch in -o out {options}")).stdout.contains(counts));
}

#[test]
fn a_batch_meters_each_model_and_keeps_a_users_key_of_the_same_name() {
    let folder = Folder::new();
    folder.write("in/lit.glb", std::fs::read(case("blender-lights/sun-683.glb")).unwrap());
    let batch = || {
        folder.run(&format!("batch in -o out -j 1 --size 32x32 --format exr {QUICK}")).exits(0, "")
    };
    batch();
    let mut line = folder.json_lines("out/manifest.jsonl").remove(0);
    assert!(line["exposure"].as_f64().unwrap() < -6.0 && line["flags"] == json!([]));
    assert_eq!(line["exposure"], folder.json("out/lit.glb/000.meta.json")["exposure"]);

    // Release 0.1 wrote none of these keys, so its users were free to.
    line.as_object_mut()
        .unwrap()
        .retain(|key, _| !["coverage", "exposure"].contains(&key.as_str()));
    line["flags"] = "checked".into();
    folder.write("out/manifest.jsonl", format!("{line}\n"));
    assert!(batch().skips(1).stdout.contains("1 not reviewed"));
    assert_eq!(folder.json_lines("out/manifest.jsonl")[0]["flags"], "checked");
    std::fs::remove_file(folder.path("out/lit.glb/000.exr")).unwrap();
    batch().skips(0);
    let line = &folder.json_lines("out/manifest.jsonl")[0];
    assert_eq!([&line["flags"], &line["user_flags"]], [&json!([]), &json!("checked")]);
}

#[test]
fn a_dwarfed_subject_is_flagged_and_a_texture_that_nothing_uses_is_not_missed() {
    let (folder, cube) = (Folder::new(), Polygons::cube());
    let wall = [[-9.0, -9.0], [9.0, -9.0], [9.0, 9.0], [-9.0, 9.0]].map(|[x, y]| [x, y, -0.5]);
    folder.write("in/a.obj", cube.clone().with_face(&wall).obj());
    let textured = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
    let unused = (cube.gltf().with("/materials/1", textured).with("/textures/0/source", 0.into()))
        .with("/images/0/uri", "absent.png".into());
    unused.write(&folder.path("in/b.gltf"));
    unused.with("/meshes/0/primitives/0/material", 1.into()).write(&folder.path("in/c.gltf"));
    folder.run(&format!("batch in -o out -j 1 --size 32x32 {QUICK}")).exits(0, "");
    let lines = folder.json_lines("out/manifest.jsonl");
    let flags = Value::from_iter(lines.iter().map(|line| line["flags"].clone()));
    assert_eq!(flags, json!([["dwarfed"], [], ["missing_textures"]]));
}
