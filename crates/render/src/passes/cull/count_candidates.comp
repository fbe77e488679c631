#version 460
// Numbers the candidates, and sizes the dispatch that tests them.

#include "scan.glsl"

PARAMETERS CountCandidates {
    Candidates candidates;
    IndirectWorkPointer work;
};

void main() {
    uint count = scan_group_totals(candidates.offsets.group_offsets, div_ceil(candidates.pair_count, CULL_GROUP)).x;
    if (scan_index() == 0) {
        work.value.candidate_count = count;
        work.value.candidate_dispatch = dispatch_for(div_ceil(count, CULL_GROUP));
    }
}
