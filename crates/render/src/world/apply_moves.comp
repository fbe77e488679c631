#version 460
// A move arrives as a motion that holds the new transform. Exchanging that with the instance's own
// updates both tables with one upload, however the instances are scattered.
#include "scene/motion.glsl"

layout(local_size_x = MOVE_GROUP) in;

ARRAY(MovedInstances, Instance, 16);

PARAMETERS ApplyMoves {
    MovedInstances instances;
    Motions motions;
    uint first;
    uint count;
};

void main() {
    FOR_EACH_GROUP(group, div_ceil(count, MOVE_GROUP)) {
        uint number = first + group * MOVE_GROUP + gl_LocalInvocationIndex;
        if (number >= first + count) return;
        Motion move = motions.at[number];
        if (move.instance == NONE) continue;
        motions.at[number].world_from_local = instances.at[move.instance].world_from_local;
        instances.at[move.instance].world_from_local = move.world_from_local;
        instances.at[move.instance].signed_scale = move.signed_scale;
        instances.at[move.instance].motion = number;
    }
}
