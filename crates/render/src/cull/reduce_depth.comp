#version 460
// A workgroup for each tile makes every level of the occluders' pyramid.
#include "occluders.glsl"

const uint TEXELS_ACROSS = OCCLUDER_TILE / OCCLUDER_TEXEL;
layout(local_size_x = TEXELS_ACROSS, local_size_y = TEXELS_ACROSS) in;

PARAMETERS ReduceDepth {
    WordPairs pixels;
    Words depths;
    uvec2 size;
};

shared uint farthest[TEXELS_ACROSS][TEXELS_ACROSS];

void main() {
    uvec2 at = gl_LocalInvocationID.xy, texel = gl_GlobalInvocationID.xy;
    uint own = NONE;
    [[unroll]] for (uint i = 0; i < OCCLUDER_TEXEL * OCCLUDER_TEXEL; i++) {
        uvec2 pixel = min(texel * OCCLUDER_TEXEL + uvec2(i % OCCLUDER_TEXEL, i / OCCLUDER_TEXEL), size - 1);
        own = min(own, pixels.at[pixel.y * size.x + pixel.x].y);
    }
    [[unroll]] for (uint level = 0; level < OCCLUDER_LEVELS; level++) {
        uint step = 1u << level, half_step = step / 2;
        if (at.x % step == 0 && at.y % step == 0) {
            if (level > 0) {
                own = min(own, farthest[at.y][at.x + half_step]);
                own = min(own, min(farthest[at.y + half_step][at.x], farthest[at.y + half_step][at.x + half_step]));
            }
            farthest[at.y][at.x] = own;
            depths.at[occluder_index(size, level, texel >> level)] = own;
        }
        barrier();
    }
}
