// What the culling passes share.

#extension GL_KHR_shader_subgroup_arithmetic : require
#include "scene/visibility.glsl"

const uint CULL_GROUP = 256;
layout(local_size_x = CULL_GROUP) in;

// A pair is an instance in a view, and a candidate is a cluster of a pair that passed.
struct CandidateOffsets {
    // For each group of pairs, in x, the candidates before it.
    WordQuads group_offsets;
    // For each pair, the candidates before it in its group, and whether it has any.
    Words pair_offsets;
};
const uint HAS_CANDIDATES = 0x80000000;

struct Candidates {
    CandidateOffsets offsets;
    uint instance_count;
    uint pair_count;
    uint is_shadow_pass;
    // In pixels. 0 for full detail.
    float lod_error;
};

// This thread's place in the order that prefix sums follow, whatever the subgroup size.
uint scan_index() {
    return gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
}

shared uvec4 subgroup_sums[CULL_GROUP];

// The sum of `value` over the lanes before this one. Every thread must call it.
uvec4 workgroup_exclusive_scan(uvec4 value, out uvec4 total) {
    uvec4 inclusive = subgroupInclusiveAdd(value);
    barrier();
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) subgroup_sums[gl_SubgroupID] = inclusive;
    barrier();
    uvec4 before = inclusive - value;
    total = uvec4(0);
    for (uint i = 0; i < gl_NumSubgroups; i++) {
        if (i == gl_SubgroupID) before += total;
        total += subgroup_sums[i];
    }
    return before;
}

bool in_frustum(Views views, uint view, Instance instance, vec4 sphere) {
    vec3 center = relative_position(instance, views.at[view].eye, sphere.xyz);
    // The slack covers rounding in the centre, which grows with its distance.
    float radius = sphere.w * abs(instance.signed_scale) + 1e-6 * max_component(abs(center));
    bool inside = true;
    [[unroll]] for (int i = 0; i < 6; i++) {
        inside = inside && affine_dot(views.at[view].planes[i], center) >= -radius;
    }
    return inside;
}
