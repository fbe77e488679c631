// Sums of tiles, which many large splats take past 32 bits.
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#include "scan.glsl"

ARRAY(TileCounts, uint64_t, 8);

shared uint64_t subgroup_tile_counts[SPLAT_GROUP];

// Every thread must call it, and only once.
uint64_t workgroup_sum(uint64_t count) {
    subgroup_tile_counts[gl_SubgroupID] = subgroupAdd(count);
    barrier();
    uint64_t total = 0;
    for (uint i = 0; i < gl_NumSubgroups; i++) total += subgroup_tile_counts[i];
    return total;
}
