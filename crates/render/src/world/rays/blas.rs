//! Bottom-level acceleration structures. The CPU builds their trees, and a pass fits their boxes.

use bytemuck::Zeroable;
use glam::Vec3;
use pyrolith_assets::internal::{Bvh, BvhChild};
use pyrolith_assets::{Bounds, Geometry};
use pyrolith_gpu::{Buffer, BufferAddress, Memory};

use crate::Result;
use crate::resident::ImmediateContext;
use crate::shaders::{BVH_COUNT_SHIFT, BVH_LEAF, BVH_MAX_DEPTH, BvhNode, BvhTriangle, NONE};

const MAX_LEAF_TRIANGLES: usize = 2;
/// A tree is sent in parts of this many nodes or triangles, so that it is never twice in memory.
const UPLOAD_PART: usize = 1 << 14;

const _: () = assert!(BVH_MAX_DEPTH == Bvh::MAX_DEPTH);

/// A BLAS on the GPU.
#[derive(Clone)]
pub(crate) struct Blas {
    pub buffer: Buffer,
    /// The first node of each level, and then the number of nodes.
    pub level_starts: Vec<u32>,
}

/// A BLAS whose boxes the next frame must fit.
pub(crate) struct BlasFit {
    pub blas: Blas,
    /// The corners and the vertices that its triangles are first to be moved to, if it is posed.
    pub pose: Option<[BufferAddress; 2]>,
}

/// A tree over triangles, on the CPU.
pub(super) struct TriangleTree {
    bvh: Bvh,
    triangles: Vec<BvhTriangle>,
}

impl TriangleTree {
    pub fn new(triangles: Vec<BvhTriangle>) -> Self {
        let bounds =
            |&BvhTriangle { a, b, c, .. }: &BvhTriangle| Bounds::of([a, b, c].map(Vec3::from));
        Self { bvh: Bvh::build(triangles.iter().map(bounds), MAX_LEAF_TRIANGLES), triangles }
    }

    pub fn of(geometry: &Geometry) -> Self {
        Self::new(triangles_of(geometry, 0, |position| position).collect())
    }

    /// The result has no boxes until it is [fitted](BlasFit).
    pub fn upload(&self, immediate: &mut ImmediateContext) -> Result<Blas> {
        let Bvh { nodes, level_starts, primitives } = &self.bvh;
        let (node_bytes, triangle_bytes) = (size_of::<BvhNode>(), size_of::<BvhTriangle>());
        let first_triangle = (nodes.len() * node_bytes).div_ceil(triangle_bytes);
        let bytes = (first_triangle + primitives.len()) * triangle_bytes;
        let buffer = Buffer::new(&immediate.device, "BLAS", bytes as u64, Memory::Device)?;
        let mut write = |offset: usize, bytes: &[u8]| {
            immediate.uploader.write_buffer(&buffer, offset as u64, bytes)
        };
        for (start, part) in (0..).step_by(UPLOAD_PART).zip(nodes.chunks(UPLOAD_PART)) {
            let node = |children| BvhNode {
                children: encode_children(children, first_triangle as u32),
                ..Zeroable::zeroed()
            };
            write(
                start * node_bytes,
                bytemuck::cast_slice(&Vec::from_iter(part.iter().map(node))),
            )?;
        }
        for (start, part) in
            (first_triangle..).step_by(UPLOAD_PART).zip(primitives.chunks(UPLOAD_PART))
        {
            let part: Vec<_> = part.iter().map(|&index| self.triangles[index as usize]).collect();
            write(start * triangle_bytes, bytemuck::cast_slice(&part))?;
        }
        Ok(Blas { buffer, level_starts: level_starts.clone() })
    }
}

/// The triangles of a geometry, with their corners moved by `place`.
pub(super) fn triangles_of(
    geometry: &Geometry,
    member: u32,
    place: impl Fn(Vec3) -> Vec3,
) -> impl Iterator<Item = BvhTriangle> {
    let positions = &geometry.vertices().positions;
    (0..).zip(geometry.triangles()).map(move |(number, corners)| {
        let [a, b, c] = corners.map(|corner| place(positions[corner]).into());
        BvhTriangle { a, number, b, member, c, padding: 0 }
    })
}

/// A node's children as the shaders take them. Its primitives are counted from `first_primitive`.
pub(super) fn encode_children(children: &[BvhChild; 4], first_primitive: u32) -> [u32; 4] {
    children.map(|child| match child {
        BvhChild::Empty => NONE,
        BvhChild::Node(index) => index,
        BvhChild::Leaf { first, count } => {
            BVH_LEAF | (count - 1) << BVH_COUNT_SHIFT | (first_primitive + first)
        }
    })
}
