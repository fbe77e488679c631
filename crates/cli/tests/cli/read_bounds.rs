//! Nothing from outside a model's surroundings reaches a picture or a message.

use std::os::unix::fs::symlink;

use pyrolith::Image;

use crate::support::*;

const GREEN: [u8; 3] = [0, 255, 0];

fn is_green(folder: &Folder, input: &str) -> bool {
    let picture = Image::load(folder.path(&format!("out/{input}/000.png"))).unwrap();
    share(&picture, |[red, green, ..]| green > 200 && red < 50) > 0.0
}

fn write_model(folder: &Folder, place: &str, texture: &str) {
    folder.write(&format!("{place}/m.obj"), TRIANGLE);
    folder.write(&format!("{place}/m.mtl"), format!("newmtl m\nmap_Kd {texture}\n"));
}

/// The warnings of `info`, as one text.
fn warnings(folder: &Folder, arguments: &str) -> String {
    folder.run(&format!("info --json {arguments}")).exits(0, "").json()["warnings"].to_string()
}

#[test]
fn a_batch_reads_the_folder_that_it_searched_and_nothing_outside() {
    let folder = Folder::new();
    folder.write_image("private/photo.png", GREEN);
    folder.write_image("in/shared/wood.png", GREEN);
    write_model(&folder, "in/absolute", folder.path("private/photo.png").to_str().unwrap());
    write_model(&folder, "in/relative", "../../private/photo.png");
    write_model(&folder, "in/linked", "link.png");
    symlink("../../private/photo.png", folder.path("in/linked/link.png")).unwrap();
    write_model(&folder, "in/sharing", "../shared/wood.png");

    folder.batch("in -o out").skips(0);
    for line in folder.json_lines("out/manifest.jsonl") {
        let input = line["input"].as_str().unwrap();
        let is_inside = input.starts_with("sharing");
        assert_eq!(is_green(&folder, input), is_inside, "{input}");
        assert_eq!(line["warnings"].to_string().contains("--asset-root"), !is_inside, "{line}");
    }
    folder.batch("in -o out --asset-root in --asset-root private").skips(1);
    assert!(
        ["absolute", "relative", "linked"]
            .iter()
            .all(|own| is_green(&folder, &format!("{own}/m.obj")))
    );
}

#[test]
fn a_model_reaches_its_own_its_real_and_its_conventional_folders() {
    let folder = Folder::new();
    for (texture, is_read) in [
        ("deep/er/a.png", true),
        ("../textures/a.png", true),
        ("../Materials/wood/a.png", true),
        ("../a.png", false),
        ("../private/a.png", false),
        ("../../textures/a.png", false),
    ] {
        write_model(&folder, "chair/meshes", texture);
        folder.write_image(&format!("chair/meshes/{texture}"), GREEN);
        let said = warnings(&folder, "chair/meshes/m.obj");
        assert!(
            if is_read { said == "[]" } else { said.contains("--asset-root") },
            "{texture}: {said}"
        );
    }

    // In a download cache each file is a link to a blob.
    write_model(&folder, "cache/blobs", "a.png");
    folder.write_image("cache/blobs/a.png", GREEN);
    std::fs::create_dir_all(folder.path("cache/snapshots/main")).unwrap();
    for name in ["m.obj", "m.mtl", "a.png"] {
        let link = folder.path(&format!("cache/snapshots/main/{name}"));
        symlink(format!("../../blobs/{name}"), link).unwrap();
    }
    assert_eq!(warnings(&folder, "cache/snapshots/main/m.obj"), "[]");
}

#[test]
fn no_message_quotes_a_file_from_outside() {
    let folder = Folder::new();
    folder.write("private/notes.txt", "SECRET words\nv SECRET\nnewmtl SECRET\nKd SECRET\n");
    folder.write("in/m.obj", TRIANGLE.replace("m.mtl", "../private/notes.txt"));
    symlink("../private/notes.txt", folder.path("in/link.obj")).unwrap();
    let outcome = folder.batch("in -o out");
    let said = folder.text("out/manifest.jsonl") + &outcome.stderr;
    assert!(said.contains("--asset-root") && !said.contains("SECRET"), "{said}");
}

#[test]
fn a_scene_refers_anywhere_and_each_of_its_models_has_its_own_bound() {
    let folder = Folder::new();
    folder.write_image("levels/photo.png", GREEN);
    folder.write_image("far/sound/a.png", GREEN);
    write_model(&folder, "far/sound", "a.png");
    write_model(&folder, "far/prying", "../../levels/photo.png");
    for name in ["sound", "prying"] {
        let entity = format!(r#"{{"id": "1", "model": {{"path": "../far/{name}/m.obj"}}}}"#);
        folder.write(
            &format!("levels/{name}.json"),
            format!(r#"{{"version": 1, "entities": [{entity}]}}"#),
        );
    }
    folder.batch("levels/sound.json levels/prying.json -o out").skips(0);
    assert!(is_green(&folder, "sound.json") && !is_green(&folder, "prying.json"));
}

#[test]
fn an_asset_root_confines_a_shader_and_its_includes() {
    let folder = Folder::new();
    folder.write("private/tint.glsl", "const vec3 TINT = vec3(0, 1, 0);");
    folder.write("private/notes.txt", "SECRET SECRET;");
    write_shaded_scene(&folder, "in", "../private/tint.glsl");
    folder.batch("in/scene.json -o out").skips(0);
    assert!(is_green(&folder, "scene.json"));

    let assert_refused = || {
        let call = format!("render in/scene.json -o x.png --size 8x8 --asset-root in {QUICK}");
        let said = folder.run(&call).exits(1, "asset root").stderr;
        assert!(!said.contains("SECRET") && !folder.path("x.png").exists(), "{said}");
    };
    assert_refused();
    write_shaded_scene(&folder, "in", "../private/notes.txt");
    assert_refused();
    folder.write(
        "in/scene.json",
        folder.text("in/scene.json").replace("shader.glsl", "../private/notes.txt"),
    );
    assert_refused();
}
