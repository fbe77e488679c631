#version 460
// Packs the hardware's attachments into the pixels that the compute rasterizer writes.

#include "prelude.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS MergeAttachments {
    WordPairs pixels;
    uvec2 size;
    uint ids;
    uint depths;
};

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size))) return;
    pixels.at[pixel.y * size.x + pixel.x] = uvec2(
        texelFetch(sampled_uint_images[ids], ivec2(pixel), 0).r,
        floatBitsToUint(texelFetch(sampled_images[depths], ivec2(pixel), 0).r));
}
