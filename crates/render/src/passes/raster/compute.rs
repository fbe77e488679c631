//! Rasterizes with atomics: small triangles by one thread, large ones tile by tile.

use std::mem::offset_of;

use pyrolith_graph::Dispatch;

use super::{Target, argument_offset, reach, variant};
use crate::frame::FrameContext;
use crate::passes::cull::{PassKind, Visible};
use crate::shaders::{ChunkList, RasterTiles, RasterTriangles, ScreenTriangle, TileQueue};

pub(super) fn draw(frame: &mut FrameContext, visible: Visible, list: u32, target: Target) {
    let variant = variant(frame, visible, list);
    let FrameContext { graph, scene, capacities, .. } = frame;
    let (scene, triangle_capacity, tile_capacity) =
        (*scene, capacities.large_triangles, capacities.tiles);
    let triangles = graph.buffer::<ScreenTriangle>("large triangles", triangle_capacity.into());
    let tiles = graph.buffer::<[u32; 2]>("tiles of large triangles", tile_capacity.into());
    let queue =
        move |triangles, tiles| TileQueue { triangles, tiles, triangle_capacity, tile_capacity };
    let dispatch =
        |field| Dispatch::indirect(visible.work, argument_offset(list, field)).specialized(variant);
    let [small, large] = match visible.culling.kind {
        PassKind::Picture => ["rasterize triangles", "rasterize tiles"],
        PassKind::Shadows => ["rasterize shadow triangles", "rasterize shadow tiles"],
    };

    let each_triangle = dispatch(offset_of!(ChunkList, triangle_dispatch));
    frame.compute_materials(small, reach(visible, list), each_triangle, move |pass| {
        RasterTriangles {
            scene: scene.read(pass),
            visible: visible.read(pass),
            queue: queue(pass.write(triangles), pass.write(tiles)),
            target: target.write(pass),
            work: pass.write(visible.work),
        }
    });
    let each_tile = dispatch(offset_of!(ChunkList, tile_dispatch));
    frame.compute_materials(large, reach(visible, list), each_tile, move |pass| RasterTiles {
        scene: scene.read(pass),
        visible: visible.read(pass),
        queue: queue(pass.read(triangles), pass.read(tiles)),
        target: target.write(pass),
        work: pass.read(visible.work),
    });
}
