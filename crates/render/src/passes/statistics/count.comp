#version 460
// Each workgroup writes one word: how many of its pixels are covered, white and black.
#include "counts.glsl"
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(local_size_x = COUNTED_SIDE, local_size_y = COUNTED_SIDE) in;

PARAMETERS CountPixels {
    ViewBatch views;
    Layers layers;
    WordPairs pixels;
    SplatSurfaces splats;
    Words counts;
    // The rectangle of each view that is counted.
    uvec2 corner;
    uvec2 size;
    uint picture;
    float white;
    float black;
    uint padding;
};

shared uint sums;

bool is_covered(uint index) {
    return nearest_surface(pixels, layers, index).y != 0 || hides(splat_surface_at(splats, index), 0);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    if (gl_LocalInvocationIndex == 0) sums = 0;
    barrier();
    uvec2 pixel = corner + gl_GlobalInvocationID.xy;
    if (all(lessThan(gl_GlobalInvocationID.xy, size)) && is_covered(pixel_index(view, pixel))) {
        vec3 color = fetch_layer(picture, ivec2(pixel), view.layer).rgb;
        bool is_white = all(greaterThan(color, vec3(white))), is_black = all(lessThan(color, vec3(black)));
        atomicAdd(sums, 1u | uint(is_white) << COUNT_BITS | uint(is_black) << 2 * COUNT_BITS);
    }
    barrier();
    uvec3 group = gl_WorkGroupID;
    if (gl_LocalInvocationIndex == 0) counts.at[(group.z * gl_NumWorkGroups.y + group.y) * gl_NumWorkGroups.x + group.x] = sums;
}
