#version 460
// Makes one level from the one twice its size, with the weights 1, 3, 3, 1.
#include "prelude.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS Downsample {
    uvec2 size;
    uint source;
    uint source_level;
    uint destination;
    uint linear_sampler;
};

void main() {
    uvec2 texel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(texel, size))) return;
    vec4 sum = vec4(0.0);
    [[unroll]] for (int i = 0; i < 4; i++) {
        vec2 position = vec2(texel) + 0.125 + 0.75 * vec2(i & 1, i >> 1);
        sum += sample_layer(source, linear_sampler, position / vec2(size), gl_WorkGroupID.z, float(source_level));
    }
    store_layer(destination, texel, gl_WorkGroupID.z, sum / 4.0);
}
