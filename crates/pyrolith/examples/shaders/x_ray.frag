#version 460
// Outlines rounded things where something else hides them.
#include "pyrolith/geometry.glsl"

VALUES XRay {
    vec3 glow;
};

layout(location = 0) in vec3 normal;
layout(location = 1) flat in uint instance;
layout(location = 0) out vec4 color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    bool is_flat = length(fwidth(normal)) < 1e-4;
    if (is_flat || instance_at(pixel) == instance) discard;
    float rim = 1.0 - abs(dot(normalize(normal), ray_at(pixel)));
    color = vec4(glow, 1.0) * mix(0.6, 1.0, rim);
}
