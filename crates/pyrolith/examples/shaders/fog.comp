#version 460
// Even fog, which glows where light reaches it.
#include "pyrolith/lights.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

VALUES Fog {
    vec3 tint;
    // For each metre.
    float density;
};

const int STEPS = 12;
const float DEEPEST = 16.0;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    float stride = min(distance(position_at(pixel), eye_position()), DEEPEST) / STEPS;
    // Each pixel starts at another place, which turns bands into grain.
    float phase = fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403)));
    vec4 color = color_at(pixel);
    for (int i = STEPS - 1; i >= 0; i--) {
        vec3 position = eye_position() + ray_at(pixel) * (i + phase) * stride, glow = vec3(0.0);
        for (uint index = 0; index < light_count(); index++) {
            Incident light = light_at(index, position, vec3(0.0, 1.0, 0.0));
            glow += light.illuminance * light.unshadowed / (2.0 * PI);
        }
        color = mix(vec4(glow * tint * exposure(), 1.0), color, exp(-density * stride));
    }
    set_color(pixel, color);
}
