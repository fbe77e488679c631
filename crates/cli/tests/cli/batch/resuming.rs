//! The changes that make a batch render a finished input again.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use pyrolith::Image;

use crate::support::*;

const RED: &str = "newmtl m\nKd 1 0 0\n";
const BLUE: &str = "newmtl m\nKd 0 0 1\n";

fn set_time(folder: &Folder, name: &str, seconds: u64) {
    let file = File::options().write(true).open(folder.path(name)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

/// The channel that is brightest where the picture of `input` has most colour.
fn hue(folder: &Folder, input: &str) -> &'static str {
    let picture = Image::load(folder.path(&format!("out/{input}/000.png"))).unwrap();
    let pixel =
        picture.pixels().iter().max_by_key(|[red, _, blue, _]| red.abs_diff(*blue)).unwrap();
    if pixel[0] > pixel[2] { "red" } else { "blue" }
}

/// Runs a batch of one input before and after `change`, which turns it from red to blue.
#[track_caller]
fn assert_follows(folder: &Folder, input: &str, change: impl FnOnce()) {
    let batch = || folder.batch(&format!("in/{input} -o out"));
    batch().skips(0);
    batch().skips(1);
    assert_eq!(hue(folder, input), "red");
    change();
    batch().skips(0);
    assert_eq!(hue(folder, input), "blue");
}

#[test]
fn an_edit_that_keeps_the_length_and_the_time_is_rendered_again() {
    let folder = Folder::new();
    let write = |text| {
        folder.write("in/m.mtl", text);
        set_time(&folder, "in/m.mtl", 1_000_000);
    };
    folder.write("in/m.obj", TRIANGLE);
    write(RED);
    assert_follows(&folder, "m.obj", || write(BLUE));
    // A new time with the same bytes is no change.
    folder.write("in/m.mtl", BLUE);
    folder.batch("in/m.obj -o out").skips(1);
}

#[test]
#[cfg(unix)]
fn a_link_that_was_pointed_elsewhere_is_rendered_again() {
    let folder = Folder::new();
    folder.write("in/m.obj", TRIANGLE);
    for (name, text) in [("in/red.mtl", RED), ("in/blue.mtl", BLUE)] {
        folder.write(name, text);
        set_time(&folder, name, 1_000_000);
    }
    let link = |target| {
        _ = fs::remove_file(folder.path("in/m.mtl"));
        std::os::unix::fs::symlink(target, folder.path("in/m.mtl")).unwrap();
    };
    link("red.mtl");
    assert_follows(&folder, "m.obj", || link("blue.mtl"));
}

#[test]
fn an_edited_include_of_a_shader_is_rendered_again() {
    let folder = Folder::new();
    write_shaded_scene(&folder, "in", "tint.glsl");
    folder.write("in/tint.glsl", "const vec3 TINT = vec3(1, 0, 0);");
    assert_follows(&folder, "scene.json", || {
        folder.write("in/tint.glsl", "const vec3 TINT = vec3(0, 0, 1);");
    });
}

#[test]
fn a_better_match_for_a_texture_is_rendered_again() {
    for better in ["in/maps/wood.png", "in/Maps/Wood.png"] {
        let folder = Folder::new();
        folder.write("in/m.obj", TRIANGLE);
        folder.write("in/m.mtl", "newmtl m\nmap_Kd maps/wood.png\n");
        folder.write_image("in/wood.png", [255, 0, 0]);
        assert_follows(&folder, "m.obj", || folder.write_image(better, [0, 0, 255]));
    }
}

#[test]
fn an_output_that_a_power_cut_zeroed_is_rendered_again() {
    let folder = Folder::new();
    folder.batch("model.gltf -o out --aov depth").skips(0);
    let whole = folder.tree("out");
    for (name, keeps_length) in
        [("000.depth.npy", true), ("000.png", false), ("000.meta.json", true)]
    {
        let path = format!("model.gltf/{name}");
        let length = if keeps_length { whole[Path::new(&path)].len() } else { 0 };
        folder.write(&format!("out/{path}"), vec![0; length]);
        folder.batch("model.gltf -o out --aov depth").skips(0);
        assert_same_files(&folder.tree("out"), &whole);
    }
}

/// The release that wrote the fixture knew an input by its length and its time, which Git does not keep.
fn as_release_0_1_left_it() -> Folder {
    let folder = Folder::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/batch/release-0.1");
    for (path, bytes) in folder.tree(fixture) {
        folder.write(path.to_str().unwrap(), bytes);
        set_time(&folder, path.to_str().unwrap(), 1_700_000_000);
    }
    folder
}

#[test]
fn a_folder_of_release_0_1_resumes_whole() {
    let folder = as_release_0_1_left_it();
    let (before, old_lines) = (folder.tree("out"), folder.json_lines("out/manifest.jsonl"));
    let batch = || folder.batch("in -o out --aov depth").exits(1, "1 of 3").stdout;
    assert!(batch().contains("3 were done earlier"));
    let (mut after, lines) = (folder.tree("out"), folder.json_lines("out/manifest.jsonl"));
    after.insert("manifest.jsonl".into(), before[Path::new("manifest.jsonl")].clone());
    assert_same_files(&after, &before);
    for (mut line, old) in lines.into_iter().zip(old_lines) {
        line.as_object_mut().unwrap().remove("pyrolith");
        assert_eq!(line, old);
    }

    assert_eq!(hue(&folder, "m.obj"), "red");
    folder.write("in/m.mtl", BLUE);
    assert!(batch().contains("2 were done earlier"));
    assert_eq!(hue(&folder, "m.obj"), "blue");
}

#[test]
fn a_line_of_release_0_1_that_shows_a_leak_or_a_guess_is_rendered_again() {
    for (key, doubtful) in [
        (r#""sources":{"m.mtl""#, r#""sources":{"../photo.png":[4,1700000000],"m.mtl""#),
        (r#""warnings":[],"stamp":[54"#, r#""warnings":["so M.mtl was taken for it"],"stamp":[54"#),
    ] {
        let folder = as_release_0_1_left_it();
        folder.write("photo.png", "mine");
        set_time(&folder, "photo.png", 1_700_000_000);
        folder
            .write("out/manifest.jsonl", folder.text("out/manifest.jsonl").replace(key, doubtful));
        assert!(folder.batch("in -o out --aov depth").stdout.contains("2 were done earlier"));
    }
}

#[test]
fn in_a_folder_of_release_0_1_edits_are_kept_and_renamings_are_followed() {
    let folder = as_release_0_1_left_it();
    let edited = folder.text("out/m.obj/transforms.json").replacen('{', "{\"aabb_scale\": 4,", 1);
    folder.write("out/m.obj/transforms.json", &edited);
    folder.write("in/m.mtl", BLUE);
    folder.rename("in/deep/bare.obj", "in/deep/plain.obj");
    folder.batch("in -o out --aov depth").exits(1, "edited since");
    assert_eq!(folder.text("out/m.obj/transforms.json"), edited);
    assert!(
        folder.json_lines("out/manifest.jsonl").len() == 3
            && !folder.path("out/deep/bare.obj").exists()
    );
}

#[test]
fn a_folder_of_release_0_1_refuses_a_newer_namesake() {
    let folder = as_release_0_1_left_it();
    let before = folder.tree("out");
    folder.write("table/in/m.obj", TRIANGLE);
    folder.batch("table/in -o out --aov depth").exits(2, "would replace the outputs of another");
    assert_same_files(&folder.tree("out"), &before);
}
