// Draws one triangle with one thread if it is small, and otherwise queues its tiles.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#include "clip.glsl"
#include "edges.glsl"

// Clipping takes so many registers that it would halve the speed of all triangles. The clusters that
// need it are deferred to a slow pass, which runs this variant.
layout(constant_id = 3) const bool IS_SLOW_PASS = false;

// One thread draws a triangle of at most this area and this many rows, while its neighbours wait.
#define SMALL_PIXELS (LIST == LIST_OPAQUE ? 40 : 4)
const int SMALL_ROWS = 24;
// A dispatch grows in steps of this many workgroups, so that few threads need raise it.
const uint DISPATCH_STEP = 64;

// Returns a vertex's place on the screen, in subpixels.
ivec2 snap(vec4 clip, uvec2 view_size) {
    vec2 half_size = vec2(view_size) * (SUBPIXELS / 2);
    precise vec2 position = fma(clip.xy * (1.0 / clip.w), half_size, half_size);
    return ivec2(roundEven(position));
}

uint tile_groups(uint tiles) {
    return div_ceil(tiles, TILES_PER_GROUP * DISPATCH_STEP) * DISPATCH_STEP;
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

// Leaves the cluster of triangle `id` to the slow pass, for a `reason` among the VISIBLE_ flags.
void defer(RasterInputs raster, TileQueue queue, uint id, uint reason) {
    uint slot = id >> TRIANGLE_BITS;
    if ((atomicOr(raster.visible.clusters.at[slot].bits, reason) & (VISIBLE_NEEDS_CLIPPING | VISIBLE_OVERFLOWED)) != 0) return;
    uint index = atomicAdd(raster.work.value.lists[LIST].deferred_count, 1);
    queue.deferred.at[index] = slot;
    if (index % DISPATCH_STEP == 0) atomicMax(raster.work.value.lists[LIST].deferred_dispatch.x, dispatch_for(index + DISPATCH_STEP).x);
}

// Returns how many of the triangle's tiles have found room.
uint queue_large(RasterInputs raster, TileQueue queue, ScreenTriangle t, ivec4 box) {
    uint count = tiles_in(box).x * tiles_in(box).y, first = reserve_tiles(raster, count);
    uint queued = min(count, queue.capacity - min(first, queue.capacity));
    if (queued > 0) queue.triangles.at[first] = t;
    Words tiles = Words(uint64_t(queue.tiles) + 4ul * first);
    for (uint tile = 0; tile < queued; tile++) tiles.at[tile] = first;
    return queued;
}

// The corners must be within the near plane and the guard band.
void draw_triangle(RasterInputs raster, TileQueue queue, vec4 clip[3], uint id, VisibleCluster cluster) {
    uvec2 view_size = raster.views.at[cluster.view].size;
    ScreenTriangle t;
    [[unroll]] for (int i = 0; i < 3; i++) {
        t.corners[i] = snap(clip[i], view_size);
        precise float depth = clip[i].z * (1.0 / clip[i].w);
        t.depths[i] = min(depth, 1.0);
    }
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

    ivec4 box = pixel_box(t, view_size);
    ivec2 size = box.zw - box.xy + 1;
    if (min(size.x, size.y) <= 0) return;
    bool is_small = is_narrow(t) && size.y <= SMALL_ROWS && abs(int(area)) <= 2 * SMALL_PIXELS * SUBPIXELS * SUBPIXELS;
    uint tile = 0, tile_count = 1;
    if (!is_small) {
        tile = queue_large(raster, queue, t, box);
        tile_count = tiles_in(box).x * tiles_in(box).y;
        if (tile == tile_count || queue.draws_overflow == 0) return;
        if (!IS_SLOW_PASS) {
            defer(raster, queue, id, VISIBLE_OVERFLOWED);
            return;
        }
    }
    do {
        ivec4 part = is_small ? box : tile_box(box, tile);
        draw_spans(raster.target, writer_for(raster, t), edges_from(t, part.xy, !IS_SLOW_PASS), part.xy, part.zw - part.xy, 0, 1);
    } while (IS_SLOW_PASS && ++tile < tile_count);
}

// Each function that draws is called from one place, since drivers inline the masks' materials at each.
void rasterize_triangle(RasterInputs raster, TileQueue queue, VisibleCluster cluster, uint id) {
    vec4 clip[3] = load_triangle(raster.scene, raster.views, cluster, id).clip;
    vec2 guard = guard_band(raster.views.at[cluster.view].size);
    bool is_whole = is_inside_planes(clip[0], guard) && is_inside_planes(clip[1], guard) && is_inside_planes(clip[2], guard);
    if (!is_whole && (is_outside_frustum(clip) || any(isinf(clip[0] + clip[1] + clip[2])))) return;
    vec4 polygon[MAX_POLYGON];
    int corners = 3, last = 2;
    if (IS_SLOW_PASS) {
        if (is_whole && (cluster.bits & VISIBLE_OVERFLOWED) == 0) return;
        [[unroll]] for (int i = 0; i < 3; i++) polygon[i] = clip[i];
        if (!is_whole) corners = clip_polygon(polygon, guard);
        if (corners < 3) return;
    } else if (!is_whole) {
        defer(raster, queue, id, VISIBLE_NEEDS_CLIPPING);
        return;
    }
    do {
        if (IS_SLOW_PASS) clip = vec4[](polygon[0], polygon[last - 1], polygon[last]);
        draw_triangle(raster, queue, clip, id, cluster);
    } while (IS_SLOW_PASS && ++last < corners);
}
