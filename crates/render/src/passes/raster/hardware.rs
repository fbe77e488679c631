//! Rasterizes with one indirect draw for each list, and a layer for each view. It needs no 64-bit atomics.

use std::mem::offset_of;

use pyrolith_gpu::{Format, ImageDesc, ImageShape, Load};
use pyrolith_graph::{Dispatch, Draw, ImageHandle};

use super::{Target, alpha_tested, argument_offset, variant};
use crate::frame::FrameContext;
use crate::passes::cull::{CullPhase, CullViews, PassKind};
use crate::shaders::{ChunkList, LIST_LAYERED, MergeAttachments, NONE, RasterDepthOnly, RasterIds};

const NAME: &str = "rasterize in hardware";

pub(super) struct Attachments {
    size: [u32; 2],
    depths: ImageHandle,
    /// Shadow maps have no ids.
    ids: Option<ImageHandle>,
    load: Load,
}

impl Attachments {
    pub fn new(frame: &mut FrameContext, views: CullViews, size: [u32; 2]) -> Self {
        let desc = |format| ImageDesc::new(size, format).with_shape(ImageShape::Array(views.count));
        let depths = frame.graph.image("depth", desc(Format::Depth32Float));
        let ids = (views.kind == PassKind::Picture)
            .then(|| frame.graph.image("triangle ids", desc(Format::R32Uint)));
        Self { size, depths, ids, load: Load::Clear }
    }

    /// Draws `lists` over what the attachments hold, and replaces the target's pixels with the result.
    pub fn draw(
        &mut self,
        frame: &mut FrameContext,
        phase: CullPhase,
        lists: &[u32],
        target: Target,
    ) {
        let Self { size, depths, ids, .. } = *self;
        for &list in lists {
            let load = std::mem::replace(&mut self.load, Load::Keep);
            let draw = triangles(frame, &phase, list, size).depth(depths, load);
            let materials = alpha_tested(&phase, list);
            match ids {
                Some(ids) => {
                    frame.draw_materials(NAME, materials, draw.color(ids, load), move |pass| {
                        RasterIds { raster: target.read(pass, &phase) }
                    })
                }
                None => frame.draw_materials(NAME, materials, draw, move |pass| RasterDepthOnly {
                    raster: target.read(pass, &phase),
                }),
            }
        }
        let each_pixel = Dispatch::threads([size[0], size[1], phase.views.count]);
        frame.graph.compute_shader("merge attachments", each_pixel, move |pass| MergeAttachments {
            views: pass.read(phase.views.rows),
            pixels: pass.write(target.pixels),
            ids: ids.map_or(NONE, |ids| pass.sample(ids)),
            depths: pass.sample(depths),
        });
    }
}

pub(super) fn draw_layers(
    frame: &mut FrameContext,
    phase: CullPhase,
    target: Target,
    size: [u32; 2],
) {
    let draw = triangles(frame, &phase, LIST_LAYERED, size);
    frame.draw_materials(NAME, alpha_tested(&phase, LIST_LAYERED), draw, move |pass| {
        RasterDepthOnly { raster: target.write(pass, &phase) }
    });
}

fn triangles(frame: &FrameContext, phase: &CullPhase, list: u32, size: [u32; 2]) -> Draw {
    Draw::indirect(size, phase.work, argument_offset(list, offset_of!(ChunkList, draw)))
        .layers(phase.views.count)
        .cull_back_faces()
        .specialized(variant(frame, phase, list))
}
