#version 460
// Lays the rasterizer's points and lines over a path-traced image, since no ray can meet them.
#include "scene/layers.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS CompositePointsAndLines {
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    uvec2 size;
    uint traced;
    uint rasterized;
    uint color;
    uint padding;
};

bool is_point_or_line(uvec2 id_depth) {
    return id_depth.y != 0 && (visible.clusters.at[id_depth.x >> TRIANGLE_BITS].bits & (VISIBLE_LINES | VISIBLE_POINTS)) != 0;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size))) return;
    uint index = pixel.y * size.x + pixel.x;
    bool shows_point_or_line = is_point_or_line(pixels.at[index]) || is_point_or_line(nearest_surface(pixels, layers, index));
    store(color, pixel, shows_point_or_line ? fetch(rasterized, ivec2(pixel)) : fetch(traced, ivec2(pixel)));
}
