#version 460
// Fits one level of many BLASes, with a thread for each node. The levels below are fitted already.
#include "fit.glsl"

struct BlasLevel {
    BvhNodes nodes;
    BvhTriangles triangles;
    // These are the corners of a posed geometry's triangles and its vertices. A rigid one has null for both.
    Corners corners;
    Vertices vertices;
    uint first_node;
    uint first_thread;
};
CONSTANT_ARRAY(BlasLevels, BlasLevel, 8);

PARAMETERS FitBlases {
    BlasLevels levels;
    uint level_count;
    uint thread_count;
};

Box fit_leaf(BlasLevel level, uint leaf) {
    Box box = EMPTY_BOX;
    BvhTriangles triangles = level.triangles;
    uint first = leaf & BVH_FIRST_MASK;
    for (uint index = first + bitfieldExtract(leaf, int(BVH_COUNT_SHIFT), 2); index >= first; index--) {
        BvhTriangle triangle = triangles.at[index];
        if (uint64_t(level.vertices) != 0) {
            uvec3 corners = level.corners.at[triangle.number];
            triangle.a = uintBitsToFloat(level.vertices.at[corners.x].xyz);
            triangle.b = uintBitsToFloat(level.vertices.at[corners.y].xyz);
            triangle.c = uintBitsToFloat(level.vertices.at[corners.z].xyz);
            triangles.at[index] = triangle;
        }
        Box own = Box(min(triangle.a, min(triangle.b, triangle.c)), max(triangle.a, max(triangle.b, triangle.c)));
        if (!is_empty(own)) box = merge(box, own);
    }
    return box;
}

void main() {
    FOR_EACH_GROUP(group, div_ceil(thread_count, FIT_GROUP)) {
        uint thread = group * FIT_GROUP + gl_LocalInvocationIndex, place = 0;
        if (thread >= thread_count) return;
        for (uint span = level_count; span > 1; span -= span / 2) {
            if (levels.at[place + span / 2].first_thread <= thread) place += span / 2;
        }
        BlasLevel level = levels.at[place];
        uint node = level.first_node + thread - level.first_thread;
        uvec4 children = level.nodes.at[node].children;
        Box boxes[4];
        [[unroll]] for (int i = 0; i < 4; i++) {
            uint child = children[i];
            boxes[i] = child == NONE ? EMPTY_BOX : child < BVH_LEAF ? box_of(level.nodes.at[child]) : fit_leaf(level, child);
        }
        level.nodes.at[node] = fit_node(boxes, children);
    }
}
