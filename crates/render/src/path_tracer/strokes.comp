#version 460
// Lays the rasterizer's points and lines over a path-traced image, since no ray can meet them.
#include "layers.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS CompositeStrokes {
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    uvec2 size;
    uint traced;
    uint rasterized;
    uint color;
    uint padding;
};

bool is_stroke(uvec2 seen) {
    return seen.y != 0 && (visible.clusters.at[seen.x >> TRIANGLE_BITS].bits & (VISIBLE_LINES | VISIBLE_POINTS)) != 0;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size))) return;
    uint index = pixel.y * size.x + pixel.x;
    bool shows_stroke = is_stroke(pixels.at[index]) || is_stroke(nearest_surface(pixels, layers, index));
    store(color, pixel, shows_stroke ? fetch(rasterized, ivec2(pixel)) : fetch(traced, ivec2(pixel)));
}
