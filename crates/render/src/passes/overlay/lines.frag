#version 460
#include "lines.glsl"
#include "depth_test.glsl"

layout(location = 0) flat in vec4 color;
layout(location = 1) flat in vec3 axis;
layout(location = 0) out vec4 out_color;

void main() {
    float covered = saturate(half_width + 0.5 - abs(dot(axis, vec3(gl_FragCoord.xy, 1.0))));
    bool fails_depth_test = is_behind_surfaces(uvec2(gl_FragCoord.xy), distance_of(camera, floatBitsToUint(gl_FragCoord.z)));
    out_color = fails_depth_test ? vec4(0.0) : vec4(color.rgb, 1.0) * color.a * covered;
}
