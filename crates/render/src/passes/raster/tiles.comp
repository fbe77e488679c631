#version 460
// A block of threads for each tile of a large triangle.
#include "edges.glsl"

PARAMETERS RasterTiles {
    RasterInputs raster;
    TileQueue queue;
};

const ivec2 BLOCK = ivec2(8, TILE_THREADS / 8);

void draw_tile(uvec2 tile, int thread) {
    ScreenTriangle t = queue.triangles.at[tile.x];
    ivec2 origin = ivec2(tile.y & 0xFFFFu, tile.y >> 16);
    ivec2 last = min(pixel_box(t, raster.views.at[t.view].size).zw - origin, TILE_SIZE - 1);
    Edges edges = edges_from(t, origin);
    ivec3 greatest = edges.at_origin + max(edges.per_x * last.x, 0) + max(edges.per_y * last.y, 0);
    if (any(lessThan(greatest, ivec3(0)))) return;

    Writer writer = writer_for(raster, t);
    for (int y = thread / BLOCK.x; y <= last.y; y += BLOCK.y) {
        for (int x = thread % BLOCK.x; x <= last.x; x += BLOCK.x) {
            ivec3 values = edges.at_origin + edges.per_x * x + edges.per_y * y;
            write_if_covered(raster.target, writer, edges, values, origin + ivec2(x, y));
        }
    }
}

void main() {
    uint wanted = raster.work.value.lists[LIST].tile_count;
    if (gl_GlobalInvocationID.x == 0) {
        atomicMax(raster.target.list_sizes.value.tiles, wanted);
        atomicMax(raster.target.list_sizes.value.large_triangles, raster.work.value.lists[LIST].large_count);
    }
    const uint per_group = RASTER_GROUP / TILE_THREADS;
    uint count = min(wanted, queue.tile_capacity);
    FOR_EACH_GROUP(group, div_ceil(count, per_group)) {
        uint number = group * per_group + gl_LocalInvocationIndex / TILE_THREADS;
        if (number >= count) continue;
        uvec2 tile = queue.tiles.at[number];
        if (tile.x < queue.triangle_capacity) draw_tile(tile, int(gl_LocalInvocationIndex % TILE_THREADS));
    }
}
