//! Welds the vertices that clustering has duplicated, since each cluster has its own copies.

use std::hash::{BuildHasher, Hash, Hasher};

use bytemuck::Pod;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Vertices;

pub(super) struct VertexRemap<'a> {
    pub vertices: &'a Vertices,
    /// For each vertex, the first vertex that is equal in every attribute.
    pub vertex_remap: Vec<u32>,
    /// For each vertex, the first vertex at the same position.
    pub position_remap: Vec<u32>,
    /// For the first vertex at each position, whether a UV seam passes there.
    pub is_seam: Vec<bool>,
}

impl<'a> VertexRemap<'a> {
    pub fn new(vertices: &'a Vertices) -> Self {
        let count = vertices.positions.len();
        let vertex_remap = Vec::with_capacity(count);
        let position_remap = Vec::with_capacity(count);
        let mut remap =
            Self { vertices, vertex_remap, position_remap, is_seam: vec![false; count] };
        let mut by_position = FxHashMap::with_capacity_and_hasher(count, FxBuildHasher);
        // Most positions have one distinct vertex. The others are found by a hash of their
        // attributes.
        let mut others = FxHashMap::default();
        for (vertex, position) in (0..).zip(&vertices.positions) {
            // Adding zero makes -0 and 0 the same.
            let place =
                *by_position.entry((position + 0.0).to_array().map(f32::to_bits)).or_insert(vertex);
            let is_same = |other| attributes(vertices, other).eq(attributes(vertices, vertex));
            let representative = if place == vertex || is_same(place) {
                place
            } else {
                let mut hasher = FxBuildHasher.build_hasher();
                attributes(vertices, vertex).for_each(|bytes| bytes.hash(&mut hasher));
                let jumps = |set: &Vec<_>| set[place as usize] != set[vertex as usize];
                remap.is_seam[place as usize] |= vertices.uv_sets.iter().any(jumps);
                let known = *others.entry((place, hasher.finish())).or_insert(vertex);
                if is_same(known) { known } else { vertex }
            };
            remap.vertex_remap.push(representative);
            remap.position_remap.push(place);
        }
        remap
    }
}

fn attributes(vertices: &Vertices, vertex: u32) -> impl Iterator<Item = &[u8]> {
    fn bytes<T: Pod>(values: &[T], vertex: u32) -> &[u8] {
        values.get(vertex as usize).map_or(&[], bytemuck::bytes_of)
    }
    let Vertices { normals, tangents, colors, uv_sets, .. } = vertices;
    let single = [bytes(normals, vertex), bytes(tangents, vertex), bytes(colors, vertex)];
    single.into_iter().chain(uv_sets.iter().map(move |set| bytes(set, vertex)))
}
