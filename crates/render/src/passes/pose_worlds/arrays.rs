//! Brings the user's arrays into a graph, for the worlds of one batch.

use std::ops::Range;

use pyrolith_gpu::Buffer;
use pyrolith_gpu::cuda::CudaBuffer;
use pyrolith_graph::{Bindings, BufferHandle, Graph};

use crate::many_worlds::{Poses, QuaternionOrder, ShapedArray, Storage};
use crate::shaders;

/// Where an exchange with CUDA has put each of its inputs: a buffer, and an offset in it.
pub(crate) type CudaInputs<'a> = [(&'a CudaBuffer, Buffer, u64)];

/// The rows of an array that belong to one batch.
#[derive(Clone, Copy)]
pub(super) struct BoundArray {
    buffer: BufferHandle,
    offset: u64,
    strides: [i32; 3],
    element_bytes: u32,
}

impl BoundArray {
    pub fn read(self, pass: &mut Bindings) -> shaders::WorldArray {
        let Self { buffer, offset, strides, element_bytes } = self;
        shaders::WorldArray { first: pass.read(buffer).offset(offset), strides, element_bytes }
    }
}

#[derive(Clone, Copy)]
pub(super) struct BoundPoses(BoundArray, QuaternionOrder);

impl BoundPoses {
    /// The same poses for every world.
    pub fn shared(graph: &mut Graph, poses: &[[f32; 7]]) -> Self {
        let buffer = graph.upload("poses", poses);
        Self(
            BoundArray { buffer, offset: 0, strides: [0, 28, 4], element_bytes: 4 },
            QuaternionOrder::Xyzw,
        )
    }

    pub fn read(self, pass: &mut Bindings) -> shaders::PoseArray {
        let real_part = if self.1 == QuaternionOrder::Wxyz { 3 } else { 6 };
        shaders::PoseArray { values: self.0.read(pass), real_part, padding: 0 }
    }
}

pub(super) struct ArrayBinder<'a> {
    pub worlds: Range<usize>,
    pub cuda_inputs: &'a CudaInputs<'a>,
    /// Absent arrays point at this buffer, since no address may be null.
    pub placeholder: BufferHandle,
}

impl ArrayBinder<'_> {
    pub fn bind(&self, graph: &mut Graph, array: Option<&ShapedArray>) -> BoundArray {
        let Some(array) = array.filter(|array| !array.is_empty()) else {
            return BoundArray {
                buffer: self.placeholder,
                offset: 0,
                strides: [0; 3],
                element_bytes: 0,
            };
        };
        let ShapedArray { strides, element_bytes, .. } = *array;
        let start = array.offset_of(self.worlds.start);
        let (buffer, offset) = match &array.storage {
            Storage::Host(bytes) => (
                graph.upload("array of worlds", &bytes[start..array.offset_of(self.worlds.end)]),
                0,
            ),
            Storage::Cuda(own) => {
                let input = self.cuda_inputs.iter().find(|input| std::ptr::eq(input.0, own));
                let (_, buffer, offset) = input.expect("the exchange has every array of the call");
                (graph.import_buffer("arrays from CUDA", buffer), offset + start as u64)
            }
        };
        BoundArray { buffer, offset, strides, element_bytes }
    }

    pub fn bind_poses(&self, graph: &mut Graph, poses: Option<&Poses>) -> Option<BoundPoses> {
        let poses = poses.filter(|poses| !poses.array.is_empty())?;
        Some(BoundPoses(self.bind(graph, Some(&poses.array)), poses.order))
    }
}
