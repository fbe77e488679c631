//! Runs the command in a folder of its own.

use std::path::PathBuf;
use std::process::Command;

use pyrolith::Image;
use serde_json::{Value, json};

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// It holds `model.gltf`: two glowing triangles, and two cameras.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let corners = [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
        let model = json!({
            "asset": {"version": "2.0"},
            "nodes": [
                {"mesh": 0},
                {"mesh": 0, "translation": [2, 0, 0], "scale": [1, 2, 1]},
                {"camera": 0, "translation": [0.25, 0.25, 1]},
                {"camera": 1, "translation": [50, 0, 1]},
            ],
            "cameras": [
                {"name": "close", "type": "perspective", "perspective": {"yfov": 0.1, "znear": 0.1}},
                {"name": "a\u{1b}[2Jway", "type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}},
            ],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
            "materials": [{"emissiveFactor": [1, 0, 0], "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
            "textures": [{"source": 0}],
            "images": [{"uri": "texture.png"}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "buffers": [{"byteLength": 36, "uri": "model.bin"}],
        });
        folder.write("model.gltf", model.to_string());
        folder.write("model.bin", corners.map(f32::to_le_bytes).as_flattened());
        Image::from_fn([2, 2], |_, _| [0, 0, 0, 255]).save(folder.path("texture.png")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// With no display. `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pyrolith"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        run(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn render(&self, file: impl AsRef<std::ffi::OsStr>, options: &str) -> Image {
        run(self.command(&format!("render --validate -o out.png {options}")).arg(file))
            .exits(0, "using ");
        Image::load(self.path("out.png")).unwrap()
    }
}

pub fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code(), stdout, stderr }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32, saying: &str) -> Self {
        assert!(
            self.code == Some(code) && self.stderr.contains(saying),
            "{:?}: {}",
            self.code,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The share of pixels in which `holds` is true.
pub fn share(image: &Image, holds: impl Fn([u8; 4]) -> bool) -> f64 {
    image.pixels().iter().filter(|&&pixel| holds(pixel)).count() as f64
        / image.pixels().len() as f64
}

/// The share of pixels in which no channel differs by more than `levels`.
pub fn agreement(a: &Image, b: &Image, levels: u8) -> f64 {
    assert_eq!(a.size(), b.size());
    let close = |(a, b): &(&[u8; 4], &[u8; 4])| (0..4).all(|i| a[i].abs_diff(b[i]) <= levels);
    a.pixels().iter().zip(b.pixels()).filter(close).count() as f64 / a.pixels().len() as f64
}
