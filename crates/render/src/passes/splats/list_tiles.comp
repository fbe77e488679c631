#version 460
// Lists each splat once for each of its tiles, from near to far, for as long as the list has room.
#include "scene/visibility.glsl"
#include "tile_counts.glsl"

PARAMETERS ListSplatTiles {
    KeyLists by_depth;
    WordPairs sorted_rectangles;
    TileCounts block_counts;
    KeyLists entries;
    // How many of each view's splats have found room.
    Words listed_counts;
    ListSizesPointer list_sizes;
    uint tiles_across;
    uint padding;
};

shared uint starts[SPLAT_GROUP], splats[SPLAT_GROUP];
shared uvec2 rectangles[SPLAT_GROUP];

// The threads share the entries evenly, so one large splat holds up no other.
uvec2 entry_at(uint entry) {
    uint owner = 0;
    [[unroll]] for (uint step = SPLAT_GROUP / 2; step > 0; step /= 2) {
        if (starts[owner + step] <= entry) owner += step;
    }
    uint number = entry - starts[owner], width = unpack_tile(rectangles[owner].y).x;
    uvec2 tile = unpack_tile(rectangles[owner].x) + uvec2(number % width, number / width);
    return uvec2(tile.y * tiles_across + tile.x, splats[owner]);
}

void end_list(uint view, uint listed_count, uint length) {
    listed_counts.at[view] = listed_count;
    entries.lengths.at[view] = length;
}

void main() {
    uint view = gl_WorkGroupID.y, thread = scan_index(), length = by_depth.lengths.at[view];
    uint64_t before = 0;
    for (uint block = thread; block < gl_WorkGroupID.x; block += SPLAT_GROUP) before += block_counts.at[view * gl_NumWorkGroups.x + block];
    before = workgroup_sum(before);
    if (gl_WorkGroupID.x + 1 == gl_NumWorkGroups.x && thread == 0) {
        uint64_t needed = before + block_counts.at[view * gl_NumWorkGroups.x + gl_WorkGroupID.x];
        if (needed <= entries.capacity) end_list(view, length, uint(needed));
        atomicMax(list_sizes.value.splat_entries, uint(min(needed, NONE)));
    }

    WordPairs list = pairs_of(entries, view);
    uvec2 range = block_range(length, SPLAT_GROUP);
    uint next = uint(min(before, entries.capacity + 1));
    for (uint first = range.x; first < range.y && next <= entries.capacity; first += SPLAT_GROUP) {
        uint place = first + thread, at = view * by_depth.capacity + min(place, range.y - 1), total;
        uvec2 rectangle = sorted_rectangles.at[at];
        uint splat = by_depth.pairs.at[at].y, count = place < range.y ? tile_count(rectangle) : 0;
        uint start = workgroup_exclusive_scan(count, total), room = entries.capacity - next;
        if (start <= room && start + count > room) end_list(view, place, next + start);
        starts[thread] = start;
        splats[thread] = splat;
        rectangles[thread] = rectangle;
        barrier();
        for (uint entry = thread; entry < min(total, room); entry += SPLAT_GROUP) list.at[next + entry] = entry_at(entry);
        next += total;
    }
}
