#version 460
// Writes the triangle's id.
#define PROGRAM RasterIds
#include "alpha_test.glsl"

layout(location = 0) out uint out_id;

void main() {
    if (LIST == LIST_MASKED && fragment_fails_alpha_test()) discard;
    out_id = id;
}
