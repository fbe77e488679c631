//! Runs the command in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pyrolith::Image;
use serde_json::{Value, json};

/// The options for a picture that a software driver makes quickly.
pub const QUICK: &str = "--samples 1 --shadows off --ao off --validate";
/// A triangle, in a material that `m.mtl` may define.
pub const TRIANGLE: &str =
    "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n";

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// A new folder that holds `model.gltf`: two glowing triangles, and two cameras.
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

    /// Writes a file, and creates the folders above it.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_image(&self, name: &str, [red, green, blue]: [u8; 3]) {
        self.write(name, Image::from_fn([2, 2], |_, _| [red, green, blue, 255]).to_png());
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        self.text(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The values of an `.npy` file.
    pub fn array<T: bytemuck::Pod>(&self, name: &str) -> Vec<T> {
        let file = fs::read(self.path(name)).unwrap();
        let values = &file[10 + usize::from(u16::from_le_bytes([file[8], file[9]]))..];
        values.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    /// Every file below a folder, hidden ones too.
    pub fn tree(&self, name: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
        let (name, mut files) = (name.as_ref(), BTreeMap::new());
        for entry in self.0.path().join(name).read_dir().unwrap().map(Result::unwrap) {
            let own = PathBuf::from(entry.file_name());
            if let Ok(bytes) = fs::read(entry.path()) {
                files.insert(own, bytes);
            } else {
                let below = self.tree(name.join(&own)).into_iter();
                files.extend(below.map(|(path, bytes)| (own.join(path), bytes)));
            }
        }
        files
    }

    /// The command, with no display. `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pyrolith"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        run(&mut self.command(arguments))
    }

    /// Runs `batch` for tiny, unlit pictures.
    pub fn batch(&self, arguments: &str) -> Outcome {
        run(&mut self.batch_command(arguments))
    }

    pub fn batch_command(&self, arguments: &str) -> Command {
        self.command(&format!(
            "batch {arguments} -j 1 --size 16x16 --debug-view base-color {QUICK}"
        ))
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

    /// Asserts that a batch has succeeded, and found `count` of its inputs done.
    #[track_caller]
    pub fn skips(self, count: usize) -> Self {
        let saying = format!(". {count} were done earlier");
        assert!(self.stdout.contains(&saying), "{}{}", self.stdout, self.stderr);
        self.exits(0, "")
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

#[track_caller]
pub fn assert_same_files(a: &BTreeMap<PathBuf, Vec<u8>>, b: &BTreeMap<PathBuf, Vec<u8>>) {
    assert_eq!(Vec::from_iter(a.keys()), Vec::from_iter(b.keys()));
    for (path, bytes) in a {
        let [a, b] = [bytes, &b[path]].map(|bytes| bytes.escape_ascii().to_string());
        assert_eq!(a, b, "{path:?}");
    }
}

/// Writes `scene.json` to the folder `place`: a triangle, whose shader takes its `TINT` from `include`.
pub fn write_shaded_scene(folder: &Folder, place: &str, include: &str) {
    let source = format!(
        "#include \"{include}\"\nvoid surface(Spot spot, inout Surface s) {{ s.base_color = TINT; }}"
    );
    folder.write(&format!("{place}/shader.glsl"), source);
    folder.write(&format!("{place}/m.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let scene = json!({
        "version": 1,
        "entities": [
            {"id": "1", "model": {"path": "m.obj"}},
            {"id": "1/0", "material_override": {"all": {"key": "shaded"}}},
        ],
        "materials": {"shaded": {"shader": {"path": "shader.glsl"}}},
    });
    folder.write(&format!("{place}/scene.json"), scene.to_string());
}
