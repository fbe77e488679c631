//! Rasterizes with one indirect draw for each list. It needs no 64-bit atomics.

use std::mem::offset_of;

use pyrolith_gpu::{Format, ImageDesc, Load};
use pyrolith_graph::{BufferHandle, Dispatch, Draw};

use super::argument_offset;
use crate::cull::Visible;
use crate::frame::Frame;
use crate::shaders::{ChunkList, MergeAttachments, RasterHardware};

pub(super) fn draw(
    frame: &mut Frame,
    visible: Visible,
    lists: &[u32],
    pixels: BufferHandle,
    size: [u32; 2],
) {
    let (graph, scene) = (&mut frame.graph, frame.scene);
    let ids = graph.image("triangle ids", ImageDesc::new(size, Format::R32Uint));
    let depths = graph.image("depth", ImageDesc::new(size, Format::Depth32Float));
    for &list in lists {
        let load = if list == lists[0] { Load::Clear } else { Load::Keep };
        let draw =
            Draw::indirect(size, visible.work, argument_offset(list, offset_of!(ChunkList, draw)))
                .color(ids, load)
                .depth(depths, load)
                .cull_back_faces()
                .specialized([list, scene.texture_features, (visible.view_count > 1).into()]);
        graph.draw("rasterize in hardware", draw, move |pass| RasterHardware {
            scene: scene.read(pass),
            visible: visible.read(pass),
            work: pass.read(visible.work),
            target_size: size,
        });
    }
    graph.compute("merge attachments", Dispatch::pixels(size), move |pass| MergeAttachments {
        pixels: pass.write(pixels),
        size,
        ids: pass.sample(ids),
        depths: pass.sample(depths),
    });
}
