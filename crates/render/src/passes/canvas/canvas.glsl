#include "prelude.glsl"

struct PackedCanvasVertex {
    vec2 position;
    vec2 uv;
    // These are the corners of the scissor rectangle, in 16 + 16 bits each.
    uvec2 scissor;
    // The colour is premultiplied sRGB, in four bytes.
    uint color;
    uint padding;
};
CONSTANT_ARRAY(PackedCanvasVertices, PackedCanvasVertex, 16);

PARAMETERS DrawCanvas {
    PackedCanvasVertices corners;
    Words indices;
    vec2 size;
    uint first_index;
    uint image;
    uint linear_sampler;
    uint padding;
};
