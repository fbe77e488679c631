// What both rasterizers share.

#include "scene/layers.glsl"

layout(constant_id = 0) const uint LIST = LIST_OPAQUE;
layout(constant_id = 1) const uint FEATURES = 0;
// A shadow map's pixel is the bits of its depth alone.
layout(constant_id = 2) const bool IS_SHADOW = false;

ARRAY(Pixels, uint64_t, 8);

struct RasterTarget {
    Pixels pixels;
    uvec2 size;
    Layers layers;
    ListSizesPointer list_sizes;
};

// The id of the `number`th triangle of this variant's list.
uint listed_triangle(VisibleSet visible, IndirectWorkPointer work, uint number) {
    uint chunk = work.value.lists[LIST].first_chunk + number / CHUNK_TRIANGLES;
    return visible.chunks.at[chunk] + number % CHUNK_TRIANGLES;
}
