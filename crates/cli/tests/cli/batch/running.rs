//! What a run writes, alone and in shards.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use pyrolith::Image;
use pyrolith_testing::test_asset;
use serde_json::json;

use crate::support::*;

const SMALL: &str = "--size 24x16 --samples 1 --shadows off --ao off --validate";

/// `in` has six sound models and two broken ones.
fn with_models() -> Folder {
    let folder = Folder::new();
    for number in 1..=6 {
        let name =
            if number < 3 { format!("in/a b/{number}.obj") } else { format!("in/{number}.obj") };
        folder.write(&name, format!("mtllib no.mtl\nv 0 0 0\nv {number} 0 0\nv 0 2 1\nf 1 2 3\n"));
    }
    folder.write("in/cut.glb", b"glTF\x02\0\0\0");
    folder.write("in/empty.gltf", r#"{"asset": {"version": "2.0"}}"#);
    folder.write("in/notes.txt", "not a model");
    folder
}

#[test]
fn a_folder_becomes_pictures_and_a_manifest_and_is_done_only_once() {
    let folder = with_models();
    let call = format!("batch in -o out --views 2 --aov depth {SMALL}");
    // With no home to write to.
    let mut homeless = folder.command(&format!("{call} --gpu all --contact-sheet sheet.png"));
    let outcome = run(homeless.env("HOME", "/dev/null").env_remove("XDG_CACHE_HOME"))
        .exits(1, "2 of 8 inputs failed");
    assert!(outcome.stdout.starts_with("6 rendered, 2 failed"));
    let manifest = folder.json_lines("out/manifest.jsonl");
    let first = &manifest[0];
    assert_eq!(
        (&first["input"], &first["status"], &first["outputs"][3]),
        (&json!("3.obj"), &json!("ok"), &json!("3.obj/001.png"))
    );
    assert!(first["warnings"][0].as_str().unwrap().contains("no.mtl"));
    assert!(manifest[6]["error"].as_str().unwrap().contains("cut.glb"));
    assert!(manifest[7]["error"].as_str().unwrap().contains("no geometry"));
    assert_eq!(Image::load(folder.path("sheet.png")).unwrap().size(), [72, 32]);
    let alone = folder
        .render("in/a b/1.obj", &format!("--azimuth 210 {}", SMALL.replace("--validate", "")));
    assert_eq!(Image::load(folder.path("out/a b/1.obj/001.png")).unwrap(), alone);

    let whole = folder.tree("out");
    assert!(folder.run(&call).exits(1, "").stdout.contains("8 were done earlier"));
    folder.run(&format!("{call} --exposure 1")).exits(2, "--exposure was not given and is \"1\"");
    fs::remove_file(folder.path("out/4.obj/001.depth.npy")).unwrap();
    folder.write(
        "out/manifest.jsonl",
        [&whole[Path::new("manifest.jsonl")][..], b"{\"input\": \"to"].concat(),
    );
    assert!(folder.run(&call).exits(1, "").stdout.contains("7 were done earlier"));
    assert!(folder.tree("out") == whole);

    fs::copy(folder.path("model.gltf"), folder.path("in/empty.gltf")).unwrap();
    fs::copy(folder.path("model.bin"), folder.path("in/model.bin")).unwrap();
    folder.write("in/3.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let outcome = folder.run(&format!("{call} --retry-failed")).exits(1, "1 of 8");
    assert!(outcome.stdout.contains("5 were done earlier"));
    assert_eq!(folder.json_lines("out/manifest.jsonl").len(), 8);
}

#[test]
fn shards_cover_each_input_once_and_random_views_do_not_depend_on_them() {
    let folder = with_models();
    let listed =
        ["3.obj", "4.obj", "5.obj", "6.obj", "a b"].map(|name| format!("in/{name}\r\n")).concat();
    folder.write("list.txt", format!("\u{feff}{listed}\r\n"));
    let call = format!("batch --list list.txt --seed 5 --views 2 -j 1 {SMALL}");
    folder.run(&format!("{call} -o whole")).exits(0, "");
    let mut all = Vec::new();
    for index in 0..2 {
        folder.run(&format!("{call} -o parts --shard {index}/2")).exits(0, "");
    }
    for name in ["parts/manifest-0-of-2.jsonl", "parts/manifest-1-of-2.jsonl"] {
        all.extend(folder.json_lines(name));
        fs::remove_file(folder.path(name)).unwrap();
    }
    all.sort_by_key(|line| line["input"].to_string());
    assert_eq!(all, folder.json_lines("whole/manifest.jsonl"));
    fs::remove_file(folder.path("whole/manifest.jsonl")).unwrap();
    assert!(all.len() == 6 && folder.tree("parts") == folder.tree("whole"));
}

#[test]
fn what_would_fail_every_input_ends_the_run_at_once() {
    let folder = with_models();
    folder.run("batch in -o in").exits(2, "names of the inputs");
    folder.run("batch nowhere -o out").exits(1, "no folder");
    folder.run("batch in -o out --shard 2/2").exits(2, "I/N");
    folder.run("batch in -o out --aov motion").exits(2, "second pose");
    folder.run("batch in -o out --gpu 99").exits(1, "no suitable Vulkan device");
    let report = folder.run("doctor --json").json();
    if report["adapters"].as_array().unwrap().iter().all(|adapter| adapter["kind"] == "software") {
        folder.run("batch in -o out --require-gpu").exits(1, "a GPU is required");
    }
    assert!(folder.json_lines("out/manifest.jsonl").is_empty());
}

#[test]
fn resuming_follows_what_changed_and_destroys_nothing_else() {
    let folder = with_models();
    let batch = |words: &str| folder.run(&format!("batch {words} {SMALL}"));
    // A run that did nothing does not bind the folder to its options.
    folder.write("bad.hdr", "junk");
    batch("model.gltf -o out --env bad.hdr").exits(1, "bad.hdr");
    let texture = fs::read(folder.path("texture.png")).unwrap();
    for _ in ["fresh", "resumed"] {
        batch("model.gltf -o out --contact-sheet texture.png").exits(2, "overwrite the input");
        assert_eq!(fs::read(folder.path("texture.png")).unwrap(), texture);
        batch("model.gltf -o out").exits(0, "");
    }
    assert!(batch("model.gltf -o out").stdout.contains("1 were done earlier"));
    Image::from_fn([9, 9], |x, _| [x as u8; 4]).save(folder.path("texture.png")).unwrap();
    assert!(batch("model.gltf -o out").exits(0, "").stdout.contains("0 were done earlier"));

    batch("in/4.obj -o mended").exits(0, "");
    assert!(batch("in/4.obj -o mended").stdout.contains("1 were done earlier"));
    folder.write("in/no.mtl", "newmtl red\nKd 1 0 0\n");
    assert!(batch("in/4.obj -o mended").stdout.contains("0 were done earlier"));

    folder.write("in/model.gltf", "junk");
    batch("in/model.gltf -o out").exits(2, "would replace the outputs of another");
    fs::remove_file(folder.path("out/options.json")).unwrap();
    batch("model.gltf -o out").exits(2, "no options.json");

    folder.write("late.obj", "v 0 0 0\nf 1 2 3\n");
    batch("late.obj -o other").exits(1, "1 of 1");
    fs::copy(folder.path("in/3.obj"), folder.path("late.obj")).unwrap();
    batch("late.obj -o other").exits(0, "");
}

/// Kills a run whenever it has done a further fifth, and compares the end with an unbroken one's.
fn assert_resumes(folder: &Folder, inputs: &[&Path], options: &str) {
    let command = |output: &str| {
        let mut command = folder.command(&format!("batch -o {output} --timeout 900 {options}"));
        command.args(inputs);
        command
    };
    run(&mut command("whole")).exits(1, "inputs failed");
    let total = folder.json_lines("whole/manifest.jsonl").len();
    let done = || {
        fs::read(folder.path("out/manifest.jsonl"))
            .unwrap_or_default()
            .iter()
            .filter(|&&b| b == b'\n')
            .count()
    };
    for kill in 0..4 {
        let mut running =
            command("out").stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
        while done() <= kill * total / 5 && running.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(3));
        }
        running.kill().and_then(|()| running.wait()).unwrap();
    }
    run(&mut command("out")).exits(1, "inputs failed");
    let [whole, resumed] = ["whole", "out"].map(|name| folder.tree(name));
    assert!(whole.keys().eq(resumed.keys()));
    assert_eq!(
        whole.iter().find(|(path, bytes)| resumed[*path] != **bytes).map(|(path, _)| path),
        None
    );
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one() {
    let folder = with_models();
    let assets = test_asset("");
    let inputs: Vec<_> = [Path::new("in")].into_iter().chain(assets.as_deref()).collect();
    assert_resumes(&folder, &inputs, &format!("--aov id --debug-view base-color {SMALL}"));
}

#[test]
fn paths_are_traced_with_the_same_ground_truth() {
    let folder = with_models();
    folder.run("batch in -o out --bounces 2").exits(2, "--integrator path");
    for integrator in ["raster", "path"] {
        folder
            .run(&format!(
                "batch in/3.obj -o {integrator} --integrator {integrator} --aov depth {SMALL}"
            ))
            .exits(0, "");
    }
    let [raster, path] = ["raster", "path"].map(|name| folder.tree(format!("{name}/3.obj")));
    let differing = raster.keys().filter(|name| raster[*name] != path[*name]);
    assert!(differing.eq([Path::new("000.png")]));
}
