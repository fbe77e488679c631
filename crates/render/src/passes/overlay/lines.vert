#version 460
// Makes two triangles for each debug line in each view.
#extension GL_ARB_shader_viewport_layer_array : require
#include "lines.glsl"

layout(location = 0) flat out vec4 out_color;
layout(location = 1) flat out vec3 out_axis;
layout(location = 2) flat out uint out_view;

void main() {
    uint quad = uint(gl_VertexIndex) / 6;
    View view = view_at(views, quad / line_count);
    Line line = lines.at[quad % line_count];
    vec4 a = clip_position(view.clip_from_relative, line.start - view.eye);
    vec4 b = clip_position(view.clip_from_relative, line.end - view.eye);
    // The line in pixels is found as a plane through the eye, which needs neither end to be in front of it.
    vec2 half_size = vec2(view.size) / 2.0;
    vec3 axis = cross(vec3((a.xy + a.w) * half_size, a.w), vec3((b.xy + b.w) * half_size, b.w));
    out_axis = axis / max(length(axis.xy), 1e-30);
    out_color = unpackUnorm4x8(line.color);
    out_view = view.layer;

    uint corner = uint[](0, 1, 2, 2, 1, 3)[uint(gl_VertexIndex) % 6];
    gl_Layer = int(view.layer);
    gl_Position = corner < 2 ? a : b;
    gl_Position.xy += out_axis.xy * (half_width + 1.0) / half_size * gl_Position.w * (corner % 2 == 0 ? -1.0 : 1.0);
}
