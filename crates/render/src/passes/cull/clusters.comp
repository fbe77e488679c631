#version 460
// Tests each candidate, and counts the room that the visible ones need.

#include "cull.glsl"
#include "depth_pyramid.glsl"

PARAMETERS CullClusters {
    DepthPyramid depth_pyramid;
    SceneTables scene;
    Candidates candidates;
    Views views;
    IndirectWorkPointer work;
    // A bit for each candidate.
    Words passed;
    WordQuads group_counts;
    // Those of the round whose clusters are drawn already. Null if there is none.
    CandidateOffsets drawn_offsets;
    Words drawn;
};

#include "candidate.glsl"

shared uint group_passed[CULL_GROUP / 32];

bool is_drawn(uvec2 place) {
    if (uint64_t(drawn) == 0) return false;
    uint before = drawn_offsets.pair_offsets.at[place.x];
    uint number = drawn_offsets.group_offsets.at[place.x / CULL_GROUP].x + (before & ~HAS_CANDIDATES) + place.y;
    return (before & HAS_CANDIDATES) != 0 && (drawn.at[number / 32] & (1u << (number % 32))) != 0;
}

// The room that it needs, which is none unless it passes.
uvec4 test_candidate(uvec2 place) {
    if (is_drawn(place)) return uvec4(0);
    Candidate candidate = load_candidate(place);
    Instance instance = candidate.instance;
    bool passes = (!uses_lod(instance) || is_in_lod_cut(instance, candidate.view, place.y))
        && in_frustum(views, candidate.view, instance, candidate.cluster.sphere)
        && !is_occluded(depth_pyramid, instance, candidate.cluster.sphere, vec3(0.0));
    return passes ? slots_and_chunks(candidate) : uvec4(0);
}

void main() {
    uint count = work.value.candidate_count;
    FOR_EACH_GROUP(group, div_ceil(count, CULL_GROUP)) {
        if (scan_index() < group_passed.length()) group_passed[scan_index()] = 0;
        barrier();
        uint number = group * CULL_GROUP + scan_index();
        uvec4 needs = number < count ? test_candidate(locate_candidate(number)) : uvec4(0);
        if (needs.x != 0) atomicOr(group_passed[scan_index() / 32], 1u << (scan_index() % 32));
        uvec4 total;
        workgroup_exclusive_scan(needs, total);
        if (scan_index() == 0) group_counts.at[group] = total;
        if (scan_index() < group_passed.length()) {
            passed.at[group * group_passed.length() + scan_index()] = group_passed[scan_index()];
        }
    }
}
