// Prefix sums over a workgroup of the splat passes.
#include "common/scan.glsl"
#include "lists.glsl"

layout(local_size_x = SPLAT_GROUP) in;

DEFINE_WORKGROUP_SCAN(uint, SPLAT_GROUP)

// The part of a list of `length` items that this workgroup takes, as its start and its end.
uvec2 block_range(uint length, uint granularity) {
    uint span = div_ceil(div_ceil(length, gl_NumWorkGroups.x), granularity) * granularity;
    return min(uvec2(gl_WorkGroupID.x, gl_WorkGroupID.x + 1) * span, length);
}
