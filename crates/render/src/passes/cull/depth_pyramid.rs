//! The hierarchical depth buffer that occlusion culling tests against.

use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

use crate::Result;
use crate::frame::{FrameContext, ViewBatch};
use crate::shaders::{self, PYRAMID_TILE, PYRAMID_TILE_WORDS, PyramidCamera, ReduceDepth};

/// A pyramid for each view, kept in the history. It only guides: a stale one costs time, not pixels.
#[derive(Clone, Copy)]
pub(crate) struct DepthPyramid {
    /// It holds the views' cameras, and then their depths.
    buffer: BufferHandle,
    views: ViewBatch,
}

impl DepthPyramid {
    pub const HISTORY_KEY: &str = "depth pyramid";

    /// Also returns whether it holds an earlier frame's depths.
    pub fn from_history(frame: &mut FrameContext, views: ViewBatch) -> Result<(Self, bool)> {
        let [across, down] = tile_counts(views);
        let depth_bytes = 4 * u64::from(across * down * PYRAMID_TILE_WORDS);
        let bytes = (size_of::<PyramidCamera>() as u64 + depth_bytes) * u64::from(views.count);
        let (buffer, is_valid) = frame.history_buffer(Self::HISTORY_KEY, bytes, bytes)?;
        Ok((Self { buffer, views }, is_valid))
    }

    /// Replaces its contents with the reduced depths of a visibility buffer's `pixels`.
    pub fn build(self, frame: &mut FrameContext, pixels: BufferHandle) {
        let [across, down] = tile_counts(self.views);
        let each_tile = Dispatch::groups([across, down, self.views.count]);
        frame.graph.compute_shader("reduce depth", each_tile, move |pass| {
            pass.write(self.buffer);
            ReduceDepth {
                views: self.views.read(pass),
                pixels: pass.read(pixels),
                pyramid: self.read(pass),
            }
        });
    }

    pub(super) fn read(&self, pass: &mut Bindings) -> shaders::DepthPyramid {
        let cameras = pass.read(self.buffer);
        let depths =
            cameras.offset(size_of::<PyramidCamera>() as u64 * u64::from(self.views.count));
        shaders::DepthPyramid { cameras, depths, view_size: self.views.size() }
    }
}

fn tile_counts(views: ViewBatch) -> [u32; 2] {
    views.size().map(|side| side.div_ceil(PYRAMID_TILE))
}
