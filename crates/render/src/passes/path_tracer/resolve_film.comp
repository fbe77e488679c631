#version 460
// Turns sums of light into an exposed image.
#include "prelude.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS ResolveFilm {
    Colors light;
    uvec2 size;
    float samples;
    float exposure;
    uint color;
    uint padding;
};

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size))) return;
    vec4 mean = light.at[pixel.y * size.x + pixel.x] / samples;
    store(color, pixel, vec4(clamp(mean.rgb * exposure, 0.0, HALF_MAX), saturate(mean.a)));
}
