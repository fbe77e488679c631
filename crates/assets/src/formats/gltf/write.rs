//! Writes one geometry as a GLB file.

use bytemuck::Pod;
use serde_json::{Map, Value, json};

use crate::{Bounds, Geometry, Topology};

const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;

impl Geometry {
    /// The bytes of a GLB file with this geometry as its only primitive, in the default material.
    pub fn to_glb(&self) -> Vec<u8> {
        let mut document = json!({"asset": {"version": "2.0", "generator": "Pyrolith"}});
        let mut data = Data::default();
        if !self.clusters().is_empty() {
            document["meshes"] = json!([{"primitives": [primitive(self, &mut data)]}]);
            document["nodes"] = json!([{"mesh": 0}]);
            document["scenes"] = json!([{"nodes": [0]}]);
            document["buffers"] = json!([{"byteLength": data.bytes.len()}]);
            document["accessors"] = data.accessors.into();
            document["bufferViews"] = data.views.into();
        }
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = |bytes: usize| (bytes as u32).to_le_bytes();
        let chunk = |kind: &[u8], bytes: &[u8]| match bytes {
            [] => Vec::new(),
            _ => [&length(bytes.len()), kind, bytes].concat(),
        };
        let chunks = [chunk(b"JSON", &text), chunk(b"BIN\0", &data.bytes)].concat();
        [b"glTF\x02\0\0\0", &length(12 + chunks.len())[..], &chunks].concat()
    }
}

fn primitive(geometry: &Geometry, data: &mut Data) -> Value {
    let vertices = geometry.vertices();
    let mut attributes = Map::new();
    let mut add =
        |name: String, accessor: Option<Value>| attributes.extend(accessor.map(|a| (name, a)));
    add("POSITION".into(), data.positions(&vertices.positions));
    add("NORMAL".into(), data.add(&vertices.normals, "VEC3", FLOAT));
    add("TANGENT".into(), data.add(&vertices.tangents, "VEC4", FLOAT));
    add("COLOR_0".into(), data.add(&vertices.colors, "VEC4", FLOAT));
    for (set, uvs) in vertices.uv_sets.iter().enumerate() {
        add(format!("TEXCOORD_{set}"), data.add(uvs, "VEC2", FLOAT));
    }
    for (set, (joints, weights)) in
        vertices.joint_sets.iter().zip(&vertices.weight_sets).enumerate()
    {
        add(format!("JOINTS_{set}"), data.add(joints, "VEC4", UNSIGNED_SHORT));
        add(format!("WEIGHTS_{set}"), data.add(weights, "VEC4", FLOAT));
    }
    // A line or a point is stored as two triangles, so only some corners of every second one are
    // kept.
    let (mode, corners, step) = match geometry.topology() {
        Topology::Points => (0, &[0][..], 2),
        Topology::Lines => (1, &[0, 2][..], 2),
        Topology::Triangles => (4, &[0, 1, 2][..], 1),
    };
    let mut indices = Vec::new();
    for cluster in geometry.clusters() {
        for triangle in geometry.local_triangles()[cluster.triangles()].iter().step_by(step) {
            let first = cluster.vertices().start as u32;
            indices.extend(corners.iter().map(|&corner| first + u32::from(triangle[corner])));
        }
    }
    let indices = data.add(&indices, "SCALAR", UNSIGNED_INT);
    let mut primitive = json!({"attributes": attributes, "indices": indices, "mode": mode});
    if !vertices.morph_targets.is_empty() {
        let targets = vertices.morph_targets.iter().map(|target| {
            let accessors = [
                ("POSITION", data.positions(&target.positions)),
                ("NORMAL", data.add(&target.normals, "VEC3", FLOAT)),
                ("TANGENT", data.add(&target.tangents, "VEC3", FLOAT)),
            ];
            Value::from_iter(accessors.into_iter().filter_map(|(name, at)| Some((name, at?))))
        });
        primitive["targets"] = targets.collect();
    }
    primitive
}

#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Data {
    /// Adds an accessor and returns its index, unless there are no values.
    fn add<T: Pod>(&mut self, values: &[T], kind: &str, component: u32) -> Option<Value> {
        values.first()?;
        let index = self.accessors.len();
        let offset = self.bytes.len();
        let length = size_of_val(values);
        self.views.push(json!({"buffer": 0, "byteOffset": offset, "byteLength": length}));
        self.accessors.push(
            json!({"bufferView": index, "count": values.len(), "type": kind, "componentType": component}),
        );
        self.bytes.extend_from_slice(bytemuck::cast_slice(values));
        Some(index.into())
    }

    /// Adds an accessor of positions, with the bounds that glTF demands.
    fn positions(&mut self, positions: &[glam::Vec3]) -> Option<Value> {
        let index = self.add(positions, "VEC3", FLOAT)?;
        let bounds = Bounds::of(positions.iter().copied());
        let accessor = self.accessors.last_mut()?;
        accessor["min"] = json!(bounds.min);
        accessor["max"] = json!(bounds.max);
        Some(index)
    }
}
