#version 460
// Each workgroup writes one word: how many of its pixels are covered, white and black.
#include "scene/layers.glsl"
#include "counts.glsl"

layout(local_size_x = COUNTED_SIDE, local_size_y = COUNTED_SIDE) in;

PARAMETERS CountPixels {
    Layers layers;
    WordPairs pixels;
    Words counts;
    uvec2 corner;
    uvec2 size;
    uint view_width;
    uint picture;
    float white;
    float black;
};

shared uint sums;

void main() {
    if (gl_LocalInvocationIndex == 0) sums = 0;
    barrier();
    uvec2 pixel = corner + gl_GlobalInvocationID.xy;
    if (all(lessThan(gl_GlobalInvocationID.xy, size)) && nearest_surface(pixels, layers, pixel.y * view_width + pixel.x).y != 0) {
        vec3 color = fetch(picture, ivec2(pixel)).rgb;
        bool is_white = all(greaterThan(color, vec3(white))), is_black = all(lessThan(color, vec3(black)));
        atomicAdd(sums, 1u | uint(is_white) << COUNT_BITS | uint(is_black) << 2 * COUNT_BITS);
    }
    barrier();
    if (gl_LocalInvocationIndex == 0) counts.at[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = sums;
}
