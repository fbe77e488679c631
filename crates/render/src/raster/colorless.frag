#version 460
// Leaves only a shadow map's depth, or adds to a pixel's layers.
#define PROGRAM RasterColorless
#include "test_mask.glsl"

void main() {
    if (LIST == LIST_MASKED && fragment_is_hole()) discard;
    if (LIST == LIST_LAYERED) {
        uint index = uint(gl_FragCoord.y) * target.size.x + uint(gl_FragCoord.x);
        uint depth_bits = floatBitsToUint(gl_FragCoord.z);
        if (!is_hidden(index, depth_bits) && !fragment_is_hole()) add_layer(index, uvec2(id, depth_bits));
    }
}
