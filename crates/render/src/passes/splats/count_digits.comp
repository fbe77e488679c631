#version 460
// The first step of a pass of the radix sort: a histogram of each block's digits.
#include "scan.glsl"

PARAMETERS CountDigits {
    KeyLists keys;
    // These are [view, digit, block].
    Words histograms;
    uint shift;
    uint padding;
};

shared uint counts[RADIX];

void main() {
    uint view = gl_WorkGroupID.y, thread = gl_LocalInvocationIndex;
    WordPairs pairs = pairs_of(keys, view);
    uvec2 range = block_range(keys.lengths.at[view], SORT_PARTITION);
    counts[thread] = 0;
    barrier();
    for (uint first = range.x; first < range.y; first += SORT_PARTITION) {
        uint loaded[SORT_PARTITION / SPLAT_GROUP];
        [[unroll]] for (uint i = 0; i < loaded.length(); i++) {
            uint at = first + i * SPLAT_GROUP + thread;
            loaded[i] = at < range.y ? pairs.at[at].x : NONE;
        }
        [[unroll]] for (uint i = 0; i < loaded.length(); i++) {
            if (loaded[i] != NONE) atomicAdd(counts[(loaded[i] >> shift) % RADIX], 1);
        }
    }
    barrier();
    histograms.at[(view * RADIX + thread) * gl_NumWorkGroups.x + gl_WorkGroupID.x] = counts[thread];
}
