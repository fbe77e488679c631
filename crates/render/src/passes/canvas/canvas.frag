#version 460
// Blends sRGB levels as they are, which is what the edges and text of a user interface are made for.
#include "canvas.glsl"
#include "common/color.glsl"

// A picture has straight alpha, and shows a chequerboard where it is transparent.
layout(constant_id = 0) const bool IS_PICTURE = false;

layout(location = 0) in vec4 color;
layout(location = 1) in vec2 uv;
layout(location = 2) flat in uvec4 scissor;
layout(location = 0) out vec4 out_color;

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    vec4 paint = IS_PICTURE
        ? vec4(over_chequerboard(sample_layer(image, linear_sampler, uv, 0, 0.0), pixel), 1.0)
        : sample_level(image, linear_sampler, uv, 0.0);
    bool is_inside = all(greaterThanEqual(pixel, scissor.xy)) && all(lessThan(pixel, scissor.zw));
    out_color = is_inside ? color * paint : vec4(0.0);
}
