#version 460
// Puts the splats' rectangles in the order of depth, and counts the tiles of each block of them.
#include "tile_counts.glsl"

PARAMETERS CountSplatTiles {
    KeyLists by_depth;
    WordPairs rectangles;
    WordPairs sorted_rectangles;
    // These are [view, block].
    TileCounts block_counts;
};

void main() {
    uint view = gl_WorkGroupID.y, first = view * by_depth.capacity;
    uvec2 range = first + block_range(by_depth.lengths.at[view], SPLAT_GROUP);
    uint64_t count = 0;
    for (uint at = range.x + scan_index(); at < range.y; at += SPLAT_GROUP) {
        uvec2 rectangle = rectangles.at[by_depth.pairs.at[at].y];
        sorted_rectangles.at[at] = rectangle;
        count += tile_count(rectangle);
    }
    count = workgroup_sum(count);
    if (scan_index() == 0) block_counts.at[view * gl_NumWorkGroups.x + gl_WorkGroupID.x] = count;
}
