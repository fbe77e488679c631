#version 460
#include "canvas.glsl"

layout(location = 0) out vec4 out_color;
layout(location = 1) out vec2 out_uv;
layout(location = 2) flat out uvec4 out_scissor;

void main() {
    PackedCanvasVertex corner = corners.at[indices.at[first_index + gl_VertexIndex]];
    out_color = unpackUnorm4x8(corner.color);
    out_uv = corner.uv;
    out_scissor = uvec4(corner.scissor.x, corner.scissor.x >> 16, corner.scissor.y, corner.scissor.y >> 16) & 0xFFFFu;
    gl_Position = vec4(2.0 * corner.position / size - 1.0, 0.0, 1.0);
}
