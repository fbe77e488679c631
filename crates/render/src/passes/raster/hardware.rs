//! Rasterizes with one indirect draw for each list. It needs no 64-bit atomics.

use std::mem::offset_of;

use bytemuck::Zeroable;
use pyrolith_gpu::{Format, ImageDesc, Load};
use pyrolith_graph::{Bindings, Dispatch, Draw, ImageHandle};

use super::{Target, argument_offset, reach, variant};
use crate::frame::FrameContext;
use crate::passes::cull::{PassKind, Visible};
use crate::shaders::{
    ChunkList, LIST_LAYERED, MergeAttachments, NONE, RasterDepthOnly, RasterIds, RasterTarget,
};

const NAME: &str = "rasterize in hardware";

pub(super) struct Attachments {
    depths: ImageHandle,
    ids: Option<ImageHandle>,
    load: Load,
}

impl Attachments {
    pub fn new(frame: &mut FrameContext, kind: PassKind, size: [u32; 2]) -> Self {
        let depths = frame.graph.image("depth", ImageDesc::new(size, Format::Depth32Float));
        let ids = (kind == PassKind::Picture)
            .then(|| frame.graph.image("triangle ids", ImageDesc::new(size, Format::R32Uint)));
        Self { depths, ids, load: Load::Clear }
    }

    /// Draws `lists` over what it holds, and replaces the target's pixels with the result.
    pub fn draw(
        &mut self,
        frame: &mut FrameContext,
        visible: Visible,
        lists: impl Iterator<Item = u32>,
        target: Target,
    ) {
        let (scene, size, depths, ids) = (frame.scene, target.size, self.depths, self.ids);
        let parameters = move |pass: &mut Bindings| RasterIds {
            scene: scene.read(pass),
            visible: visible.read(pass),
            work: pass.read(visible.work),
            target: RasterTarget { size, ..Zeroable::zeroed() },
        };
        for list in lists {
            let load = std::mem::replace(&mut self.load, Load::Keep);
            let draw = triangles(frame, visible, list, size).depth(depths, load);
            let reach = reach(visible, list);
            match ids {
                Some(ids) => frame.draw_materials(NAME, reach, draw.color(ids, load), parameters),
                None => frame.draw_materials(NAME, reach, draw, move |pass| {
                    bytemuck::cast::<_, RasterDepthOnly>(parameters(pass))
                }),
            }
        }
        frame.graph.compute_shader("merge attachments", Dispatch::pixels(size), move |pass| {
            MergeAttachments {
                pixels: pass.write(target.pixels),
                size,
                ids: ids.map_or(NONE, |ids| pass.sample(ids)),
                depths: pass.sample(depths),
            }
        });
    }
}

pub(super) fn draw_layers(frame: &mut FrameContext, visible: Visible, target: Target) {
    let (scene, draw) = (frame.scene, triangles(frame, visible, LIST_LAYERED, target.size));
    frame.draw_materials(NAME, reach(visible, LIST_LAYERED), draw, move |pass| RasterDepthOnly {
        scene: scene.read(pass),
        visible: visible.read(pass),
        work: pass.read(visible.work),
        target: target.write(pass),
    });
}

fn triangles(frame: &FrameContext, visible: Visible, list: u32, size: [u32; 2]) -> Draw {
    let [_, features, is_shadow] = variant(frame, visible, list);
    // Even a single shadow view may be only a part of its atlas.
    let has_many_views =
        visible.culling.view_count > 1 || visible.culling.kind == PassKind::Shadows;
    Draw::indirect(size, visible.work, argument_offset(list, offset_of!(ChunkList, draw)))
        .cull_back_faces()
        .specialized([list, features, is_shadow, has_many_views.into()])
}
