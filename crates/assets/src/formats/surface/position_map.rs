//! A vertex for each of the positions that some of a mesh's faces use.

use rustc_hash::FxHashMap;

/// How many unused entries an array may have for each face, before a hash map is the cheaper.
const MAX_ENTRIES_PER_FACE: usize = 16;

/// Neighbouring faces mostly use neighbouring positions, and then an array serves.
pub(super) enum PositionMap {
    Dense { first: u32, vertices: Vec<Option<u32>> },
    Sparse(FxHashMap<u32, Option<u32>>),
}

impl PositionMap {
    /// An empty map for `faces`. `starts` has the place of each face's first corner.
    pub fn new(corners: &[u32], faces: &[u32], starts: &[u32]) -> Self {
        let (mut first, mut last) = (u32::MAX, 0);
        for &face in faces {
            let [start, end] = [face, face + 1].map(|face| starts[face as usize] as usize);
            for &position in &corners[start..end] {
                (first, last) = (first.min(position), last.max(position));
            }
        }
        let span = last.saturating_sub(first) as usize + 1;
        if span <= MAX_ENTRIES_PER_FACE * faces.len() {
            Self::Dense { first, vertices: vec![None; span] }
        } else {
            Self::Sparse(FxHashMap::with_capacity_and_hasher(faces.len(), Default::default()))
        }
    }

    #[inline]
    pub fn entry(&mut self, position: u32) -> &mut Option<u32> {
        match self {
            Self::Dense { first, vertices } => &mut vertices[(position - *first) as usize],
            Self::Sparse(vertices) => vertices.entry(position).or_default(),
        }
    }
}
