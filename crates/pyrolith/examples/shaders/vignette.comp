#version 460
// Fades the picture's corners into a colour.
#include "pyrolith/pass.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

const vec3 EDGE = vec3(0.0, 0.1, 0.8);

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    float fade = smoothstep(0.3, 0.6, distance(picture_uv(pixel), vec2(0.5)));
    set_color(pixel, mix(color_at(pixel), vec4(EDGE, 1.0), fade));
}
