#version 460
// Fits one level of each world's TLAS to where its instances are. The levels below are fitted already.
#include "fit.glsl"

PARAMETERS FitTlas {
    SceneTables scene;
    RayGeometries geometries;
    // The children of each node, and the slot of each leaf's instance, are the same in all worlds.
    WordQuads topology;
    // The merged BLAS has NONE.
    Words slots;
    BvhNodes merged;
    BvhNodes nodes;
    TlasLeaves leaves;
    vec3 anchor;
    uint first_node;
    uint end_node;
    uint nodes_per_world;
    uint leaves_per_world;
    uint instances_per_world;
};

// Returns false if the transform has no inverse. A mesh that is squashed flat along one axis is given a
// thickness, far less than the distance at which rays leave a surface.
bool invert(mat3 axes, out mat3 inverse_rows) {
    vec3 lengths = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    [[unroll]] for (int i = 0; i < 3; i++) axes[i] = lengths[i] > 0.0 ? axes[i] / lengths[i] : vec3(0.0);
    [[unroll]] for (int i = 0; i < 3; i++) {
        if (lengths[i] > 0.0) continue;
        axes[i] = normalize_or(cross(axes[(i + 1) % 3], axes[(i + 2) % 3]), vec3(0.0));
        lengths[i] = 1e-10 * max_component(lengths);
    }
    float volume = determinant(axes);
    [[unroll]] for (int i = 0; i < 3; i++) inverse_rows[i] = cross(axes[(i + 1) % 3], axes[(i + 2) % 3]) / (volume * lengths[i]);
    return abs(volume) > 1e-9;
}

Box fit_leaf(uint world, uint index) {
    uint slot = slots.at[index], place = world * leaves_per_world + index;
    if (slot == NONE) {
        leaves.at[place] = TlasLeaf(vec4[](vec4(1, 0, 0, 0), vec4(0, 1, 0, 0), vec4(0, 0, 1, 0)), merged, TARGET_IS_MERGED, 0);
        return box_of(merged.at[0]);
    }
    Instance instance = scene.instances.at[world * instances_per_world + slot];
    if (instance.geometry == NONE) return EMPTY_BOX;
    BvhNodes blas = geometries.at[instance.geometry].blas;
    vec4 rows[3] = instance.world_from_local;
    mat3 axes = transpose(mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz)), inverse_rows;
    if (uint64_t(blas) == 0 || !invert(axes, inverse_rows)) return EMPTY_BOX;

    vec3 position = vec3(rows[0].w, rows[1].w, rows[2].w) - anchor;
    MaterialPointer material = MaterialPointer(scene.materials) + instance.material;
    uint target = slot | (material.row.list != LIST_OPAQUE ? TARGET_NEEDS_ALPHA_TEST : 0) | ((material.row.flags & MATERIAL_IS_DOUBLE_SIDED) != 0 ? TARGET_IS_DOUBLE_SIDED : 0);
    leaves.at[place] = TlasLeaf(vec4[](vec4(inverse_rows[0], position.x), vec4(inverse_rows[1], position.y), vec4(inverse_rows[2], position.z)), blas, target, 0);

    Box local = box_of(blas.at[0]);
    if (is_empty(local)) return EMPTY_BOX;
    vec3 center = (local.least + local.greatest) / 2.0;
    vec3 reach = mat3(abs(axes[0]), abs(axes[1]), abs(axes[2])) * (local.greatest - center + 1e-6 * abs(center));
    center = position + axes * center;
    return Box(center - reach, center + reach);
}

void main() {
    uint node = first_node + gl_GlobalInvocationID.x, world = gl_WorkGroupID.y, root = world * nodes_per_world;
    if (node >= end_node) return;
    uvec4 children = topology.at[node];
    Box boxes[4];
    [[unroll]] for (int i = 0; i < 4; i++) {
        uint child = children[i];
        boxes[i] = child == NONE ? EMPTY_BOX : child < BVH_LEAF ? box_of(nodes.at[root + child]) : fit_leaf(world, child & BVH_FIRST_MASK);
        // No ray may reach a leaf that was not written.
        if (is_empty(boxes[i])) children[i] = NONE;
    }
    nodes.at[root + node] = fit_node(boxes, children);
}
