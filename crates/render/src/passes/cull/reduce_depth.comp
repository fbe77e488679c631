#version 460
// A workgroup for each tile of each view makes every level of the depth pyramid.
#include "depth_pyramid.glsl"

// Each thread has a texel of the second level.
const uint TEXELS_ACROSS = PYRAMID_TILE / PYRAMID_TEXEL / 2;
layout(local_size_x = TEXELS_ACROSS, local_size_y = TEXELS_ACROSS) in;

PARAMETERS ReduceDepth {
    ViewBatch views;
    WordPairs pixels;
    DepthPyramid pyramid;
};

shared uint farthest[TEXELS_ACROSS][TEXELS_ACROSS];

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 at = gl_LocalInvocationID.xy, texel = gl_GlobalInvocationID.xy;
    if (texel == uvec2(0)) pyramid.cameras.at[view.layer] = PyramidCamera(view.clip_from_relative, view.eye, 0);
    uint own = NONE;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uvec2 fine = 2 * texel + uvec2(i % 2, i / 2);
        uint depth = NONE;
        [[unroll]] for (uint j = 0; j < PYRAMID_TEXEL * PYRAMID_TEXEL; j++) {
            uvec2 pixel = min(fine * PYRAMID_TEXEL + uvec2(j % PYRAMID_TEXEL, j / PYRAMID_TEXEL), view.size - 1);
            depth = min(depth, pixels.at[pixel_index(view, pixel)].y);
        }
        pyramid.depths.at[pyramid_index(view.size, view.layer, 0, fine)] = depth;
        own = min(own, depth);
    }
    [[unroll]] for (uint level = 1; level < PYRAMID_LEVELS; level++) {
        uint step = 1u << (level - 1), half_step = step / 2;
        if (at.x % step == 0 && at.y % step == 0) {
            if (level > 1) {
                own = min(own, farthest[at.y][at.x + half_step]);
                own = min(own, min(farthest[at.y + half_step][at.x], farthest[at.y + half_step][at.x + half_step]));
            }
            farthest[at.y][at.x] = own;
            pyramid.depths.at[pyramid_index(view.size, view.layer, level, texel >> (level - 1))] = own;
        }
        barrier();
    }
}
