#version 460
// Numbers the candidates, and sizes the dispatch that tests them.

#include "sum_groups.glsl"

PARAMETERS CountCandidates {
    Candidates candidates;
    WorkPointer work;
};

void main() {
    uint count = sum_groups(candidates.numbering.before_group, divide_up(candidates.pair_count, CULL_GROUP)).x;
    if (lane() == 0) {
        work.value.candidate_count = count;
        work.value.candidate_dispatch = dispatch_for(divide_up(count, CULL_GROUP));
    }
}
