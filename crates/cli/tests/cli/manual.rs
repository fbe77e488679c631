//! The manual's links, and its samples of commands, shaders and scenes.
//!
//! Its Rust is compiled by `crates/compatibility`, and its Python is run by that module's tests.

use std::path::{Path, PathBuf};

use pyrolith::assets::{AlphaMode, Texture};
use pyrolith::graph::Program;
use pyrolith::render::Point;
use pyrolith::shader::Source;
use pyrolith::{
    Camera, HdrImage, Image, Material, MaterialShader, Mesh, Renderer, Scene, Settings, Transform,
    shapes,
};
use pyrolith_testing::{notice, with_device};

use crate::support::*;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let files =
        ["", "docs", "docs/formats"].into_iter().flat_map(|at| root().join(at).read_dir().unwrap());
    let paths = files.map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn samples(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let (page, opening) = (read(page), format!("{language}\n"));
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(&opening)).map(String::from).collect()
}

/// The anchor of a heading, as GitHub spells it.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let mut listed = Vec::new();
    for page in pages() {
        for rest in read(&page).split("](").skip(1) {
            let link = rest.split_once(')').unwrap().0;
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(target.exists() && (wanted.is_empty() || has_heading()), "{link} in {page:?}");
            // The page of formats lists those of each format.
            let is_index = page.ends_with("README.md") || page.ends_with("formats.md");
            listed.extend(is_index.then_some(target));
        }
    }
    let unlisted: Vec<_> = pages().into_iter().filter(|page| !listed.contains(page)).collect();
    assert_eq!(unlisted, [root().join("README.md")]);
}

/// A folder with a stand-in for each file that the manual names.
fn furnished() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("models")).unwrap();
    for name in ["model", "room", "product", "Duck", "models/Duck"] {
        folder.write(&format!("{name}.glb"), shapes::sphere(0.5).to_glb());
    }
    folder.write("capture.ply", include_bytes!("cases/splats/ball.ply"));
    folder.write(
        "capture.spz",
        include_bytes!("../../../assets/tests/formats/fixtures/splats/v4.spz"),
    );
    let grey = HdrImage::from_fn([8, 4], |_, _| [0.5, 0.5, 0.5, 1.0]);
    // The contents decide how an environment is read.
    grey.save(folder.path("grey.exr")).unwrap();
    std::fs::rename(folder.path("grey.exr"), folder.path("lightroom.hdr")).unwrap();
    folder
}

#[test]
fn every_command_runs() {
    let scripts = pages().into_iter().flat_map(|page| samples(page, "sh")).collect::<String>();
    let scripts = scripts.replace("\\\n", "").replace("./dev run", "pyrolith");
    let commands: Vec<_> =
        scripts.lines().filter_map(|line| line.strip_prefix("pyrolith")).collect();
    assert!(commands.len() > 5);
    for command in commands {
        let mut words: Vec<_> = command.split('#').next().unwrap().split_whitespace().collect();
        if !matches!(words[..], ["integrate" | "convert", ..]) {
            // Small enough for a software driver.
            for (option, value) in [("--size", "16x16"), ("--samples", "1")] {
                match words.iter().position(|&word| word == option) {
                    Some(at) => words[at + 1] = value,
                    None => words.extend([option, value]),
                }
            }
            words.push("--validate");
        }
        let outcome = furnished().run(&words.join(" "));
        if outcome.stderr.contains("Open Image Denoise") && outcome.code == Some(1) {
            notice("Open Image Denoise is not installed, so the manual's --denoise is not run");
        } else {
            assert_eq!(outcome.code, Some(0), "{command}: {}", outcome.stderr);
        }
    }
}

#[test]
fn the_scene_opens_whole() {
    let folder = furnished();
    folder.write("scene.json", &samples("docs/scenes.md", "json")[0]);
    let info = folder.run("info scene.json --json").exits(0, "").json();
    assert!(info["triangles"].as_u64() > Some(0), "{info}");
}

#[test]
fn the_shaders_draw() {
    let [fog, lace] = samples("docs/extending.md", "glsl").try_into().unwrap();
    let holes = Texture::new(Image::from_fn([1, 1], |_, _| [255; 4]));
    let shader = MaterialShader::from_text("lace.glsl", &lace).with("holes", holes);
    let material = Material::default().with_alpha_mode(AlphaMode::Mask(0.5)).with_shader(shader);
    let mut scene = Scene::new();
    scene.spawn(Transform::IDENTITY).with(Mesh::new(shapes::sphere(1.0), material));
    let (camera, mut settings) =
        (Camera::looking_at([0.0, 0.0, 3.0], [0.0; 3]), Settings::default());
    settings.samples = 1;
    with_device(|device| {
        let mut renderer = Renderer::new(device).unwrap();
        let fog = Program::from(Source::from_text("fog.comp", &fog));
        renderer.passes_mut().add(Point::AfterOpaque, move |frame| {
            frame.filter("fog", &fog, |_| 0.05f32);
            Ok(())
        });
        let image = renderer.render_linear(&scene, &camera, &settings, [16; 2]).unwrap();
        let [red, _, blue, _] = image.pixel(8, 8);
        assert!(red > 2.0 * blue && image.pixel(0, 0) == [1.0; 4], "{red} and {blue}");
    });
}

#[test]
fn the_architecture_quotes_the_renderer() {
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let source = squeezed(&read("crates/render/src/passes/gtao/mod.rs"));
    let quoted = squeezed(&samples("docs/architecture.md", "rust")[0]);
    assert!(source.contains(&quoted), "{quoted}");
}
