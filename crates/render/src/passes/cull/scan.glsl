// One workgroup turns each group's total into the sum of the groups before it.

#include "cull.glsl"

uvec4 scan_group_totals(WordQuads groups, uint count) {
    // Several for each thread, since every round costs two barriers.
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
