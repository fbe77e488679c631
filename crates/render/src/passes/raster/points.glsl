// Draws a cluster of points with no triangle setup: Schütz et al., "Rendering Point Clouds with Compute
// Shaders and Vertex Order Optimization", 2021.
#include "compute.glsl"

// One thread draws a point of at most this radius in pixels. All threads share a larger one, as a block.
const float SMALL_POINT_RADIUS = 4.0;
const ivec2 POINT_BLOCK = ivec2(8, RASTER_THREADS / 8);

void write_point_pixel(RasterTarget target, uint index, uvec2 fragment) {
    // In a dense cloud most points lose, and a read costs far less than an atomic.
    if (fails_depth_test(target, index, fragment.y)) return;
#ifndef DEPTH_ONLY
    if (LIST == LIST_LAYERED) {
        add_layer(target, index, fragment);
    } else {
        atomicMax(target.pixels.at[index], pack64(fragment));
    }
#endif
}

// Draws one pixel of each `block` of a point, at `offset` in it.
void draw_point(RasterInputs raster, VisibleCluster cluster, uint id, ivec2 block, ivec2 offset) {
    PointSprite sprite = load_point(raster.scene, raster.views, cluster, id);
    uvec2 view_size = raster.views.at[cluster.view].size;
    uint first_pixel = raster.views.at[cluster.view].first_pixel;
    // A point has one alpha all over.
    if (LIST != LIST_OPAQUE && fails_alpha_test(load_triangle(raster.scene, raster.views, cluster, id), uvec2(sprite.box.xy), view_size)) return;
    uvec2 fragment = uvec2(id, floatBitsToUint(sprite.depth));
    for (int y = sprite.box.y + offset.y; y <= sprite.box.w; y += block.y) {
        for (int x = sprite.box.x + offset.x; x <= sprite.box.z; x += block.x) {
            if (sprite_covers(sprite, ivec2(x, y))) write_point_pixel(raster.target, first_pixel + y * view_size.x + x, fragment);
        }
    }
}

// Every thread of the workgroup must call it. The dispatch's y shares the points out further.
void draw_points(RasterInputs raster, VisibleCluster cluster, uint first_id) {
    // The points of a cluster lie close together, so the first one's size stands for all.
    bool is_large = load_point(raster.scene, raster.views, cluster, first_id).radius > SMALL_POINT_RADIUS;
    ivec2 block = is_large ? POINT_BLOCK : ivec2(1);
    int thread = int(gl_LocalInvocationIndex);
    ivec2 offset = is_large ? ivec2(thread % POINT_BLOCK.x, thread / POINT_BLOCK.x) : ivec2(0);
    uint first = is_large ? gl_WorkGroupID.y : gl_WorkGroupID.y * RASTER_THREADS + thread;
    uint step = is_large ? gl_NumWorkGroups.y : gl_NumWorkGroups.y * RASTER_THREADS;
    for (uint point = first; 2 * point < (cluster.bits & VISIBLE_COUNT_MASK); point += step) {
        draw_point(raster, cluster, first_id + 2 * point, block, offset);
    }
}
