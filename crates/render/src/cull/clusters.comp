#version 460
// Tests each candidate, and counts the room that the visible ones need.

#include "cull.glsl"

PARAMETERS CullClusters {
    SceneTables scene;
    Candidates candidates;
    Views views;
    WorkPointer work;
    // A bit for each candidate.
    Words passed;
    WordQuads room;
};

#include "candidate.glsl"

shared uint group_passed[CULL_GROUP / 32];

void main() {
    uint count = work.value.candidate_count;
    FOR_EACH_GROUP(group, divide_up(count, CULL_GROUP)) {
        if (lane() < group_passed.length()) group_passed[lane()] = 0;
        barrier();
        uint number = group * CULL_GROUP + lane();
        uvec4 needs = uvec4(0);
        if (number < count) {
            Candidate candidate = find_candidate(number);
            if (in_frustum(views, candidate.view, candidate.instance, candidate.cluster.sphere)) {
                needs = room_for(candidate);
                atomicOr(group_passed[lane() / 32], 1u << (lane() % 32));
            }
        }
        uvec4 total;
        sum_before(needs, total);
        if (lane() == 0) room.at[group] = total;
        if (lane() < group_passed.length()) {
            passed.at[group * group_passed.length() + lane()] = group_passed[lane()];
        }
    }
}
