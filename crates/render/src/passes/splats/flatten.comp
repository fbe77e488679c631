#version 460
// Turns the layer of splats into light, for what can only work on that: refraction and users' passes.
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS FlattenSplats {
    uvec2 size;
    SplatLayer splats;
    uint light;
    uint flattened;
    uint curve;
    uint padding;
};

void main() {
    uint view = gl_WorkGroupID.z;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(uvec2(pixel), size))) return;
    vec4 sum = fetch_layer(light, pixel, view) + light_of_splats(splats, curve, fetch_layer(splats.color, pixel, view));
    store_layer(flattened, uvec2(pixel), view, round_to_half(vec4(sum.rgb, saturate(sum.a))));
}
