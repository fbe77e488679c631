#version 460
// Packs the hardware's attachments into the pixels that the compute rasterizer would write.
#include "common/view.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS MergeAttachments {
    Views views;
    Words pixels;
    // This is NONE for shadow maps.
    uint ids;
    uint depths;
};

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    uint layer = gl_WorkGroupID.z;
    View view = views.at[layer];
    if (!is_inside(view, pixel)) return;
    uint index = pixel_index(view, pixel), depth_bits = floatBitsToUint(fetch_layer(depths, ivec2(pixel), layer).r);
    if (ids == NONE) {
        pixels.at[index] = depth_bits;
    } else {
        WordPairs(pixels).at[index] = uvec2(texelFetch(sampled_uint_arrays[ids], ivec3(pixel, layer), 0).r, depth_bits);
    }
}
