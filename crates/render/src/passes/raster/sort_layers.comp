#version 460
// Orders each pixel's layers from near to far, with a merge sort that needs no room of its own.
#include "scene/layers.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS SortLayers {
    ViewBatch views;
    Layers layers;
};

// Ids settle ties, so the order does not depend on the one in which fragments arrived.
bool is_nearer(uint a, uint b) {
    return pack64(layers.fragments.at[a].id_depth) > pack64(layers.fragments.at[b].id_depth);
}

uint next(uint fragment) {
    return layers.fragments.at[fragment].next;
}

// Merges each pair of sorted runs of `run` fragments. Returns how many pairs there were.
uint merge_runs(inout uint head, uint run) {
    uint pairs = 0, tail = 0;
    for (uint left = head; left != 0; pairs++) {
        uint right = left, left_count = 0, right_count = run;
        for (; left_count < run && right != 0; left_count++) right = next(right);
        while (left_count > 0 || (right_count > 0 && right != 0)) {
            bool takes_left = left_count > 0 && (right_count == 0 || right == 0 || is_nearer(left, right));
            uint taken = takes_left ? left : right;
            if (takes_left) {
                left = next(left);
                left_count--;
            } else {
                right = next(right);
                right_count--;
            }
            if (tail == 0) head = taken; else layers.fragments.at[tail].next = taken;
            tail = taken;
        }
        left = right;
    }
    layers.fragments.at[tail].next = 0;
    return pairs;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uint index = pixel_index(view, pixel), head = layers.heads.at[index];
    if (head == 0) return;
    for (uint run = 1; merge_runs(head, run) > 1; run *= 2) {}
    layers.heads.at[index] = head;
}
