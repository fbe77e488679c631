#version 460
// The third step: each block moves its pairs to their places, and keeps the order of equal digits. They
// are ranked by ballots, as in Ashkiani et al., "GPU Multisplit", 2016.
#extension GL_KHR_shader_subgroup_ballot : require
#include "scan.glsl"

PARAMETERS ScatterDigits {
    KeyLists keys;
    KeyLists sorted;
    Words histograms;
    Words totals;
    uint shift;
    uint padding;
};

// Each of these subgroups needs a histogram, so where subgroups are narrow the others rank nothing.
const uint RANKING_SUBGROUPS = 8;
const uint PER_THREAD = SORT_PARTITION / SPLAT_GROUP;

shared uint counts[RANKING_SUBGROUPS][RADIX];
// Pairs are put in order here first, so that neighbouring threads write neighbouring addresses.
shared uvec2 reordered[SORT_PARTITION];
// What takes a place in `reordered` to one in the list, for each digit.
shared uint offsets[RADIX];

uint digit_of(uvec2 pair) {
    return (pair.x >> shift) % RADIX;
}

uint count_lanes(uvec4 ballot) {
    ivec4 counts = bitCount(ballot);
    return counts.x + counts.y + counts.z + counts.w;
}

// Counts a pair, and returns how many with its digit this subgroup has counted before it.
uint rank_in_subgroup(uvec2 pair) {
    uint digit = digit_of(pair);
    uvec4 peers = subgroupBallot(pair.x != NONE);
    [[unroll]] for (uint bit = 0; bit < RADIX_BITS; bit++) {
        bool is_set = (digit & 1u << bit) != 0;
        peers &= subgroupBallot(is_set) ^ (is_set ? 0 : NONE);
    }
    // Lavapipe's subgroup barriers are those of the workgroup, so the subgroups that rank nothing come here too.
    uint counted = counts[gl_SubgroupID % RANKING_SUBGROUPS][digit], before = count_lanes(peers & gl_SubgroupLtMask);
    subgroupBarrier();
    if (pair.x != NONE && before == 0) counts[gl_SubgroupID][digit] = counted + count_lanes(peers);
    subgroupBarrier();
    return counted + before;
}

void main() {
    uint view = gl_WorkGroupID.y, digit = scan_index(), row = view * RADIX + digit, length;
    uvec2 range = block_range(keys.lengths.at[view], SORT_PARTITION);
    if (range.x == range.y && gl_WorkGroupID.x > 0) return;
    uint next = workgroup_exclusive_scan(totals.at[row], length) + histograms.at[row * gl_NumWorkGroups.x + gl_WorkGroupID.x];
    if (gl_GlobalInvocationID.x == 0) sorted.lengths.at[view] = length;

    WordPairs source = pairs_of(keys, view), destination = pairs_of(sorted, view);
    bool is_ranking = gl_SubgroupID < RANKING_SUBGROUPS;
    uint step = min(gl_NumSubgroups, RANKING_SUBGROUPS) * gl_SubgroupSize * PER_THREAD;
    for (uint first = range.x; first < range.y; first += step) {
        uvec2 pairs[PER_THREAD];
        uint ranks[PER_THREAD];
        [[unroll]] for (uint i = 0; i < PER_THREAD; i++) {
            uint at = first + (gl_SubgroupID * PER_THREAD + i) * gl_SubgroupSize + gl_SubgroupInvocationID;
            pairs[i] = is_ranking && at < range.y ? source.at[at] : uvec2(NONE);
        }
        [[unroll]] for (uint subgroup = 0; subgroup < RANKING_SUBGROUPS; subgroup++) counts[subgroup][digit] = 0;
        barrier();
        [[unroll]] for (uint i = 0; i < PER_THREAD; i++) ranks[i] = rank_in_subgroup(pairs[i]);
        barrier();

        uint before[RANKING_SUBGROUPS], count = 0, kept;
        [[unroll]] for (uint subgroup = 0; subgroup < RANKING_SUBGROUPS; subgroup++) {
            before[subgroup] = count;
            count += counts[subgroup][digit];
        }
        uint start = workgroup_exclusive_scan(count, kept);
        [[unroll]] for (uint subgroup = 0; subgroup < RANKING_SUBGROUPS; subgroup++) counts[subgroup][digit] = start + before[subgroup];
        offsets[digit] = next - start;
        next += count;
        barrier();
        [[unroll]] for (uint i = 0; i < PER_THREAD; i++) {
            if (pairs[i].x != NONE) reordered[counts[gl_SubgroupID][digit_of(pairs[i])] + ranks[i]] = pairs[i];
        }
        barrier();
        for (uint place = scan_index(); place < kept; place += SPLAT_GROUP) {
            uvec2 pair = reordered[place];
            destination.at[offsets[digit_of(pair)] + place] = pair;
        }
    }
}
