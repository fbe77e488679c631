//! Rasterizes with atomics: small triangles by one thread, large ones tile by tile.

use std::mem::offset_of;

use pyrolith_graph::{Bindings, Dispatch};

use super::{Target, alpha_tested, argument_offset, variant};
use crate::frame::FrameContext;
use crate::passes::cull::{CullPhase, PassKind};
use crate::shaders::{
    ChunkList, RasterClusters, RasterShadowClusters, RasterShadowTiles, RasterTiles,
    ScreenTriangle, TileQueue,
};

pub(super) fn draw(frame: &mut FrameContext, phase: CullPhase, list: u32, target: Target) {
    let capacity = frame.capacities.tiles;
    let triangles = frame.graph.buffer::<ScreenTriangle>("large triangles", capacity.into());
    let tiles = frame.graph.buffer::<[u32; 2]>("tiles of large triangles", capacity.into());
    let queue = move |triangles, tiles| TileQueue { triangles, tiles, capacity, padding: 0 };
    let fill_queue = move |pass: &mut Bindings| {
        pass.write(phase.work);
        (target.write(pass, &phase), queue(pass.write(triangles), pass.write(tiles)))
    };
    let drain_queue = move |pass: &mut Bindings| {
        (target.write(pass, &phase), queue(pass.read(triangles), pass.read(tiles)))
    };

    let [features, list, is_shadow] = variant(frame, &phase, list);
    let indirect = |field| Dispatch::indirect(phase.work, argument_offset(list, field));
    let each_cluster = indirect(offset_of!(ChunkList, cluster_dispatch)).specialized([
        features,
        list,
        is_shadow,
        frame.draws_overflow.into(),
    ]);
    let each_tile =
        indirect(offset_of!(ChunkList, tile_dispatch)).specialized([features, list, is_shadow]);
    let materials = alpha_tested(&phase, list);
    if phase.views.kind == PassKind::Picture {
        frame.compute_materials("rasterize triangles", materials, each_cluster, move |pass| {
            let (raster, queue) = fill_queue(pass);
            RasterClusters { raster, queue }
        });
        frame.compute_materials("rasterize tiles", materials, each_tile, move |pass| {
            let (raster, queue) = drain_queue(pass);
            RasterTiles { raster, queue }
        });
    } else {
        frame.compute_materials(
            "rasterize shadow triangles",
            materials,
            each_cluster,
            move |pass| {
                let (raster, queue) = fill_queue(pass);
                RasterShadowClusters { raster, queue }
            },
        );
        frame.compute_materials("rasterize shadow tiles", materials, each_tile, move |pass| {
            let (raster, queue) = drain_queue(pass);
            RasterShadowTiles { raster, queue }
        });
    }
}
