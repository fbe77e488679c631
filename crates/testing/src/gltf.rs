//! Builds small glTF files.

use std::path::Path;

use serde_json::{Value, json};

/// A glTF document, and the bytes of the accessors that were added to it.
#[derive(Clone, Debug)]
pub struct Gltf {
    json: Value,
    binary: Vec<u8>,
}

impl From<Value> for Gltf {
    fn from(json: Value) -> Self {
        Self { json, binary: Vec::new() }
    }
}

impl Gltf {
    /// Sets what `pointer` names, making any objects and lists on the way.
    #[must_use]
    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        let place = pointer.split('/').skip(1).fold(&mut self.json, |parent, key| {
            let Ok(index) = key.parse::<usize>() else { return &mut parent[key] };
            let mut items = parent.as_array().cloned().unwrap_or_default();
            items.resize(items.len().max(index + 1), Value::Null);
            *parent = items.into();
            &mut parent[index]
        });
        *place = value;
        self
    }

    /// Adds an accessor of floats, and puts its index at `pointer`.
    #[must_use]
    pub fn with_floats<const N: usize>(self, pointer: &str, values: &[[f32; N]]) -> Self {
        self.with_accessor(pointer, 5126, values)
    }

    /// As [`with_floats`](Self::with_floats), for any type of component.
    #[must_use]
    pub fn with_accessor<T: bytemuck::Pod, const N: usize>(
        mut self,
        pointer: &str,
        component_type: u32,
        values: &[[T; N]],
    ) -> Self {
        let bytes: &[u8] = bytemuck::cast_slice(values.as_flattened());
        let index = self.json["accessors"].as_array().map_or(0, Vec::len);
        let shape = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        let accessor = json!({"bufferView": index, "componentType": component_type, "count": values.len(), "type": shape});
        self.binary.extend(bytes);
        self.with(&format!("/bufferViews/{index}"), view)
            .with(&format!("/accessors/{index}"), accessor)
            .with(pointer, index.into())
    }

    /// Writes the document, with `data.bin` beside it.
    pub fn write(&self, path: &Path) {
        std::fs::write(path.with_file_name("data.bin"), &self.binary).unwrap();
        let buffer = json!({"uri": "data.bin", "byteLength": self.binary.len()});
        std::fs::write(path, self.clone().with("/buffers/0", buffer).json.to_string()).unwrap();
    }
}
