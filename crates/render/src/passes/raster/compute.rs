//! Rasterizes with atomics: small triangles by one thread, large ones tile by tile.

use std::mem::offset_of;

use pyrolith_graph::Dispatch;

use super::{Target, alpha_tested, argument_offset, variant};
use crate::frame::FrameContext;
use crate::passes::cull::{CullPhase, PassKind};
use crate::shaders::{ChunkList, RasterTiles, RasterTriangles, ScreenTriangle, TileQueue};

pub(super) fn draw(frame: &mut FrameContext, phase: CullPhase, list: u32, target: Target) {
    let triangle_capacity = frame.capacities.large_triangles;
    let tile_capacity = frame.capacities.tiles;
    let triangles =
        frame.graph.buffer::<ScreenTriangle>("large triangles", triangle_capacity.into());
    let tiles = frame.graph.buffer::<[u32; 2]>("tiles of large triangles", tile_capacity.into());
    let queue =
        move |triangles, tiles| TileQueue { triangles, tiles, triangle_capacity, tile_capacity };
    let variant = variant(frame, &phase, list);
    let dispatch =
        |field| Dispatch::indirect(phase.work, argument_offset(list, field)).specialized(variant);
    let materials = alpha_tested(&phase, list);
    let [small, large] = match phase.views.kind {
        PassKind::Picture => ["rasterize triangles", "rasterize tiles"],
        PassKind::Shadows => ["rasterize shadow triangles", "rasterize shadow tiles"],
    };

    let each_triangle = dispatch(offset_of!(ChunkList, triangle_dispatch));
    frame.compute_materials(small, materials, each_triangle, move |pass| {
        pass.write(phase.work);
        RasterTriangles {
            raster: target.write(pass, &phase),
            queue: queue(pass.write(triangles), pass.write(tiles)),
        }
    });
    let each_tile = dispatch(offset_of!(ChunkList, tile_dispatch));
    frame.compute_materials(large, materials, each_tile, move |pass| RasterTiles {
        raster: target.write(pass, &phase),
        queue: queue(pass.read(triangles), pass.read(tiles)),
    });
}
