#version 460
// Lays out the lists of chunks, and sizes the commands that rasterize them.

#include "scan.glsl"

PARAMETERS CountVisible {
    IndirectWorkPointer work;
    // That of the round before. Never null: lavapipe reads it even where `has_previous` is 0.
    IndirectWorkPointer previous;
    WordQuads group_counts;
    ListSizesPointer list_sizes;
    uint chunk_capacity;
    uint has_previous;
    // Fewer clusters than this cannot fill the adapter.
    uint few_clusters;
    uint padding;
};

// With few clusters, several workgroups of the compute rasterizer share each.
const uint PARTS = (1 << TRIANGLE_BITS) / RASTER_THREADS;
// With many, a workgroup takes several, whose surviving triangles then fill its threads together.
const uint CLUSTERS_PER_GROUP = 6;

void main() {
    uvec4 total = scan_group_totals(group_counts, div_ceil(work.value.candidate_count, CULL_GROUP));
    if (scan_index() != 0) return;
    uint first_slot = has_previous != 0 ? previous.value.end_slot : 0;
    work.value.first_slot = first_slot;
    work.value.end_slot = first_slot + total.x;
    atomicMax(list_sizes.value.visible_clusters, first_slot + total.x);
    uint first = 0;
    for (uint list = 0; list < LIST_COUNT; list++) {
        uint chunks = min(total[1 + list], chunk_capacity - first);
        uint groups = max(min(chunks, 2 * few_clusters), chunks / CLUSTERS_PER_GROUP);
        work.value.lists[list] = ChunkList(
            uvec4(3 * CHUNK_TRIANGLES * chunks, 1, 0, 0),
            uvec3(dispatch_for(groups).x, chunks < few_clusters ? PARTS : 1, 1), chunks,
            dispatch_for(0), first,
            uvec3(0, PARTS, 1), 0,
            0, uvec3(0));
        first += chunks;
    }
}
