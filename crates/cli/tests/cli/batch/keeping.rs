//! The files that a batch must leave alone, and the failures that it must report.

use std::fs;

use serde_json::json;

use crate::support::*;

const TALL: &str = "v 0 0 0\nv 1 0 0\nv 0 3 0\nf 1 2 3\n";
const WIDE: &str = "v 0 0 0\nv 3 0 0\nv 0 1 0\nf 1 2 3\n";

fn names(folder: &Folder, manifest: &str) -> Vec<String> {
    let lines = folder.json_lines(manifest);
    lines.iter().map(|line| line["input"].as_str().unwrap().into()).collect()
}

#[test]
fn old_outputs_go_only_when_whole_new_ones_replace_them() {
    let folder = Folder::new();
    folder.write("in/m.obj", TALL);
    folder.batch("in -o out --aov depth").skips(0);
    let old = folder.tree("out/m.obj");

    folder.write("in/m.obj", format!("# changed\n{WIDE}"));
    folder.batch("in -o out --aov depth --gpu absent").exits(1, "no suitable Vulkan device");
    assert_same_files(&folder.tree("out/m.obj"), &old);

    folder.write("in/m.obj", "f 1 2 3");
    folder.batch("in -o out --aov depth").exits(1, "1 of 1");
    assert_same_files(&folder.tree("out/m.obj"), &old);
    assert_eq!(folder.json_lines("out/manifest.jsonl")[0]["old_outputs"][0], "m.obj/000.png");

    folder.write("in/m.obj", WIDE);
    folder.batch("in -o out --aov depth").skips(0);
    assert!(folder.tree("out/m.obj") != old);
}

#[test]
fn a_namesake_is_refused_and_a_data_set_that_was_moved_resumes() {
    let folder = Folder::new();
    folder.write("chair/models/m.obj", TALL);
    folder.write("table/models/m.obj", WIDE);
    folder.write("lamps/m.obj", format!("# a lamp\n{WIDE}"));
    folder.batch("chair/models -o out").skips(0);
    let chair = folder.tree("out");
    for second in ["table/models", "lamps --shard 0/1", "table/models --shard 0/1"] {
        folder.batch(&format!("{second} -o out")).exits(2, "would replace the outputs of another");
        assert_same_files(&folder.tree("out"), &chair);
    }

    folder.rename("chair", "seats");
    folder.batch("seats/models -o out").skips(1);
    // A copy has other times and inodes, as on another machine.
    folder.write("copy/all/m.obj", TALL);
    folder.rename("out", "data");
    folder.batch("copy/all -o data").skips(1);
}

#[test]
fn a_namesake_is_refused_though_the_first_is_gone_and_its_neighbours_are_alike() {
    let folder = Folder::new();
    for (place, text) in [("chair", TALL), ("table", WIDE)] {
        folder.write(&format!("{place}/models/m.obj"), text);
        for neighbour in ["floor", "wall", "roof"] {
            folder.write(&format!("{place}/models/{neighbour}.obj"), WIDE);
        }
    }
    folder.batch("chair/models -o out").skips(0);
    folder.rename("chair", "done");
    folder.batch("table/models -o out").exits(2, "would replace the outputs of another");
}

#[test]
fn only_what_a_batch_wrote_is_replaced_or_removed() {
    let folder = Folder::new();
    folder.write("in/a.obj", TALL);
    folder.write("in/m.obj", TALL);
    let foreign = ["out/.partial/draft", "out/m.obj/transforms.json", "out/a.obj/001.png"];
    foreign.iter().for_each(|name| folder.write(name, "mine"));
    let batch = |options: &str| folder.batch(&format!("in -o out --aov id {options}"));
    batch("").exits(1, "transforms.json\", which a batch did not write");

    let added = r#","split":"train","serial":123456789012345678901234567890}"#;
    let manifest = folder.text("out/manifest.jsonl").replacen("}\n", &format!("{added}\n"), 1);
    folder.write("out/manifest.jsonl", manifest);
    folder.write("in/a.obj", WIDE);
    batch("").exits(1, "1 of 2");
    let lines = folder.json_lines("out/manifest.jsonl");
    assert_eq!((&lines[0]["split"], &lines[0]["status"]), (&json!("train"), &json!("ok")));
    assert!(folder.text("out/manifest.jsonl").contains(":123456789012345678901234567890"));
    assert!(foreign.iter().all(|name| folder.text(name) == "mine"));

    // A file that a user has edited is never replaced.
    fs::remove_file(folder.path(foreign[1])).unwrap();
    batch("--retry-failed").skips(1);
    folder.write(foreign[1], "{\"aabb_scale\": 4}");
    folder.write("in/m.obj", WIDE);
    batch("").exits(1, "edited since");
    assert_eq!(folder.json(foreign[1]), json!({"aabb_scale": 4}));
}

