//! What hid other things in a view: the pyramid of its depths.

use bytemuck::Zeroable;
use pyrolith_gpu::{Buffer, Memory};
use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

use crate::Result;
use crate::frame::FrameContext;
use crate::shaders::{self, PYRAMID_TILE, PYRAMID_TILE_WORDS, ReduceDepth, View};

/// What one camera's frame hands on to the next. It only guides: a stale one costs time, not pixels.
#[derive(Clone)]
pub(crate) struct DepthPyramid {
    depths: Buffer,
    view: View,
}

/// The occluders as one graph sees them.
#[derive(Clone, Copy)]
pub(crate) struct DepthPyramidBindings {
    depths: BufferHandle,
    layout: shaders::DepthPyramid,
}

impl DepthPyramid {
    /// Reduces the visibility buffer of `view`, into the memory of `previous` if that fits.
    pub fn new(
        frame: &mut FrameContext,
        view: View,
        pixels: BufferHandle,
        previous: Option<Self>,
    ) -> Result<Self> {
        let (size, [across, down]) = (view.size, view.size.map(|side| side.div_ceil(PYRAMID_TILE)));
        let bytes = 4 * u64::from(across * down * PYRAMID_TILE_WORDS);
        let depths = match previous.filter(|previous| previous.depths.size() == bytes) {
            Some(previous) => previous.depths,
            None => Buffer::new(frame.device, "occluders", bytes, Memory::Device)?,
        };
        let depth_pyramid = Self { depths, view };
        let depths = depth_pyramid.import(frame).depths;
        frame.graph.compute_shader(
            "reduce depth",
            Dispatch::groups([across, down, 1]),
            move |pass| ReduceDepth { pixels: pass.read(pixels), depths: pass.write(depths), size },
        );
        Ok(depth_pyramid)
    }

    pub fn import(&self, frame: &mut FrameContext) -> DepthPyramidBindings {
        let View { clip_from_relative, eye, size: view_size, .. } = self.view;
        DepthPyramidBindings {
            depths: frame.graph.import_buffer("occluders", &self.depths),
            layout: shaders::DepthPyramid {
                clip_from_relative,
                eye,
                exists: 1,
                view_size,
                ..Zeroable::zeroed()
            },
        }
    }
}

impl DepthPyramidBindings {
    pub fn read(pyramid: Option<Self>, pass: &mut Bindings) -> shaders::DepthPyramid {
        pyramid.map_or(Zeroable::zeroed(), |p| shaders::DepthPyramid {
            depths: pass.read(p.depths),
            ..p.layout
        })
    }
}
