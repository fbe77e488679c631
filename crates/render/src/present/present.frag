#version 460
// Copies the picture. Where it is transparent, a checkerboard shows through.

#include "present.glsl"
#include "color.glsl"

layout(location = 0) out vec4 out_color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 color = texelFetch(sampled_images[picture], pixel, 0);
    vec3 shown = mix(vec3(((pixel.x ^ pixel.y) & 16) == 0 ? 0.4 : 0.5), color.rgb, color.a);
    out_color = vec4(window_encodes != 0 ? linear_from_srgb(shown) : shown, 1.0);
}
