// What anti-aliasing and upscaling share.
#include "prelude.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

// Splats are displayed as they are, and need no compression.
layout(constant_id = 1) const bool IS_LIGHT = true;

// Blending in this space keeps one bright sample from swamping the others.
vec4 compress(vec4 c) {
    return IS_LIGHT ? vec4(c.rgb / (1.0 + max_component(c.rgb)), c.a) : c;
}

vec4 expand(vec4 c) {
    return IS_LIGHT ? vec4(c.rgb / max(1.0 - max_component(c.rgb), 1.0 / HALF_MAX), c.a) : c;
}

ivec2 neighbour(ivec2 pixel, int i, uvec2 size) {
    return clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), ivec2(size) - 1);
}

// An edge takes the motion of the nearest surface around it.
vec2 dilated_motion(uint image, ivec2 pixel, uvec2 size) {
    vec3 nearest = fetch_layer(image, neighbour(pixel, 4, size), gl_WorkGroupID.z).xyz;
    [[unroll]] for (int i = 0; i < 9; i++) {
        vec3 other = fetch_layer(image, neighbour(pixel, i, size), gl_WorkGroupID.z).xyz;
        if (other.z > nearest.z) nearest = other;
    }
    return nearest.xy;
}
