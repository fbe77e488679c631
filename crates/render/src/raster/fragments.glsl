// What either rasterizer does with a pixel of a triangle that is not opaque. The parameters must
// hold `scene` and `target`.
#include "material.glsl"

// A pixel only ever grows, so a stale read costs time at worst.
bool is_hidden(uint index, uint depth_bits) {
    return depth_bits < Words(target.pixels).at[IS_SHADOW ? index : 2 * index + 1];
}

bool is_hole(Triangle triangle, uvec2 pixel, uvec2 view_size) {
    Weights weights = weights_at(triangle, pixel, view_size);
    return IS_SHADOW ? !blocks_light(triangle, weights) : coverage(triangle, weights) == 0.0;
}

void add_layer(uint index, uvec2 seen) {
    uint number = atomicAdd(target.demand.value.fragments, 1) + 1;
    if (number > target.layers.capacity) return;
    target.layers.fragments.at[number] = Fragment(seen, atomicExchange(target.layers.heads.at[index], number), 0);
}
