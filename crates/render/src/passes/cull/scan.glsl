// Prefix sums over a workgroup of the culling passes.
#include "common/scan.glsl"
#include "cull.glsl"

layout(local_size_x = CULL_GROUP) in;

DEFINE_WORKGROUP_SCAN(uvec4, CULL_GROUP)

shared uvec2 packed_sums[CULL_GROUP];

// The same, at half the cost, where no sum exceeds 16 bits.
uvec4 workgroup_short_scan(uvec4 value, out uvec4 total) {
    uvec2 own = value.xy | value.zw << 16, inclusive = subgroupInclusiveAdd(own);
    barrier();
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) packed_sums[gl_SubgroupID] = inclusive;
    barrier();
    uvec2 before = inclusive - own, sum = uvec2(0);
    for (uint i = 0; i < gl_NumSubgroups; i++) {
        if (i == gl_SubgroupID) before += sum;
        sum += packed_sums[i];
    }
    total = uvec4(sum & 0xFFFFu, sum >> 16);
    return uvec4(before & 0xFFFFu, before >> 16);
}

// One workgroup turns each group's total into the sum of the groups before it. Returns the sum of all.
uvec4 scan_group_totals(WordQuads groups, uint count) {
    // Each thread takes several, since every round costs two barriers.
    const int PER_THREAD = 4;
    uvec4 carried = uvec4(0);
    for (uint start = 0; start < count; start += CULL_GROUP * PER_THREAD) {
        uint first = start + scan_index() * PER_THREAD;
        uvec4 before[PER_THREAD];
        uvec4 sum = uvec4(0);
        [[unroll]] for (int i = 0; i < PER_THREAD; i++) {
            before[i] = sum;
            if (first + i < count) sum += groups.at[first + i];
        }
        uvec4 total;
        uvec4 offset = carried + workgroup_exclusive_scan(sum, total);
        [[unroll]] for (int i = 0; i < PER_THREAD; i++) {
            if (first + i < count) groups.at[first + i] = offset + before[i];
        }
        carried += total;
    }
    return carried;
}
