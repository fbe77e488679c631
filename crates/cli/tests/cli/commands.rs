//! `render`, `info` and `bench`, and no command at all.

use pyrolith::Image;
use serde_json::json;

use crate::support::*;

#[test]
fn info_describes_a_file_with_no_gpu() {
    let folder = Folder::new();
    let mut info = folder.command("info model.gltf --json");
    let report = run(info.env("VK_DRIVER_FILES", "none.json")).exits(0, "").json();
    assert_eq!(
        [&report["triangles"], &report["meshes"], &report["materials"], &report["textures"]],
        [2, 1, 1, 1]
    );
    assert_eq!(report["bounds"], json!({"min": [0.0, 0.0, 0.0], "max": [3.0, 2.0, 0.0]}));
    assert_eq!(report["cameras"][0]["name"], "close");
    assert_eq!(report["animations"], json!([]));
    let warning = "a textured mesh has no texture coordinates, and shows one texel";
    assert_eq!(report["warnings"], json!([warning]));
    assert!(folder.run("info model.gltf").stdout.contains(r#"1: "a\u{1b}[2Jway""#));
}

#[test]
fn the_camera_is_the_first_that_is_given() {
    let folder = Folder::new();
    let covered = |options: &str| {
        let options = format!("--size 32x32 --samples 1 --background transparent {options}");
        share(&folder.render("model.gltf", &options), |pixel| pixel[3] > 0)
    };
    assert_eq!(covered(""), 1.0);
    assert!((0.05..0.5).contains(&covered("--azimuth -20")));
    assert_eq!(covered("--azimuth -20 --camera 1"), 0.0);
    assert_eq!(covered("--camera 1 --eye 2.2,0.5,0.1 --target=2.2,0.5,-1"), 1.0);
    assert_eq!(covered("--normalize --eye -0.4,-0.25,0.05 --target -0.4,-0.25,0"), 1.0);
}

#[test]
fn bad_files_exit_1_and_wrong_calls_exit_2_with_nothing_written() {
    let folder = Folder::new();
    folder.write("cut.glb", b"glTF\x02\0\0\0\xFF\0\0\0");
    folder.write("out.png", "precious");
    for command in ["info", "render -o out.png", "bench"] {
        folder.run(&format!("{command} gone.glb")).exits(1, "cannot read \"gone.glb\"");
        folder
            .run(&format!("{command} cut.glb"))
            .exits(1, "\"cut.glb\" is broken: it is truncated");
    }
    folder.run("render model.gltf -o out.png --camera far").exits(1, "0 [\"close\"]");
    folder
        .run("render model.gltf -o no/out.png --size 4x4")
        .exits(1, "cannot write \"no/out.png\"");
    folder.run("render model.gltf -o ./texture.png").exits(2, "would overwrite the input");
    for wrong in
        ["--size 0x4", "--fov 180", "--eye 1,2", "--eye 1,1,1 --target 1,1,1", "--exposure nan"]
    {
        folder.run(&format!("render model.gltf -o out.png {wrong}")).exits(2, "error: ");
    }
    assert_eq!(std::fs::read(folder.path("out.png")).unwrap(), b"precious");
}

#[test]
fn a_missing_texture_is_a_warning() {
    let folder = Folder::new();
    std::fs::remove_file(folder.path("texture.png")).unwrap();
    folder.run("render model.gltf -o out.png --size 8x8 --validate").exits(0, "texture.png");
}

#[test]
fn with_no_display_the_built_in_scene_goes_to_a_file() {
    let folder = Folder::new();
    folder.run("view").exits(1, "no display");
    folder.run("--size 160x90 --samples 2 --validate").exits(0, "the picture is in pyrolith.png");
    let image = Image::load(folder.path("pyrolith.png")).unwrap();
    assert!(share(&image, |[r, _, b, _]| r > b.saturating_add(60)) > 0.01, "no gold");

    folder
        .run("render -o checked.png --size 160x90 --samples 2 --validate --check-graph")
        .exits(0, "");
    assert_eq!(Image::load(folder.path("checked.png")).unwrap(), image);
}

#[test]
fn bench_reports_its_measures_and_ends_at_the_same_view() {
    let folder = Folder::new();
    let last_frame = |options: &str| {
        let fixed = "--json --frames 9 --size 64x64 --samples 1 --env none --ao off --bloom off --shadows off";
        let arguments =
            format!("bench model.gltf {fixed} --azimuth 0 --validate -o last.png {options}");
        let report = folder.run(&arguments).exits(0, "").json();
        for key in ["frame_ms", "p95_ms", "cpu_ms", "device_s", "first_image_s", "gpu_memory_mib"] {
            assert!(report[key].as_f64().unwrap() > 0.0, "{key}");
        }
        assert!(report["passes"]["shade"].is_number() && report["adapter"].is_string());
        Image::load(folder.path("last.png")).unwrap()
    };
    assert_eq!(last_frame("--orbit"), last_frame("--orbit"));
    assert_ne!(last_frame("--orbit"), last_frame(""));
}

#[test]
fn integrating_installs_pages_completions_and_a_thumbnailer_that_works() {
    let folder = Folder::new();
    let written = folder.run("integrate local").exits(0, "").stdout;
    assert!(written.lines().all(|path| folder.path(path).is_file()));
    let read = |name| std::fs::read_to_string(folder.path("local/share").join(name)).unwrap();
    assert!(read("man/man1/pyrolith.1").contains("render"));
    assert!(read("man/man1/pyrolith-batch.1").contains(r"\-\-retry\-failed"));
    let script = folder.run("completions bash").exits(0, "").stdout;
    assert_eq!(read("bash-completion/completions/pyrolith"), script);
    let ask = r#"COMP_WORDS=(pyrolith render --integ) COMP_CWORD=2; _pyrolith pyrolith --integ render; echo "$COMPREPLY""#;
    folder.write("ask.sh", format!("{script}\n{ask}"));
    let answer = run(std::process::Command::new("bash").arg(folder.path("ask.sh")));
    assert_eq!(answer.stdout, "--integrator\n");

    let thumbnailer = read("thumbnailers/pyrolith.thumbnailer");
    let call = thumbnailer.lines().find_map(|line| line.strip_prefix("Exec=pyrolith ")).unwrap();
    let call = call.replace("%i", "model.gltf").replace("%o", "small.png").replace("%s", "32");
    folder.run(&format!("{call} --validate")).exits(0, "");
    let image = Image::load(folder.path("small.png")).unwrap();
    assert!(image.size() == [32; 2] && (0.02..0.9).contains(&share(&image, |pixel| pixel[3] > 0)));
}
