#version 460
// Copies the picture. Where it is transparent, a checkerboard shows through.

#include "present.glsl"
#include "color.glsl"

layout(location = 0) out vec4 out_color;

void main() {
    vec3 shown = over_chequerboard(fetch(picture, ivec2(gl_FragCoord.xy)), uvec2(gl_FragCoord.xy));
    out_color = vec4(window_encodes != 0 ? linear_from_srgb(shown) : shown, 1.0);
}
