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
};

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
        uint triangles = chunks * CHUNK_TRIANGLES;
        work.value.lists[list] = ChunkList(
            uvec4(3 * triangles, 1, 0, 0),
            dispatch_for(div_ceil(triangles, RASTER_GROUP)), chunks,
            dispatch_for(0), first,
            0, 0, uvec2(0));
        first += chunks;
    }
}
