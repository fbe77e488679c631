#version 460
// Resamples the panorama into the cube's sharpest level, and the leaves of the quadtrees.
#include "patches.glsl"
#include "common/color.glsl"

PARAMETERS GatherLeaves {
    Patches patches;
    uint panorama;
    uint cube;
    float brightness;
    float ceiling;
    // A texel takes this many samples along each side, enough to miss no texel of the panorama.
    uint taps;
    uint padding;
};

void main() {
    uvec3 at = gl_GlobalInvocationID;
    vec3 light = vec3(0.0);
    for (uint tap = 0; tap < taps * taps; tap++) {
        vec2 position = vec2(at.xy) + (vec2(tap % taps, tap / taps) + 0.5) / taps;
        light += panorama_light(panorama, ceiling, cube_point(at.z, position, ENVIRONMENT_SIDE));
    }
    light /= brightness * (taps * taps);
    imageStore(storage_cubes[cube], ivec3(at), vec4(min(light, HALF_MAX), 1.0));

    vec3 center = cube_point(at.z, vec2(at.xy) + 0.5, ENVIRONMENT_SIDE);
    float solid_angle = square(2.0 / ENVIRONMENT_SIDE) * pow(dot(center, center), -1.5);
    // The floor gives a black patch a centroid too.
    float weight = (luminance(light) + 1e-6) * solid_angle;
    patches.at[patch_index(LEAF_DEPTH, at)] = Patch(light * solid_angle, solid_angle, normalize(center), weight);
}
