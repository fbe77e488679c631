#version 460
// Covers a pixel by its distance from the line's axis.
#include "depth_test.glsl"
#include "lines.glsl"

layout(location = 0) flat in vec4 color;
layout(location = 1) flat in vec3 axis;
layout(location = 2) flat in uint view_index;
layout(location = 0) out vec4 out_color;

void main() {
    View view = view_at(views, view_index);
    float covered = saturate(half_width + 0.5 - abs(dot(axis, vec3(gl_FragCoord.xy, 1.0))));
    bool is_hidden = is_behind_surfaces(pixels, splats, view, uvec2(gl_FragCoord.xy), linear_depth(view, floatBitsToUint(gl_FragCoord.z)));
    out_color = is_hidden ? vec4(0.0) : vec4(color.rgb, 1.0) * color.a * covered;
}
