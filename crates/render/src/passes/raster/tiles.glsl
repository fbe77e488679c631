// A block of threads for each tile of a large triangle.
#include "edges.glsl"

layout(local_size_x = RASTER_THREADS * TILES_PER_GROUP) in;

// Returns whether a triangle's rows are only a few pixels wide, though its box is wider.
bool is_sliver(ScreenTriangle t, int box_width) {
    vec2 a = vec2(t.corners[1] - t.corners[0]), b = vec2(t.corners[2] - t.corners[0]);
    float height = max(max(a.y, b.y), 0.0) - min(min(a.y, b.y), 0.0), widest_row = (a.x * b.y - a.y * b.x) / (height * SUBPIXELS);
    return widest_row < min(0.6 * box_width, 12.0);
}

// Draws one `thread`'s share of a triangle's `tile`.
void draw_tile(RasterInputs raster, ScreenTriangle t, uint tile, int thread) {
    ivec4 box = tile_box(pixel_box(t, raster.views.at[t.view].size), tile);
    ivec2 origin = box.xy, last = box.zw - origin;
    Edges edges = edges_from(t, origin, false);
    ivec3 greatest = edges.at_origin + max(edges.per_x * last.x, 0) + max(edges.per_y * last.y, 0);
    if (any(lessThan(greatest, ivec3(0)))) return;

    Writer writer = writer_for(raster, t);
    if (is_sliver(t, last.x + 1)) {
        draw_spans(raster.target, writer, edges, origin, last, thread, int(RASTER_THREADS));
        return;
    }
    // The threads form a block. A wide one touches fewer lines of memory, but idles in a narrow tile.
    int shift = last.x < 4 ? 2 : last.x < 16 ? 3 : last.x < 48 ? 4 : 5;
    ivec2 block = ivec2(1 << shift, RASTER_THREADS >> shift);
    for (int y = thread >> shift; y <= last.y; y += block.y) {
        int x = thread & (block.x - 1);
        ivec3 values = edges.at_origin + edges.per_x * x + edges.per_y * y;
        for (; x <= last.x; x += block.x, values += edges.per_x * block.x) {
            write_if_covered(raster.target, writer, edges, values, origin + ivec2(x, y));
        }
    }
}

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
        draw_tile(raster, queue.triangles.at[first], number - first, thread);
    }
}
