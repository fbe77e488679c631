#version 460
// Tests each candidate, and counts the room that the visible ones need.

#include "cull.glsl"
#include "occluders.glsl"

PARAMETERS CullClusters {
    Occluders occluders;
    SceneTables scene;
    Candidates candidates;
    Views views;
    WorkPointer work;
    // A bit for each candidate.
    Words passed;
    WordQuads room;
    // Those of the round whose clusters are drawn already. Null if there is none.
    Numbering drawn_numbering;
    Words drawn;
};

#include "candidate.glsl"

shared uint group_passed[CULL_GROUP / 32];

bool is_drawn(uvec2 place) {
    if (uint64_t(drawn) == 0) return false;
    uint before = drawn_numbering.before_pair.at[place.x];
    uint number = drawn_numbering.before_group.at[place.x / CULL_GROUP].x + (before & ~HAS_CANDIDATES) + place.y;
    return (before & HAS_CANDIDATES) != 0 && (drawn.at[number / 32] & (1u << (number % 32))) != 0;
}

// The room that it needs, which is none unless it passes.
uvec4 test_candidate(uvec2 place) {
    if (is_drawn(place)) return uvec4(0);
    Candidate candidate = load_candidate(place);
    Instance instance = candidate.instance;
    bool passes = (!uses_details(instance) || is_right_detail(instance, candidate.view, place.y))
        && in_frustum(views, candidate.view, instance, candidate.cluster.sphere)
        && !is_occluded(occluders, instance, candidate.cluster.sphere, vec3(0.0));
    return passes ? room_for(candidate) : uvec4(0);
}

void main() {
    uint count = work.value.candidate_count;
    FOR_EACH_GROUP(group, divide_up(count, CULL_GROUP)) {
        if (lane() < group_passed.length()) group_passed[lane()] = 0;
        barrier();
        uint number = group * CULL_GROUP + lane();
        uvec4 needs = number < count ? test_candidate(locate_candidate(number)) : uvec4(0);
        if (needs.x != 0) atomicOr(group_passed[lane() / 32], 1u << (lane() % 32));
        uvec4 total;
        sum_before(needs, total);
        if (lane() == 0) room.at[group] = total;
        if (lane() < group_passed.length()) {
            passed.at[group * group_passed.length() + lane()] = group_passed[lane()];
        }
    }
}
