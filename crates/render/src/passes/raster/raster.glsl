// What both rasterizers share.
#include "scene/layers.glsl"
#include "scene/material.glsl"
#include "scene/points.glsl"

layout(constant_id = 1) const uint LIST = LIST_OPAQUE;
// A shadow map's pixel is the bits of its depth alone.
layout(constant_id = 2) const bool IS_SHADOW = false;

ARRAY(Pixels, uint64_t, 8);

struct RasterTarget {
    Pixels pixels;
    Layers layers;
    ListSizesPointer list_sizes;
};

struct RasterInputs {
    SceneTables scene;
    Views views;
    VisibleSet visible;
    IndirectWorkPointer work;
    RasterTarget target;
};

// The id of the first triangle in the `number`th chunk of this variant's list.
uint listed_chunk(RasterInputs raster, uint number) {
    return raster.visible.chunks.at[raster.work.value.lists[LIST].first_chunk + number];
}

// A pixel only ever grows, so a stale read costs time at worst.
bool fails_depth_test(RasterTarget target, uint index, uint depth_bits) {
    return depth_bits < Words(target.pixels).at[IS_SHADOW ? index : 2 * index + 1];
}

bool fails_alpha_test(Triangle triangle, uvec2 pixel, uvec2 view_size) {
    Barycentrics barycentrics = barycentrics_at(triangle, pixel, view_size);
    return IS_SHADOW ? !is_mostly_opaque(triangle, barycentrics) : coverage(triangle, barycentrics) == 0.0;
}

// Pushes a fragment onto a pixel's linked list.
void add_layer(RasterTarget target, uint index, uvec2 id_depth) {
    uint number = atomicAdd(target.list_sizes.value.fragments, 1) + 1;
    if (number > target.layers.capacity) return;
    target.layers.fragments.at[number] = Fragment(id_depth, atomicExchange(target.layers.heads.at[index], number), 0);
}
