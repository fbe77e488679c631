#version 460
// Encodes the picture for a display. Where it is transparent, a checkerboard shows through.

#include "present.glsl"
#include "common/color.glsl"

layout(location = 0) out vec4 out_color;

// ITU-R BT.2087, by rows.
const mat3 BT2020_FROM_BT709 = mat3(0.627404, 0.329283, 0.043313, 0.069097, 0.919540, 0.011362, 0.016391, 0.088013, 0.895595);

// SMPTE ST 2084, for light in units of 10,000 cd/m².
vec3 pq_from_linear(vec3 light) {
    const float m1 = 2610.0 / 16384.0, m2 = 2523.0 / 32.0, c1 = 107.0 / 128.0, c2 = 2413.0 / 128.0, c3 = 2392.0 / 128.0;
    vec3 power = pow(clamp(light, 0.0, 1.0), vec3(m1));
    return pow((c1 + c2 * power) / (1.0 + c3 * power), vec3(m2));
}

void main() {
    vec3 shown = over_chequerboard(fetch_layer(picture, ivec2(gl_FragCoord.xy), 0), uvec2(gl_FragCoord.xy));
    if (encoding != ENCODE_SRGB) shown = linear_from_srgb(shown) * white;
    if (encoding == ENCODE_HDR10) shown = pq_from_linear(shown * BT2020_FROM_BT709);
    out_color = vec4(shown, 1.0);
}
