// What either rasterizer does with a pixel of a triangle that is not opaque. The parameters must
// hold `scene` and `target`.
#include "scene/material.glsl"

// A pixel only ever grows, so a stale read costs time at worst.
bool fails_depth_test(uint index, uint depth_bits) {
    return depth_bits < Words(target.pixels).at[IS_SHADOW ? index : 2 * index + 1];
}

bool fails_alpha_test(Triangle triangle, uvec2 pixel, uvec2 view_size) {
    Barycentrics barycentrics = barycentrics_at(triangle, pixel, view_size);
    return IS_SHADOW ? !is_mostly_opaque(triangle, barycentrics) : coverage(triangle, barycentrics) == 0.0;
}

void add_layer(uint index, uvec2 id_depth) {
    uint number = atomicAdd(target.list_sizes.value.fragments, 1) + 1;
    if (number > target.layers.capacity) return;
    target.layers.fragments.at[number] = Fragment(id_depth, atomicExchange(target.layers.heads.at[index], number), 0);
}
