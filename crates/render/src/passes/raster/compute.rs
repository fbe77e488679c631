//! Rasterizes with atomics: small triangles by one thread, large ones tile by tile. A slow pass in between
//! takes the few clusters that need clipping.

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
    let (capacity, draws_overflow) = (frame.capacities.tiles, frame.draws_overflow.into());
    let triangles = frame.graph.buffer::<ScreenTriangle>("large triangles", capacity.into());
    let tiles = frame.graph.buffer::<u32>("tiles of large triangles", capacity.into());
    let deferred = frame.graph.buffer::<u32>("deferred clusters", phase.visible.capacity.into());
    let inputs = move |pass: &mut Bindings| {
        let [triangles, tiles, deferred] = [triangles, tiles, deferred].map(|own| pass.read(own));
        let queue = TileQueue { triangles, tiles, deferred, capacity, draws_overflow };
        (target.write(pass, &phase), queue)
    };
    let cluster_inputs = move |pass: &mut Bindings| {
        for buffer in [phase.work, phase.visible.clusters, triangles, tiles, deferred] {
            pass.write(buffer);
        }
        inputs(pass)
    };

    let [features, list, is_shadow] = variant(frame, &phase, list);
    let indirect = |field| Dispatch::indirect(phase.work, argument_offset(list, field));
    let materials = alpha_tested(&phase, list);
    let fields =
        [offset_of!(ChunkList, cluster_dispatch), offset_of!(ChunkList, deferred_dispatch)];
    for (is_slow, field) in (0..).zip(fields) {
        let dispatch = indirect(field).specialized([features, list, is_shadow, is_slow]);
        if phase.views.kind == PassKind::Picture {
            let name = ["rasterize triangles", "clip triangles"][is_slow as usize];
            frame.compute_materials(name, materials, dispatch, move |pass| {
                let (raster, queue) = cluster_inputs(pass);
                RasterClusters { raster, queue }
            });
        } else {
            let name = ["rasterize shadow triangles", "clip shadow triangles"][is_slow as usize];
            frame.compute_materials(name, materials, dispatch, move |pass| {
                let (raster, queue) = cluster_inputs(pass);
                RasterShadowClusters { raster, queue }
            });
        }
    }
    let dispatch =
        indirect(offset_of!(ChunkList, tile_dispatch)).specialized([features, list, is_shadow]);
    if phase.views.kind == PassKind::Picture {
        frame.compute_materials("rasterize tiles", materials, dispatch, move |pass| {
            let (raster, queue) = inputs(pass);
            RasterTiles { raster, queue }
        });
    } else {
        frame.compute_materials("rasterize shadow tiles", materials, dispatch, move |pass| {
            let (raster, queue) = inputs(pass);
            RasterShadowTiles { raster, queue }
        });
    }
}
