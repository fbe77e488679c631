#version 460
// Tests each candidate, and counts the slots and chunks that the visible ones need.
#include "scan.glsl"
#include "candidate.glsl"
#include "depth_pyramid.glsl"

PARAMETERS CullClusters {
    CullInputs cull;
    DepthPyramid depth_pyramid;
    IndirectWorkPointer work;
    // A bit for each candidate.
    Words passed;
    // The first and the last pair of each word of those bits.
    Words pair_ranges;
    WordQuads group_counts;
    // The first phase's offsets and bits, whose clusters are drawn already. They are null in that phase.
    CandidateOffsets drawn_offsets;
    Words drawn;
};

shared uint group_passed[CULL_GROUP / 32];

bool is_drawn(uvec2 place) {
    if (uint64_t(drawn) == 0) return false;
    uint number = candidates_before(drawn_offsets, place.x) + place.y;
    return (drawn_offsets.pair_offsets.at[place.x] & HAS_CANDIDATES) != 0 && (drawn.at[number / 32] & (1u << (number % 32))) != 0;
}

// Returns the slots and chunks that a candidate needs, which are none unless it passes.
uvec4 test_candidate(uvec2 place) {
    if (is_drawn(place)) return uvec4(0);
    Candidate candidate = load_candidate(cull, place);
    Instance instance = candidate.instance;
    vec4 sphere = candidate.cluster.sphere;
    if (is_points(cull, instance)) sphere.w += point_reach(cull.views, candidate.view, instance, sphere, point_radius_of(candidate.cluster));
    bool passes = (!uses_lod(cull, instance) || is_in_lod_cut(cull, instance, candidate.view, place.y))
        && in_frustum(cull.views, candidate.view, instance, sphere)
        && (is_widened(cull, instance) || !misses_centers(cull.views, candidate.view, instance, sphere))
        && !(cull.is_shadow_pass != 0 && is_in_hole(cull.views, candidate.view, instance, sphere))
        && !is_occluded(depth_pyramid, candidate.view, instance, sphere, vec3(0.0), is_widened(cull, instance));
    return passes ? slots_and_chunks(cull, candidate) : uvec4(0);
}

void main() {
    uint count = work.value.candidate_count, thread = scan_index();
    FOR_EACH_GROUP(group, div_ceil(count, CULL_GROUP)) {
        if (thread < group_passed.length()) group_passed[thread] = 0;
        barrier();
        uint number = group * CULL_GROUP + thread;
        uvec2 place = locate_candidate(cull, min(number, count - 1));
        if (thread % 32 == 0 || thread % 32 == 31) pair_ranges.at[number / 32 * 2 + thread % 2] = place.x;
        uvec4 needs = number < count ? test_candidate(place) : uvec4(0);
        if (needs.x != 0) atomicOr(group_passed[thread / 32], 1u << (thread % 32));
        uvec4 total;
        workgroup_short_scan(needs, total);
        if (thread == 0) group_counts.at[group] = total;
        if (thread < group_passed.length()) passed.at[group * group_passed.length() + thread] = group_passed[thread];
    }
}