#[test]
fn an_input_with_no_line_takes_over_its_own_outputs_and_no_others() {
    let folder = Folder::new();
    folder.write("in/a.obj", TALL);
    folder.batch("in -o out").skips(0);
    folder.write("out/manifest.jsonl", "");
    folder.batch("in -o out").skips(0);

    let mine = pyrolith::Image::from_fn([16, 16], |x, _| [x as u8; 4]).to_png();
    folder.write("in/b.obj", WIDE);
    folder.write("out/b.obj/000.png", &mine);
    folder.batch("in -o out").exits(1, "which a batch did not write");
    assert_eq!(fs::read(folder.path("out/b.obj/000.png")).unwrap(), mine);
}

#[test]
fn names_stay_when_a_list_gains_a_path_from_another_folder() {
    let folder = Folder::new();
    for name in ["data/chairs/a.obj", "data/chairs/b.obj", "data/tables/a.obj"] {
        folder.write(name, TALL);
    }
    folder.write("list.txt", "data/chairs/a.obj\ndata/chairs/b.obj\n");
    folder.batch("--list list.txt -o out").skips(0);
    folder.write("list.txt", folder.text("list.txt") + "data/tables/a.obj\n");
    folder.batch("--list list.txt -o out").skips(2);
    assert_eq!(names(&folder, "out/manifest.jsonl"), ["a.obj", "b.obj", "tables/a.obj"]);
}

#[test]
fn shards_that_run_in_turn_agree_on_the_names_of_new_inputs() {
    let (folder, mut list) = (Folder::new(), String::from("x/a/m.obj\n"));
    folder.write("x/a/m.obj", TALL);
    folder.batch("x/a/m.obj -o out").skips(0);
    for name in
        (1..=4).flat_map(|number| [format!("y/z{number}.obj"), format!("x/b/q{number}.obj")])
    {
        folder.write(&name, WIDE);
        list += &format!("{name}\n");
    }
    folder.write("list.txt", list);
    for index in 0..4 {
        folder.batch(&format!("--list list.txt -o out --shard {index}/4")).exits(0, "");
    }
    folder.batch("--list list.txt -o out").skips(9);
}

#[test]
fn a_renamed_input_is_listed_once_and_a_removed_one_keeps_its_outputs() {
    let folder = Folder::new();
    folder.write("in/old.obj", TALL);
    folder.write("in/removed.obj", WIDE);
    folder.batch("in -o out").skips(0);
    folder.rename("in/old.obj", "in/new.obj");
    fs::remove_file(folder.path("in/removed.obj")).unwrap();
    folder.batch("in -o out").exits(0, "");
    assert_eq!(names(&folder, "out/manifest.jsonl"), ["new.obj", "removed.obj"]);
    // Some tools rename by copying.
    folder.write("in/copy.obj", TALL);
    fs::remove_file(folder.path("in/new.obj")).unwrap();
    folder.batch("in -o out").exits(0, "");
    assert_eq!(names(&folder, "out/manifest.jsonl"), ["copy.obj", "removed.obj"]);
    assert!(
        !folder.path("out/old.obj").exists() && folder.path("out/removed.obj/000.png").exists()
    );
}

#[test]
fn the_summary_counts_warnings_and_the_models_that_were_skipped() {
    let folder = Folder::new();
    folder.write("in/sound.obj", TALL);
    folder.write("in/bare.obj", TRIANGLE);
    for name in ["in/a.abc", "in/deep/b.ABC", "in/c.step", "in/notes.txt", "in/package.xml"] {
        folder.write(name, "");
    }
    for earlier in [0, 2] {
        let summary = folder.batch("in -o out").skips(earlier).stdout;
        let parts = ["3 skipped", "2 .abc, 1 .step", "1 warning, for 1 input"];
        assert!(parts.iter().all(|part| summary.contains(part)), "{summary}");
    }
}
