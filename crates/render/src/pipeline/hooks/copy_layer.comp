#version 460
// Copies between one layer of a batch's array image and the 2D image that a user's pass sees.
#include "prelude.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(constant_id = 0) const bool IS_TO_ARRAY = false;

PARAMETERS CopyLayer {
    uvec2 size;
    uint source;
    uint destination;
    uint layer;
};

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size))) return;
    if (IS_TO_ARRAY) {
        store_layer(destination, pixel, layer, fetch(source, ivec2(pixel)));
    } else {
        store(destination, pixel, fetch_layer(source, ivec2(pixel), layer));
    }
}
