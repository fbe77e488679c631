#version 460
// Lays out the lists of chunks, and sizes the commands that rasterize them.

#include "sum_groups.glsl"

PARAMETERS CountVisible {
    WorkPointer work;
    // That of the round before. Never null: lavapipe reads it even where `has_earlier` is 0.
    WorkPointer earlier;
    WordQuads room;
    DemandPointer demand;
    uint chunk_capacity;
    uint has_earlier;
};

void main() {
    uvec4 total = sum_groups(room, divide_up(work.value.candidate_count, CULL_GROUP));
    if (lane() != 0) return;
    uint first_slot = has_earlier != 0 ? earlier.value.end_slot : 0;
    work.value.first_slot = first_slot;
    work.value.end_slot = first_slot + total.x;
    atomicMax(demand.value.visible_clusters, first_slot + total.x);
    uint first = 0;
    for (uint list = 0; list < LIST_COUNT; list++) {
        uint chunks = min(total[1 + list], chunk_capacity - first);
        uint triangles = chunks * CHUNK_TRIANGLES;
        work.value.lists[list] = ChunkList(
            uvec4(3 * triangles, 1, 0, 0),
            dispatch_for(divide_up(triangles, RASTER_GROUP)), chunks,
            dispatch_for(0), first,
            0, 0, uvec2(0));
        first += chunks;
    }
}
