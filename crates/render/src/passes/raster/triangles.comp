#version 460
// One thread for each triangle: it draws a small one itself, and queues the tiles of a large one.
#include "clip.glsl"
#include "edges.glsl"

PARAMETERS RasterTriangles {
    RasterInputs raster;
    TileQueue queue;
};

// The most pixels in the box of a triangle that one thread draws while its neighbours wait.
#define SMALL_PIXELS (LIST == LIST_OPAQUE ? 128 : 12)

void draw_small(ScreenTriangle t, ivec4 box, int pixels) {
    Writer writer = writer_for(raster, t);
    Edges edges = edges_from(t, box.xy);
    ivec3 row = edges.at_origin, values = row;
    ivec2 pixel = box.xy;
    // One loop rather than two lets boxes of different shapes stay in step.
    for (int i = 0; i < pixels; i++) {
        write_if_covered(raster.target, writer, edges, values, pixel);
        bool row_ends = pixel.x == box.z;
        if (row_ends) row += edges.per_y;
        values = row_ends ? row : values + edges.per_x;
        pixel = row_ends ? ivec2(box.x, pixel.y + 1) : ivec2(pixel.x + 1, pixel.y);
    }
}

void queue_large(ScreenTriangle t, ivec4 box) {
    uvec2 across = uvec2(box.zw - box.xy) / TILE_SIZE + 1;
    uint index = atomicAdd(raster.work.value.lists[LIST].large_count, 1);
    uint first = atomicAdd(raster.work.value.lists[LIST].tile_count, across.x * across.y);
    uint end = first + across.x * across.y;
    // Only the threads that open a new workgroup need to say so.
    const uint per_group = RASTER_GROUP / TILE_THREADS;
    if (div_ceil(end, per_group) > div_ceil(first, per_group)) {
        atomicMax(raster.work.value.lists[LIST].tile_dispatch.x, dispatch_for(div_ceil(end, per_group)).x);
    }
    if (index < queue.triangle_capacity) queue.triangles.at[index] = t;
    for (int y = box.y; y <= box.w; y += TILE_SIZE) {
        for (int x = box.x; x <= box.z && first < queue.tile_capacity; x += TILE_SIZE) {
            queue.tiles.at[first++] = uvec2(index, x | y << 16);
        }
    }
}

void draw(vec4 clip[3], uint id, VisibleCluster cluster, uvec2 view_size) {
    ScreenTriangle t;
    vec2 half_size = vec2(view_size) * (SUBPIXELS / 2);
    [[unroll]] for (int i = 0; i < 3; i++) {
        precise vec3 ndc = clip[i].xyz * (1.0 / clip[i].w);
        precise vec2 position = fma(ndc.xy, half_size, half_size);
        t.corners[i] = ivec2(roundEven(position));
        t.depths[i] = saturate(ndc.z);
    }
    ivec4 box = pixel_box(t, view_size);
    if (any(greaterThan(box.xy, box.zw))) return;

    int64_t area = cross_wide(t.corners[1] - t.corners[0], t.corners[2] - t.corners[0]);
    bool is_front = (area < 0) != ((cluster.bits & VISIBLE_MIRRORED) != 0);
    if (area == 0 || !(is_front || (cluster.bits & VISIBLE_DOUBLE_SIDED) != 0)) return;
    if (area < 0) {
        t.corners = ivec2[](t.corners[0], t.corners[2], t.corners[1]);
        t.depths = t.depths.xzy;
    }
    t.id = id;
    t.view = cluster.view;
    t.padding = 0;

    ivec2 size = box.zw - box.xy + 1;
    if (size.x * size.y <= SMALL_PIXELS) {
        draw_small(t, box, size.x * size.y);
    } else {
        queue_large(t, box);
    }
}

void rasterize(uint id) {
    VisibleCluster cluster;
    if (!load_cluster(raster.visible, id, cluster)) return;
    uvec2 view_size = raster.views.at[cluster.view].size;
    vec4 clip[3] = load_triangle(raster.scene, raster.views, cluster, id).clip;

    vec2 guard = 2.0 * GUARD_BAND / vec2(view_size);
    bool is_whole = is_inside_planes(clip[0], guard) && is_inside_planes(clip[1], guard)
        && is_inside_planes(clip[2], guard);
    vec4 polygon[MAX_POLYGON];
    int corners = 3;
    if (!is_whole) {
        if (any(isinf(clip[0] + clip[1] + clip[2]))) return;
        [[unroll]] for (int i = 0; i < 3; i++) polygon[i] = clip[i];
        corners = clip_polygon(polygon, guard);
    }
    [[dont_unroll]] for (int last = 2; last < corners; last++) {
        if (!is_whole) clip = vec4[](polygon[0], polygon[last - 1], polygon[last]);
        draw(clip, id, cluster, view_size);
    }
}

void main() {
    uint count = raster.work.value.lists[LIST].chunk_count * CHUNK_TRIANGLES;
    FOR_EACH_GROUP(group, div_ceil(count, RASTER_GROUP)) {
        uint number = group * RASTER_GROUP + gl_LocalInvocationIndex;
        if (number < count) rasterize(listed_triangle(raster, number));
    }
}
