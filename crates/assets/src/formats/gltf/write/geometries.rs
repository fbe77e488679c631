//! The part of a primitive that its geometry gives: attributes, indices and morph targets.

use bytemuck::Pod;
use serde_json::{Map, Value, json};

use super::buffer::{Buffer, Usage};
use crate::formats::gltf::CLUSTERED;
use crate::{MorphTarget, Topology, Vertices};

/// A primitive with no material. A morph target that moves nothing is empty, which glTF forbids.
pub(super) fn write(
    topology: Topology,
    vertices: &Vertices,
    indices: &[u32],
    buffer: &mut Buffer,
) -> Value {
    let mut primitive = json!({"attributes": attributes(vertices, buffer)});
    let count = vertices.positions.len();
    if !indices.iter().copied().eq(0..count as u32) {
        primitive["indices"] = write_indices(indices, count, buffer).into();
    }
    match topology {
        Topology::Points => primitive["mode"] = 0.into(),
        Topology::Lines => primitive["mode"] = 1.into(),
        Topology::Triangles => primitive["extras"] = json!({CLUSTERED: true}),
    }
    if !vertices.morph_targets.is_empty() {
        let targets = vertices.morph_targets.iter();
        primitive["targets"] = targets.map(|each| morph_target(each, vertices, buffer)).collect();
    }
    primitive
}

fn write_indices(indices: &[u32], vertex_count: usize, buffer: &mut Buffer) -> usize {
    // The largest value of a type restarts a strip, and may not be an index.
    if vertex_count > usize::from(u16::MAX) {
        return buffer.add(indices, 1, Usage::Indices);
    }
    let short: Vec<_> = indices.iter().map(|&index| index as u16).collect();
    buffer.add(&short, 1, Usage::Indices)
}

fn attributes(vertices: &Vertices, buffer: &mut Buffer) -> Map<String, Value> {
    let mut attributes = Attributes::with_positions(&vertices.positions, buffer);
    attributes.add("NORMAL", &vertices.normals);
    attributes.add("TANGENT", &vertices.tangents);
    attributes.add("COLOR_0", &vertices.colors);
    for (set, uvs) in vertices.uv_sets.iter().enumerate() {
        attributes.add(&format!("TEXCOORD_{set}"), uvs);
    }
    for (set, weights) in vertices.weight_sets.iter().enumerate() {
        attributes.add(&format!("WEIGHTS_{set}"), weights);
    }
    for (set, joints) in vertices.joint_sets.iter().enumerate() {
        let accessor = attributes.buffer.add(joints.as_flattened(), 4, Usage::Vertices);
        attributes.json.insert(format!("JOINTS_{set}"), accessor.into());
    }
    attributes.json
}

/// A morph target, for only the attributes that `base` has.
fn morph_target(target: &MorphTarget, base: &Vertices, buffer: &mut Buffer) -> Map<String, Value> {
    let mut attributes = Attributes::with_positions(&target.positions, buffer);
    if !base.normals.is_empty() {
        attributes.add("NORMAL", &target.normals);
    }
    if !base.tangents.is_empty() {
        attributes.add("TANGENT", &target.tangents);
    }
    if !base.colors.is_empty() {
        attributes.add("COLOR_0", &target.colors);
    }
    for (set, uvs) in target.uv_sets.iter().take(base.uv_sets.len()).enumerate() {
        attributes.add(&format!("TEXCOORD_{set}"), uvs);
    }
    attributes.json
}

struct Attributes<'a> {
    json: Map<String, Value>,
    buffer: &'a mut Buffer,
}

impl<'a> Attributes<'a> {
    fn with_positions(positions: &[glam::Vec3], buffer: &'a mut Buffer) -> Self {
        let mut json = Map::new();
        if !positions.is_empty() {
            json.insert("POSITION".into(), buffer.add_positions(positions).into());
        }
        Self { json, buffer }
    }

    /// Adds an attribute of floats, unless it is empty.
    fn add<T: Pod>(&mut self, name: &str, vectors: &[T]) {
        if !vectors.is_empty() {
            self.json.insert(name.into(), self.buffer.add_vectors(vectors).into());
        }
    }
}
