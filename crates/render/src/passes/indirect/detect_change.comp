#version 460
// Compares this frame's paths with the cache. Where the light has changed by more than their noise, history is dropped.
#include "prelude.glsl"

layout(local_size_x = 64) in;

PARAMETERS DetectChange {
    Colors changes;
    // This takes the bits of the fraction of the cache to keep. The next frame keeps that much of its pixels' history.
    Words retention;
    uint change_count;
    // The light of a scene that has held still is not doubted.
    uint may_have_changed;
};

// A change of this fraction of the light, beyond the noise, drops all history.
const float FULL_CHANGE = 0.2;

shared vec3 sums[64];

void main() {
    vec3 total = vec3(0.0);
    for (uint i = gl_LocalInvocationIndex; i < change_count; i += 64) total += changes.at[min(i, change_count - 1)].xyz;
    sums[gl_LocalInvocationIndex] = total;
    barrier();
    if (gl_LocalInvocationIndex != 0) return;
    for (uint i = 1; i < 64; i++) total += sums[i];
    float change = (abs(total.x - total.y) - 4.0 * sqrt(total.z)) / max(max(total.x, total.y), 1e-30);
    retention.at[0] = floatBitsToUint(may_have_changed != 0 ? square(1.0 - saturate(change / FULL_CHANGE)) : 1.0);
}
