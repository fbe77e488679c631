#version 460
// The second step: a workgroup for each digit turns each block's count into the sum of those before it.
#include "scan.glsl"

PARAMETERS ScanDigits {
    Words histograms;
    // These are [view, digit].
    Words totals;
    uint block_count;
    uint padding;
};

void main() {
    uint row = gl_WorkGroupID.y * RADIX + gl_WorkGroupID.x, share = div_ceil(block_count, SPLAT_GROUP);
    uvec2 range = row * block_count + min(uvec2(scan_index(), scan_index() + 1) * share, block_count);
    uint sum = 0, total;
    for (uint at = range.x; at < range.y; at++) sum += histograms.at[at];
    uint before = workgroup_exclusive_scan(sum, total);
    for (uint at = range.x; at < range.y; at++) {
        uint count = histograms.at[at];
        histograms.at[at] = before;
        before += count;
    }
    if (scan_index() == 0) totals.at[row] = total;
}
