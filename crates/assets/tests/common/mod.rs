//! Builds small glTF files.

use pyrolith_assets::{LoadOptions, Model, Result};
use pyrolith_testing::Gltf;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Fixture(Gltf);

impl Fixture {
    /// One node with a unit square that faces +Z, as a fan, in a material that says nothing.
    pub fn square() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {}, "mode": 6, "material": 0}]}],
            "materials": [{}],
            "textures": [{"source": 0}],
            "images": [{"uri": "image.png"}],
            "accessors": [],
            "bufferViews": [],
        });
        let corners = [[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]];
        Self(json.into()).with_floats("/meshes/0/primitives/0/attributes/POSITION", &corners)
    }

    pub fn with(self, pointer: &str, value: Value) -> Self {
        Self(self.0.with(pointer, value))
    }

    pub fn with_floats<const N: usize>(self, pointer: &str, values: &[[f32; N]]) -> Self {
        self.with_accessor(pointer, 5126, values)
    }

    pub fn with_accessor<T: bytemuck::Pod, const N: usize>(
        self,
        pointer: &str,
        component_type: u32,
        values: &[[T; N]],
    ) -> Self {
        Self(self.0.with_accessor(pointer, component_type, values))
    }

    pub fn load(self) -> Result<Model> {
        self.load_with(&LoadOptions::default())
    }

    pub fn load_with(self, options: &LoadOptions) -> Result<Model> {
        self.load_by(|path| Model::load_with(path, options))
    }

    pub fn load_by(self, load: impl Fn(std::path::PathBuf) -> Result<Model>) -> Result<Model> {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        pyrolith_assets::Image::from_fn([1, 1], |_, _| [255; 4]).save(path("image.png")).unwrap();
        self.0.write(&path("model.gltf"));
        load(path("model.gltf"))
    }

    #[track_caller]
    pub fn assert_refused(self, expected: &str) {
        let message = self.load().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
