#version 460
// Leaves only a shadow map's depth, or adds to a pixel's layers.
#define PROGRAM RasterDepthOnly
#include "alpha_test.glsl"

void main() {
    if (LIST == LIST_MASKED && fragment_fails_alpha_test()) discard;
    if (LIST == LIST_LAYERED) {
        uint index = uint(gl_FragCoord.y) * target.size.x + uint(gl_FragCoord.x);
        uint depth_bits = floatBitsToUint(gl_FragCoord.z);
        if (!fails_depth_test(index, depth_bits) && !fragment_fails_alpha_test()) add_layer(index, uvec2(id, depth_bits));
    }
}
