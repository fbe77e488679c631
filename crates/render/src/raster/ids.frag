#version 460
// Writes the triangle's id.
#define PROGRAM RasterIds
#include "test_mask.glsl"

layout(location = 0) out uint out_id;

void main() {
    if (LIST == LIST_MASKED && fragment_is_hole()) discard;
    out_id = id;
}
