#version 460
// Two triangles for each debug line.
#include "lines.glsl"

layout(location = 0) flat out vec4 out_color;
layout(location = 1) flat out vec3 out_axis;

void main() {
    Line line = lines.at[gl_VertexIndex / 6];
    vec4 a = clip_position(camera.view.clip_from_relative, line.start - camera.view.eye);
    vec4 b = clip_position(camera.view.clip_from_relative, line.end - camera.view.eye);
    // The line in pixels, as a plane through the eye, which needs neither end to be in front of it.
    vec2 half_size = vec2(camera.view.size) / 2.0;
    vec3 axis = cross(vec3((a.xy + a.w) * half_size, a.w), vec3((b.xy + b.w) * half_size, b.w));
    out_axis = axis / max(length(axis.xy), 1e-30);
    out_color = unpackUnorm4x8(line.color);

    uint corner = uint[](0, 1, 2, 2, 1, 3)[gl_VertexIndex % 6];
    gl_Position = corner < 2 ? a : b;
    gl_Position.xy += out_axis.xy * (half_width + 1.0) / half_size * gl_Position.w * (corner % 2 == 0 ? -1.0 : 1.0);
}
