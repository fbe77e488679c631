// Prefix sums over a workgroup of the splat passes.
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "lists.glsl"

layout(local_size_x = SPLAT_GROUP) in;

// This thread's place in the order that prefix sums follow, whatever the subgroup size.
uint thread_index() {
    return gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
}

shared uint subgroup_sums[SPLAT_GROUP];

// The sum of `value` over the threads before this one. Every thread must call it.
uint exclusive_scan(uint value, out uint total) {
    uint inclusive = subgroupInclusiveAdd(value);
    barrier();
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) subgroup_sums[gl_SubgroupID] = inclusive;
    barrier();
    uint before = inclusive - value;
    total = 0;
    for (uint i = 0; i < gl_NumSubgroups; i++) {
        if (i == gl_SubgroupID) before += total;
        total += subgroup_sums[i];
    }
    return before;
}

// The part of a list of `length` items that this workgroup takes, as its start and its end.
uvec2 block_range(uint length, uint granularity) {
    uint span = div_ceil(div_ceil(length, gl_NumWorkGroups.x), granularity) * granularity;
    return min(uvec2(gl_WorkGroupID.x, gl_WorkGroupID.x + 1) * span, length);
}
