//! Rasterizes with 64-bit atomics: small triangles by one thread, large ones tile by tile.

use std::mem::offset_of;

use pyrolith_graph::{BufferHandle, Dispatch};

use super::argument_offset;
use crate::cull::Visible;
use crate::frame::Frame;
use crate::shaders::{
    ChunkList, RasterTarget, RasterTiles, RasterTriangles, ScreenTriangle, TileQueue,
};

pub(super) fn draw(
    frame: &mut Frame,
    visible: Visible,
    list: u32,
    pixels: BufferHandle,
    size: [u32; 2],
) {
    let Frame { graph, scene, demand, capacities, .. } = frame;
    let (scene, demand) = (*scene, *demand);
    let (triangle_capacity, tile_capacity) = (capacities.large_triangles, capacities.tiles);
    let triangles = graph.buffer::<ScreenTriangle>("large triangles", triangle_capacity.into());
    let tiles = graph.buffer::<[u32; 2]>("tiles of large triangles", tile_capacity.into());
    let queue =
        move |triangles, tiles| TileQueue { triangles, tiles, triangle_capacity, tile_capacity };
    let dispatch = |field| {
        Dispatch::indirect(visible.work, argument_offset(list, field))
            .specialized([list, scene.texture_features])
    };

    let each_triangle = dispatch(offset_of!(ChunkList, triangle_dispatch));
    graph.compute("rasterize triangles", each_triangle, move |pass| RasterTriangles {
        scene: scene.read(pass),
        visible: visible.read(pass),
        queue: queue(pass.write(triangles), pass.write(tiles)),
        target: RasterTarget { pixels: pass.write(pixels), size },
        work: pass.write(visible.work),
    });
    let each_tile = dispatch(offset_of!(ChunkList, tile_dispatch));
    graph.compute("rasterize tiles", each_tile, move |pass| RasterTiles {
        scene: scene.read(pass),
        visible: visible.read(pass),
        queue: queue(pass.read(triangles), pass.read(tiles)),
        target: RasterTarget { pixels: pass.write(pixels), size },
        work: pass.read(visible.work),
        demand: pass.write(demand),
    });
}
