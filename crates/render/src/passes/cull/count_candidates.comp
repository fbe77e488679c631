#version 460
// Numbers the candidates, and sizes the dispatch that tests them.
#include "scan.glsl"

PARAMETERS CountCandidates {
    WordQuads group_offsets;
    IndirectWorkPointer work;
    uint group_count;
    uint padding;
};

void main() {
    uint count = scan_group_totals(group_offsets, group_count).x;
    if (scan_index() == 0) {
        work.value.candidate_count = count;
        work.value.candidate_dispatch = dispatch_for(div_ceil(count, CULL_GROUP));
    }
}
