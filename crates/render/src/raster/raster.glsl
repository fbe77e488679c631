// What both rasterizers share.

#include "visibility.glsl"

layout(constant_id = 0) const uint LIST = LIST_OPAQUE;
layout(constant_id = 1) const uint FEATURES = 0;

// The id of the `number`th triangle of this variant's list.
uint listed_triangle(VisibleSet visible, WorkPointer work, uint number) {
    uint chunk = work.value.lists[LIST].first_chunk + number / CHUNK_TRIANGLES;
    return visible.chunks.at[chunk] + number % CHUNK_TRIANGLES;
}
