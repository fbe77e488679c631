// Draws one triangle with one thread if it is small, and otherwise queues its tiles.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#include "edges.glsl"

// The thread itself draws the tiles that find no room. That is slow, but the frame need not be checked.
layout(constant_id = 3) const bool DRAWS_OVERFLOW = false;

// The most pixels in the box of a triangle that one thread draws while its neighbours wait.
#define SMALL_PIXELS (LIST == LIST_OPAQUE ? 64 : 12)
// The dispatch for the tiles grows in steps of this many workgroups, so that few threads need raise it.
const uint TILE_DISPATCH_STEP = 64;

// A vertex on the screen, in subpixels.
struct ScreenVertex {
    ivec2 position;
    float depth;
};

ScreenVertex to_screen(vec4 clip, uvec2 view_size) {
    vec2 half_size = vec2(view_size) * (SUBPIXELS / 2);
    precise vec3 ndc = clip.xyz * (1.0 / clip.w);
    precise vec2 position = fma(ndc.xy, half_size, half_size);
    return ScreenVertex(ivec2(roundEven(position)), saturate(ndc.z));
}

void draw_small(RasterTarget target, Writer writer, ScreenTriangle t, ivec4 box, int pixels) {
    Edges edges = edges_from(t, box.xy, true);
    ivec3 row = edges.at_origin, values = row;
    ivec2 pixel = box.xy;
    // One loop rather than two lets boxes of different shapes stay in step.
    for (int i = 0; i < pixels; i++) {
        write_if_covered(target, writer, edges, values, pixel);
        bool row_ends = pixel.x == box.z;
        if (row_ends) row += edges.per_y;
        values = row_ends ? row : values + edges.per_x;
        pixel = row_ends ? ivec2(box.x, pixel.y + 1) : ivec2(pixel.x + 1, pixel.y);
    }
}

uint tile_groups(uint tiles) {
    return div_ceil(tiles, TILES_PER_GROUP * TILE_DISPATCH_STEP) * TILE_DISPATCH_STEP;
}

// Returns the first of `count` places in the queue. One thread asks for its whole subgroup.
uint reserve_tiles(RasterInputs raster, uint count) {
    uint total = subgroupAdd(count), before = subgroupExclusiveAdd(count), first = 0;
    if (subgroupElect()) {
        first = atomicAdd(raster.work.value.lists[LIST].tile_count, total);
        if (tile_groups(first + total) > tile_groups(first)) {
            atomicMax(raster.work.value.lists[LIST].tile_dispatch.x, dispatch_for(tile_groups(first + total)).x);
        }
    }
    return subgroupBroadcastFirst(first) + before;
}

void queue_large(RasterInputs raster, TileQueue queue, ScreenTriangle t, ivec4 box) {
    uvec2 across = uvec2(box.zw - box.xy) / TILE_SIZE + 1;
    uint first = reserve_tiles(raster, across.x * across.y), next = first;
    if (first < queue.capacity) queue.triangles.at[first] = t;
    for (int y = box.y; y <= box.w; y += TILE_SIZE) {
        for (int x = box.x; x <= box.z; x += TILE_SIZE) {
            if (next < queue.capacity) {
                queue.tiles.at[next++] = uvec2(first, x | y << 16);
            } else if (DRAWS_OVERFLOW) {
                draw_tile(raster, t, ivec2(x, y), ivec2(0), ivec2(1));
            }
        }
    }
}

void draw_triangle(RasterInputs raster, TileQueue queue, ScreenVertex corners[3], uint id, VisibleCluster cluster, uint first_pixel, uvec2 view_size) {
    int64_t area = cross_wide(corners[1].position - corners[0].position, corners[2].position - corners[0].position);
    bool is_front = (area < 0) != ((cluster.bits & VISIBLE_MIRRORED) != 0);
    if (area == 0 || !(is_front || (cluster.bits & VISIBLE_DOUBLE_SIDED) != 0)) return;
    if (area < 0) corners = ScreenVertex[](corners[0], corners[2], corners[1]);
    ScreenTriangle t = ScreenTriangle(
        ivec2[](corners[0].position, corners[1].position, corners[2].position), id, cluster.view,
        vec3(corners[0].depth, corners[1].depth, corners[2].depth), 0);

    ivec4 box = pixel_box(t, view_size);
    ivec2 size = box.zw - box.xy + 1;
    if (min(size.x, size.y) <= 0) return;
    if (size.x * size.y <= SMALL_PIXELS && is_narrow(t)) {
        draw_small(raster.target, writer_for(raster, t, first_pixel, view_size), t, box, size.x * size.y);
    } else {
        queue_large(raster, queue, t, box);
    }
}
