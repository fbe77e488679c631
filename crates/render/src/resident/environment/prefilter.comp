#version 460
// Blurs one level of the cube with the GGX lobe. Every patch of the sphere counts exactly once, the
// far ones in larger pieces, as in Barnes and Hut's "A hierarchical O(N log N) force-calculation
// algorithm", 1986. Nothing is sampled at random, so a bright sun leaves no fireflies.
#include "patches.glsl"
#include "brdf/microfacet.glsl"

PARAMETERS PrefilterEnvironment {
    Patches patches;
    uint cube;
    // This is the level whose roughness it has.
    uint level;
    uint side;
    uint padding;
};

void main() {
    vec3 axis = normalize(cube_point(gl_GlobalInvocationID.z, vec2(gl_GlobalInvocationID.xy) + 0.5, side));
    float alpha = square(roughness_of_level(level));
    // A patch is split while it is wider than this fraction of its distance, or of the lobe. The
    // small levels can afford to be finer.
    float coarseness = 0.6 / sqrt(float(level)), lobe_width = min(2.0 * alpha, 0.5);

    vec4 sum = vec4(0.0);
    uint depth = 0;
    for (uvec3 at = uvec3(0); at.z < 6;) {
        Patch here = patches.at[patch_index(depth, at)];
        vec3 direction = normalize(here.heading);
        if (depth < LEAF_DEPTH && 2.0 / float(1u << depth) > coarseness * max(distance(direction, axis), lobe_width)) {
            depth++;
            at.xy *= 2;
            continue;
        }
        float cosine = saturate(dot(direction, axis));
        sum += vec4(here.power, here.solid_angle) * cosine * ggx_distribution(sqrt(0.5 + 0.5 * cosine), alpha);

        // The traversal climbs out of each last child, and goes on to the next sibling or face.
        uint finished = findLSB(~(at.x & at.y));
        depth -= finished;
        at.xy >>= finished;
        at = depth == 0 ? uvec3(0, 0, at.z + 1) : uvec3(at.x ^ 1u, at.y + (at.x & 1u), at.z);
    }
    imageStore(storage_cubes[cube], ivec3(gl_GlobalInvocationID), vec4(min(sum.rgb / sum.a, HALF_MAX), 1.0));
}
