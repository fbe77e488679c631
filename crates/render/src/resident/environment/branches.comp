#version 460
// Makes each patch of one depth from the four below it.
#include "patches.glsl"

PARAMETERS GatherBranches {
    Patches patches;
    uint depth;
    uint padding;
};

void main() {
    uvec3 at = gl_GlobalInvocationID;
    if (max(at.x, at.y) >= 1u << depth) return;
    Patch sum = Patch(vec3(0.0), 0.0, vec3(0.0), 0.0);
    for (uint i = 0; i < 4; i++) {
        Patch part = patches.at[patch_index(depth + 1, uvec3(2 * at.xy + uvec2(i & 1u, i >> 1), at.z))];
        sum.power += part.power;
        sum.solid_angle += part.solid_angle;
        sum.heading += part.heading * part.weight;
        sum.weight += part.weight;
    }
    sum.heading /= sum.weight;
    patches.at[patch_index(depth, at)] = sum;
}
