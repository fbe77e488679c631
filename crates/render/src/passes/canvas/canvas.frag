#version 460
// Blends sRGB levels as they are, which is what the edges and text of a user interface are made for.
#include "canvas.glsl"
#include "common/color.glsl"

layout(location = 0) in vec4 color;
layout(location = 1) in vec2 uv;
layout(location = 2) flat in uvec4 scissor;
layout(location = 0) out vec4 out_color;

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    vec4 texel = sample_level(image, linear_sampler, uv, 0.0);
    bool is_inside = all(greaterThanEqual(pixel, scissor.xy)) && all(lessThan(pixel, scissor.zw));
    out_color = is_inside ? color * (is_picture != 0 ? vec4(over_chequerboard(texel, pixel), 1.0) : texel) : vec4(0.0);
}
