// A block of threads for each tile of a large triangle.
#include "edges.glsl"

layout(local_size_x = RASTER_THREADS * TILES_PER_GROUP) in;

void rasterize_tiles(RasterInputs raster, TileQueue queue) {
    uint wanted = raster.work.value.lists[LIST].tile_count, count = min(wanted, queue.capacity);
    if (gl_GlobalInvocationID.x == 0) atomicMax(raster.target.list_sizes.value.tiles, wanted);
    int thread = int(gl_LocalInvocationIndex % RASTER_THREADS);
    // Consecutive tiles keep the workgroups that run together within a few views, and so within the cache.
    uint turns = div_ceil(count, TILES_PER_GROUP * gl_NumWorkGroups.x);
    for (uint group = gl_WorkGroupID.x * turns; group < (gl_WorkGroupID.x + 1) * turns; group++) {
        uint number = group * TILES_PER_GROUP + gl_LocalInvocationIndex / RASTER_THREADS;
        if (number >= count) continue;
        uint first = queue.tiles.at[number];
        draw_tile(raster, queue.triangles.at[first], number - first, thread, int(RASTER_THREADS));
    }
}
