#version 460
// Packs the hardware's attachments into the pixels that the compute rasterizer writes.
#include "prelude.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS MergeAttachments {
    Words pixels;
    uvec2 size;
    // NONE for a shadow map.
    uint ids;
    uint depths;
};

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size))) return;
    uint index = pixel.y * size.x + pixel.x, depth_bits = floatBitsToUint(fetch(depths, ivec2(pixel)).r);
    if (ids == NONE) {
        pixels.at[index] = depth_bits;
    } else {
        WordPairs(pixels).at[index] = uvec2(texelFetch(sampled_uint_images[ids], ivec2(pixel), 0).r, depth_bits);
    }
}
