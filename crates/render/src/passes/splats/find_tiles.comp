#version 460
// Finds where each tile's entries start in the sorted list.
#include "lists.glsl"

layout(local_size_x = 64) in;

PARAMETERS FindSplatTiles {
    KeyLists entries;
    // Each view has one more than it has tiles.
    Words tile_starts;
    uint tile_count;
    uint padding;
};

void main() {
    uint view = gl_WorkGroupID.y, tile = gl_GlobalInvocationID.x;
    if (tile > tile_count) return;
    WordPairs list = pairs_of(entries, view);
    uint low = 0, high = entries.lengths.at[view];
    while (low < high) {
        uint middle = (low + high) / 2;
        if (list.at[middle].x < tile) low = middle + 1; else high = middle;
    }
    tile_starts.at[view * (tile_count + 1) + tile] = low;
}
